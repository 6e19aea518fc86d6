package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// runUI draws an input box as claude's inline UI does, and takes the keys that fill and send it.
func (c *claude) runUI() {
	modes, err := term.MakeRaw(0)
	check(err)
	c.mu.Lock()
	c.restoreTerminal = func() {
		fmt.Print("\x1b[?2004l\r\n\r\n\r\nstand-in left\r\n")
		_ = term.Restore(0, modes)
	}
	c.mu.Unlock()
	fmt.Print("\x1b[?2004hstand-in ready\r\n\r\n")
	var text []byte
	for keys := bufio.NewReader(os.Stdin); ; {
		if keys.Buffered() == 0 {
			fmt.Printf("\r\x1b[A\x1b[J────\r\n❯\u00a0%s\r\n────\r\n  ⏸ manual mode on\x1b[2A\x1b[%dG", text[max(len(text)-40, 0):], min(len(text), 40)+3)
		}
		key, err := keys.ReadByte()
		switch {
		case err != nil, key == '\x04':
			return
		case key == '\x1b':
			// The sequence is skipped up to its final byte.
			for _, _ = keys.ReadByte(); err == nil && (key < '@' || key > '~'); {
				key, err = keys.ReadByte()
			}
		case key == '\x15':
			text = nil
		case key == '\r' || key == '\n':
			fmt.Printf("\r\x1b[A\x1b[J%s\r\n\r\n", strings.ReplaceAll(c.turn(string(text)), "\n", "\r\n"))
			text = nil
		default:
			text = append(text, key)
		}
	}
}
