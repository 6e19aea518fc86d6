package terminal

// This file is the leash's own prompts. The front shows them, because only it is in the terminal's foreground.

import (
	"bytes"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"claude-leash/internal/bounded"
	"claude-leash/internal/claude/tui"
	"claude-leash/internal/sys/proc"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

// Ask puts a yes-or-no question at the terminal. It changes no mode, because a stopped claude may have the terminal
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
	var line draft
	answered := readKeys(func(piece input) (done bool) {
		if cancels(piece.key) || piece.key == (tui.Key{Char: tui.Escape}) {
			line = nil
			return true
		}
		if !piece.key.IsEnter() {
			echo(line.edit(piece))
		}
		return piece.key.IsEnter()
	})
	if !answered {
		os.Stderr.WriteString("\n")
		return false
	}
	echo("\r\n")
	answer := strings.ToLower(strings.TrimSpace(string(line)))
	return answer == "y" || answer == "yes"
}

// Close prints the text that was typed for a claude that never took it. It reports whether the user
// may still be typing for that claude, so that the front has to call [AwaitDismissal].
func (p *Pty) Close(reason lifecycle.Reason) (mayBeTyping bool) {
	var held draft
	var typed bool
	p.keys.whileHolding(func(h *hold) {
		typed = !h.wakeAskedAt.IsZero()
		var parser inputParser
		for _, burst := range h.bursts {
			parser.feed(burst.bytes, func(piece input) { held.edit(piece) })
		}
	})
	failed := reason == lifecycle.WakeFailed || typed && (reason == lifecycle.HeldElsewhere || reason == lifecycle.Idle)
	mayBeTyping = failed && p.JobInForeground()
	switch {
	case mayBeTyping:
		p.print("claude-leash: what you typed was not sent, and follows. " + dismissHint + "\n" + printable(string(held)))
	case len(held) > 0:
		p.print("claude-leash: what you typed was not sent:\n" + printable(string(held)) + "\n")
	}
	return mayBeTyping
}

func (p *Pty) print(text string) {
	bounded.Run(drainTimeout, func() { proc.WriteAll(p.userFD, []byte(text)) })
}

const dismissHint = "Press Ctrl-C to return to the shell."

// AwaitDismissal reads and shows what the user goes on typing, so that the shell gets none of it. It returns
// at Ctrl-C or Ctrl-D, which no prompt contains, when the terminal is gone, or when stop is closed.
func AwaitDismissal(stop <-chan struct{}) {
	before, err := term.MakeRaw(unix.Stdin)
	if err != nil {
		return
	}
	dismissed := make(chan struct{})
	go func() {
		defer close(dismissed)
		var line draft
		readKeys(func(piece input) bool {
			echo := line.edit(piece)
			if piece.key.IsEnter() && (len(line) == 1 || bytes.HasSuffix(line, []byte("\n\n"))) {
				echo += dismissHint + "\n"
			}
			os.Stdout.WriteString(strings.ReplaceAll(echo, "\n", "\r\n"))
			return cancels(piece.key)
		})
	}()
	select {
	case <-dismissed:
	case <-stop:
	}
	_ = term.Restore(unix.Stdin, before)
	bounded.Run(drainTimeout, func() { os.Stdout.WriteString("\n") })
}

func cancels(key tui.Key) bool { return key.Mods == tui.Ctrl && (key.Char == 'c' || key.Char == 'd') }

// readKeys reads stdin until take is done, and no byte further. It is false if the terminal is gone.
func readKeys(take func(input) (done bool)) bool {
	var parser inputParser
	for next, done := make([]byte, 1), false; !done; {
		// Claude may have made the file non-blocking.
		proc.AwaitReady(unix.Stdin, unix.POLLIN, proc.NoTimeout)
		n, err := unix.Read(unix.Stdin, next)
		if err == unix.EAGAIN || err == unix.EINTR {
			continue
		} else if n <= 0 {
			return false
		}
		parser.feed(next, func(piece input) { done = done || !piece.noise && take(piece) })
	}
	return true
}

// draft is the text that keys add up to. Of the editing keys it knows only Backspace.
type draft []byte

// edit returns the key's echo.
func (d *draft) edit(piece input) (echo string) {
	switch {
	case piece.key.Char == tui.Enter || piece.key.IsEnter():
		*d = append(*d, '\n')
		return "\n"
	case piece.key == tui.Key{Char: tui.Backspace} && len(*d) > 0:
		_, size := utf8.DecodeLastRune(*d)
		*d = (*d)[:len(*d)-size]
		return "\b \b"
	}
	*d = append(*d, withoutPasteMarks(piece.text)...)
	return printable(piece.text)
}

func withoutPasteMarks(text string) string {
	return strings.NewReplacer(pasteStart, "", pasteEnd, "").Replace(text)
}

// printable keeps the line breaks of pasted text, and makes the rest inert.
func printable(typed string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(withoutPasteMarks(typed)), "\n")
	for i, line := range lines {
		lines[i] = text.Printable(line)
	}
	return strings.Join(lines, "\n")
}
