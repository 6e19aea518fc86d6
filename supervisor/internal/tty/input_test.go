package tty

import (
	"bytes"
	"regexp"
	"slices"
	"testing"

	"claude-leash/internal/claude/tui"
)

// parse feeds data in reads of that size, lets the last sequence expire, and returns the pieces.
func parse(data []byte, size int) (pieces []input) {
	var parser inputParser
	keep := func(piece input) {
		piece.bytes = bytes.Clone(piece.bytes)
		pieces = append(pieces, piece)
	}
	for chunk := range slices.Chunk(data, size) {
		parser.feed(chunk, keep)
	}
	parser.expire(keep)
	return pieces
}

var (
	noise = []string{
		"\x1b[I", "\x1b[O", "\x1b[<35;10;5M", "\x1b[<51;200;70M", "\x1b[MC!!", "\x1b[24;3R", "\x1b[1;1R", "\x1b[?1;3;1R", "\x1b[?62;22c", "\x1b[>1;95;0c",
		"\x1b[?5u", "\x1b[?2026;2$y", "\x1b[?997;1n", "\x1b[0n", "\x1b[6;16;8t", "\x1b]11;rgb:0000/0000/0000\x07", "\x1b]10;rgb:ff/ff/ff\x1b\\",
		"\x1bP>|tmux 3.3a\x1b\\", "\x1b_Gi=1;OK\x1b\\",
	}
	notNoise = []string{
		"a", "é", "\r", "\x1b", "\x1b[A", "\x1bOA", "\x1b[Z", "\x1b[97u", "\x1b[27;2;13~", "\x1b[1;2R", "\x1b[R", "\x1b[<0;10;5M", "\x1b[<0;10;5m",
		"\x1b[<32;10;5M", "\x1b[<64;10;5M", "\x1b[M`!!", "\x1b[99;9z", "\x1b[", "\x1b]", "\x1b]words\x07", "\x1bPwords\x1b\\", "\x1b[<35;10",
		"\x1b[200~\x1b[I\x1b[<35;1;1M\x1b\x1b[201~", "\x1b[200~never ended\x1b[I", "\xff\x9b",
	}
)

func TestOnlyWhatATerminalSendsByItselfIsNoise(t *testing.T) {
	for _, text := range slices.Concat(noise, notNoise) {
		for size := 1; size <= len(text); size++ {
			for _, piece := range parse([]byte(text), size) {
				if (piece.kind == inputNoise) != slices.Contains(noise, text) {
					t.Errorf("in %q, read %d at a time, %q is of kind %d", text, size, piece.bytes, piece.kind)
				}
			}
		}
	}
}

func TestNoiseIsNoiseAgainAfterAPasteOrAnEscape(t *testing.T) {
	for _, before := range []string{"\x1b[200~text\x1b[201~", "\x1b", "\x1b[1"} {
		if pieces := parse([]byte(before+"\x1b[I"), 1); pieces[len(pieces)-1].kind != inputNoise {
			t.Errorf("after %q: %v", before, pieces)
		}
	}
}

func TestAKeyIsTheSameInEveryEncoding(t *testing.T) {
	for key, encodings := range map[tui.Key][]string{
		{Char: 's', Ctrl: true}: {"\x13", "\x1b[115;5u", "\x1b[115:83;69u", "\x1b[27;5;115~"},
		{Char: 'p', Alt: true}:  {"\x1bp", "\x1b[112;3u", "\x1b[27;3;112~"},
		tui.KeyEnter:            {"\r", "\n", "\x1b[13u", "\x1b[27;1;13~"},
		tui.KeyEscape:           {"\x1b", "\x1b[27u", "\x1b[27;1;27~"},
	} {
		for _, text := range encodings {
			if pieces := parse([]byte(text), 1); len(pieces) != 1 || pieces[0].key != key {
				t.Errorf("%q gives %v, want %v", text, pieces, key)
			}
		}
	}
}

// reportShape is all that the parser may ever drop, written down a second time and more loosely.
var reportShape = regexp.MustCompile(`(?s)^\x1b(\[[<>?]?[ -?]*[IOMmRcunty]|\[M[CGKOSW\[_].*|(\][0-9]+;|P[>!01]|_G).*(\x07|\x1b\\))$`)

func FuzzInput(f *testing.F) {
	for _, text := range slices.Concat(noise, notNoise) {
		f.Add([]byte("x"+text+text), uint8(2))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		sort := func(pieces []input) (all, keys []byte) {
			for _, piece := range pieces {
				if all = append(all, piece.bytes...); piece.kind != inputNoise {
					keys = append(keys, piece.bytes...)
				} else if !reportShape.Match(piece.bytes) {
					t.Fatalf("%q counts as noise", piece.bytes)
				}
			}
			return all, keys
		}
		all, keys := sort(parse(data, int(size)+1))
		if !bytes.Equal(all, data) {
			t.Fatalf("the pieces add up to %q", all)
		}
		if _, atOnce := sort(parse(data, len(data)+1)); !bytes.Equal(keys, atOnce) {
			t.Fatalf("the keys are %q in short reads, and %q in one", keys, atOnce)
		}
	})
}
