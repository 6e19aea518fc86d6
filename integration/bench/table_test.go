//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestFigureJudgesOnlyTheLeash(t *testing.T) {
	samples := []series{{"bare", []float64{30, 10, 20}}, {"leash", []float64{70, 40, 50, 60}}, {"tini", []float64{90}}}
	for _, c := range []struct {
		figure figure
		want   string
	}{
		{figure{relative: true, target: target{atMost: 2}}, "leash 55.0 ms 47.5 to 62.5 4 2.750 at most 2 times: MISSED"},
		{figure{relative: true, target: target{atLeast: 2}}, "leash 55.0 ms 47.5 to 62.5 4 2.750 at least 2 times: met"},
		{figure{target: target{atMost: 55}}, "leash 55.0 ms 47.5 to 62.5 4 at most 55 ms: met"},
	} {
		c.figure.unit, c.figure.series = "ms", samples
		text := strings.Join(strings.Fields(c.figure.String()), " ")
		if !strings.Contains(text, c.want) || strings.Count(text, ":") != 1 {
			t.Errorf("got %q, want %q as its only verdict", text, c.want)
		}
	}
}

func TestTurnsAreShuffledAndDropTheWarmUp(t *testing.T) {
	const rounds = 100
	calls := 0.0
	got := inTurns(rounds, []string{"a", "b"}, func(int) float64 { calls++; return calls })
	leads := map[bool]int{}
	for round := range rounds {
		// Calls 1 and 2 are the warm-up.
		first := float64(2*round + 3)
		a, b := got[0].samples[round], got[1].samples[round]
		if min(a, b) != first || max(a, b) != first+1 {
			t.Fatalf("round %d has the calls %v and %v, want %v and the next", round, a, b, first)
		}
		leads[a < b]++
	}
	if len(leads) != 2 {
		t.Errorf("the same contestant led all %d rounds", rounds)
	}
}
