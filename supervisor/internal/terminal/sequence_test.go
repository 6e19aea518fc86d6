package terminal

import "testing"

func TestLateOutputAsksTheTerminalNothing(t *testing.T) {
	const kept = "\x1b[?1049l\x1b[<u\x1b[0 q\x1b[23t\x1b]0;why?\aResume é\r\n"
	for _, query := range []string{
		"\x1b[c", "\x1b[>0q", "\x1b[?u", "\x1b[?6n", "\x1b[?2026$p", "\x1b[16t", "\x1b]11;?\a", "\x1b]11;?\x1b\\", "\x1b_Ga=q\x1b\\",
	} {
		if got := string(withoutQueries([]byte(query + kept + query))); got != kept {
			t.Errorf("%q leaves %q", query, got)
		}
	}
}
