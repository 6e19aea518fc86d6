package terminal

import (
	"cmp"
	"unicode"

	"claude-leash/internal/claude/tui"
)

// The keys that terminals send as ESC [ or ESC O and a letter, and as ESC [, a number and a tilde.
var (
	letterKeys = map[byte]rune{'A': tui.Up, 'B': tui.Down, 'C': tui.Right, 'D': tui.Left, 'H': tui.Home, 'F': tui.End, 'M': tui.Enter}
	numberKeys = map[int]rune{1: tui.Home, 7: tui.Home, 4: tui.End, 8: tui.End, 3: tui.Delete, 5: tui.PageUp, 6: tui.PageDown}
)

// The kitty keyboard numbers the keypad from firstKeypadCode on.
const firstKeypadCode = 57399

var keypad = append([]rune("0123456789./*-+\r=,"), tui.Left, tui.Right, tui.Up, tui.Down, tui.PageUp, tui.PageDown, tui.Home, tui.End, tui.Unknown, tui.Delete)

// plainKey is the key that sends this character by itself.
func plainKey(char rune) tui.Key {
	switch {
	case char == tui.Enter, char == tui.Tab, char == tui.Backspace:
		return tui.Key{Char: char}
	case char < ' ':
		return tui.Key{Char: unicode.ToLower(char + '@'), Mods: tui.Ctrl}
	case !unicode.IsGraphic(char):
		// A joiner in an emoji, or a character that is newer than Go's tables.
		return tui.Key{Char: tui.Text}
	}
	return tui.Press(char, 0)
}

func namedKey(name rune, modifiers int) tui.Key {
	return tui.Key{Char: cmp.Or(name, tui.Unknown), Mods: modifiersOf(modifiers)}
}

// encodedKey decodes the numbers that the kitty keyboard and modifyOtherKeys have in common.
func encodedKey(char rune, modifiers int) (key tui.Key, text string) {
	if index := int(char - firstKeypadCode); index >= 0 && index < len(keypad) {
		char = keypad[index]
	}
	mods := modifiersOf(modifiers)
	key = tui.Press(char, mods)
	switch {
	case !key.IsText():
		return key, ""
	case mods == tui.Shift:
		return key, string(unicode.ToUpper(char))
	}
	return key, string(char)
}

// modifiersOf leaves out Caps Lock and Num Lock, and counts Hyper and Meta as Super.
func modifiersOf(number int) tui.Modifiers {
	const hyper, meta = 16, 32
	held := tui.Modifiers(max(number-1, 0))
	if held&(hyper|meta) != 0 {
		held |= tui.Super
	}
	return held & (tui.Shift | tui.Alt | tui.Ctrl | tui.Super)
}

func mouseKey(button int) tui.Key {
	const modifiers, wheelUp, wheelDown = 0b11100, 64, 65
	switch button &^ modifiers {
	case wheelUp:
		return tui.Key{Char: tui.WheelUp}
	case wheelDown:
		return tui.Key{Char: tui.WheelDown}
	}
	return tui.Key{Char: tui.Click}
}
