package verbs

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"claude-leash/internal/claude"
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
}

func openScreen() screen {
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		return screen{width: math.MaxInt}
	}
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	return screen{colours: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", width: max(width, 80)}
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

func showFolder(path string) string {
	if below, inHome := strings.CutPrefix(path+"/", os.Getenv("HOME")+"/"); inHome && len(os.Getenv("HOME")) > 1 {
		path = strings.TrimSuffix("~/"+below, "/")
	}
	return text.Printable(path)
}

func shortSession(id claude.SessionID) string {
	if id == "" {
		return "-"
	}
	return string(id[:min(len(id), 8)])
}

// roughly is a span in its largest unit.
func roughly(seconds float64) string {
	switch span := time.Duration(seconds * float64(time.Second)).Round(time.Second); {
	case span >= 48*time.Hour:
		return fmt.Sprintf("%.0fd", span.Hours()/24)
	case span >= 2*time.Hour:
		return fmt.Sprintf("%.0fh", span.Hours())
	case span >= 2*time.Minute:
		return fmt.Sprintf("%.0fm", span.Minutes())
	default:
		return fmt.Sprintf("%.0fs", span.Seconds())
	}
}

func cost(processes int, memory uint64) string {
	return text.Processes(processes) + ", " + text.Size(memory)
}

func printJSON[Row sessionRow | findingRow](rows []Row) error {
	encoded, err := json.MarshalIndent(append([]Row{}, rows...), "", "  ")
	if err == nil {
		_, err = fmt.Println(text.InertJSON(encoded))
	}
	return err
}
