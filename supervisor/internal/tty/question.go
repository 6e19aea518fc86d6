package tty

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"claude-leash/internal/claude/tui"
	"claude-leash/internal/sys/proc"
)

// Ask puts a yes-or-no question at the terminal. It changes no mode, for a stopped claude may have the terminal
// in raw mode, with mouse reports and its own key encoding. It then does the echo itself.
func Ask(question string) (yes bool) {
	modes, err := unix.IoctlGetTermios(unix.Stdin, proc.GetTermios)
	raw := err == nil && modes.Lflag&unix.ICANON == 0
	echo := func(text string) {
		if raw {
			os.Stderr.WriteString(text)
		}
	}
	echo("\r\n\x1b[0m\x1b[J")
	os.Stderr.WriteString(question)
	var parser inputParser
	var line []byte
	for key, done := make([]byte, 1), false; !done; {
		// Claude may have made the file non-blocking.
		proc.AwaitReady(unix.Stdin, unix.POLLIN, proc.NoTimeout)
		if n, err := unix.Read(unix.Stdin, key); err == unix.EAGAIN || err == unix.EINTR {
			continue
		} else if n <= 0 {
			os.Stderr.WriteString("\n")
			return false
		}
		parser.feed(key, func(piece input) {
			switch {
			case piece.kind == inputText:
				line = append(line, piece.bytes...)
				echo(strings.Map(printableASCII, string(piece.bytes)))
			case piece.key == tui.Key{Char: 0x7f} && len(line) > 0:
				line = line[:len(line)-1]
				echo("\b \b")
			case piece.key == tui.KeyEnter:
				done = true
			case piece.key == tui.Key{Char: 'c', Ctrl: true}, piece.key == tui.Key{Char: 'd', Ctrl: true}, piece.key == tui.KeyEscape:
				line, done = nil, true
			}
		})
	}
	echo("\r\n")
	answer := strings.ToLower(strings.TrimSpace(string(line)))
	return answer == "y" || answer == "yes"
}

func printableASCII(char rune) rune {
	if char < ' ' || char > '~' {
		return '?'
	}
	return char
}
