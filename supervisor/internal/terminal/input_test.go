package terminal

import (
	"bytes"
	"regexp"
	"slices"
	"testing"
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
				if piece.noise != slices.Contains(noise, text) {
					t.Errorf("in %q, read %d at a time, %q has noise = %v", text, size, piece.bytes, piece.noise)
				}
			}
		}
	}
}

func TestNoiseIsNoiseAgainAfterAPasteOrAnEscape(t *testing.T) {
	for _, before := range []string{"\x1b[200~text\x1b[201~", "\x1b", "\x1b[1"} {
		if pieces := parse([]byte(before+"\x1b[I"), 1); !pieces[len(pieces)-1].noise {
			t.Errorf("after %q: %v", before, pieces)
		}
	}
}

func TestAKeyIsTheSameInEveryEncoding(t *testing.T) {
	for name, encodings := range map[string][]string{
		"ctrl+s":        {"\x13", "\x1b[115;5u", "\x1b[115:83;69u", "\x1b[27;5;115~"},
		"alt+p":         {"\x1bp", "\x1b[112;3u", "\x1b[27;3;112~"},
		"alt+shift+b":   {"\x1bB", "\x1b[98;4u"},
		"alt+е":         {"\x1b[1077::116;3u"},
		"cmd+k":         {"\x1b[107;9u"},
		"enter":         {"\r", "\x1b[13u", "\x1b[27;1;13~", "\x1bOM", "\x1b[57414u"},
		"shift+enter":   {"\x1b[13;2u", "\x1b[27;2;13~"},
		"escape":        {"\x1b", "\x1b[27u", "\x1b[27;1;27~"},
		"shift+tab":     {"\x1b[Z", "\x1b[9;2u", "\x1b[27;2;9~"},
		"up":            {"\x1b[A", "\x1bOA", "\x1b[1;129A", "\x1b[57419u"},
		"ctrl+end":      {"\x1b[1;5F", "\x1b[4;5~"},
		"delete":        {"\x1b[3~", "\x1b[57426u"},
		"f":             {"f", "F", "\x1b[102u", "\x1b[27;2;70~"},
		"†":             {"†", "\x1b[8224u"},
		"wheelup":       {"\x1b[<64;10;5M", "\x1b[M`!!"},
		"a special key": {"\x1bOP", "\x1b[15~", "\x1bO"},
	} {
		for _, text := range encodings {
			if pieces := parse([]byte(text), 1); len(pieces) != 1 || pieces[0].key.String() != name {
				t.Errorf("%q gives %v, want %s", text, pieces, name)
			}
		}
	}
}

func TestTypedTextIsShownWholeHoweverItIsSplit(t *testing.T) {
	const keys = "é\x1b[200~語\r\x1b[2J🌲\x1b[201~\x1b[I\x1b[A\x1b[97;2ux\x7f\r"
	for size := 1; size <= len(keys); size++ {
		var typed draft
		var echo string
		for _, piece := range parse([]byte(keys), size) {
			echo += typed.edit(piece)
		}
		if want := "é語\n\\x1b[2J🌲Ax\b \b\n"; echo != want {
			t.Errorf("read %d at a time, the echo is %q", size, echo)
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
				if all = append(all, piece.bytes...); !piece.noise {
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
