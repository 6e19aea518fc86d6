package cli

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"claude-leash/internal/text"
)

// colour is an SGR parameter.
type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	dim    colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// screen is stdout: in a pipe it has neither colours nor a width.
type screen struct {
	colours bool
	width   int
	// height is zero where the screen cannot be redrawn.
	height int
}

func openScreen() screen {
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		return screen{width: math.MaxInt}
	}
	width, height, _ := term.GetSize(int(os.Stdout.Fd()))
	if os.Getenv("TERM") == "dumb" {
		return screen{width: max(width, 80)}
	}
	return screen{colours: os.Getenv("NO_COLOR") == "", width: max(width, 80), height: cmp.Or(height, 24)}
}

// redraw replaces what the screen shows, or else prints the frame below the last. It sets no mode, so Ctrl-C has nothing to undo.
func (s screen) redraw(frame string) error {
	if s.height == 0 {
		_, err := fmt.Println(frame)
		return err
	}
	lines := strings.Split(strings.TrimSuffix(frame, "\n"), "\n")
	if fitting := max(s.height-2, 1); len(lines) > fitting+1 {
		lines = append(lines[:fitting], fmt.Sprintf("(%d more lines)", len(lines)-fitting))
	}
	const home, clearLine, clearBelow = "\x1b[H", "\x1b[2K", "\x1b[J"
	_, err := fmt.Print(home + clearLine + strings.Join(lines, "\n"+clearLine) + "\n" + clearBelow)
	return err
}

func (s screen) paint(c colour, words string) string {
	if !s.colours || c == plain {
		return words
	}
	return "\x1b[" + string(c) + "m" + words + "\x1b[0m"
}

// fit shortens printable words to a width, by cutting out their middle.
func fit(words string, width int) string {
	runes := []rune(words)
	if len(runes) <= width {
		return words
	}
	kept := max(width-1, 0)
	return string(runes[:kept/2]) + "…" + string(runes[len(runes)-(kept-kept/2):])
}

// wrap breaks printable words into lines of a width.
func wrap(words string, width int) (lines []string) {
	for word := range strings.FieldsSeq(words) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, fit(word, width))
		}
	}
	return lines
}

// printJSON takes what json.MarshalIndent returns.
func printJSON(encoded []byte, err error) error {
	if err == nil {
		_, err = fmt.Println(text.InertJSON(encoded))
	}
	return err
}
