//go:build linux

package main

import (
	"fmt"
	"os"
	"time"

	"claude-leash/integration/rig"
)

const (
	kibibyte = 1 << 10
	mebibyte = 1 << 20
)

// relays has the baseline first: a cat in each direction, the least that a relay can cost. The inits relay nothing.
var relays = []wrapper{catRelay, leash, bare, tini, dumbInit}

func connectRelays(t rig.T) (sessions []*session) {
	l := newLab(t, rig.StandIn)
	for _, w := range relays {
		s := l.responder(w)
		t.Cleanup(s.close)
		sessions = append(sessions, s)
	}
	return sessions
}

// discard reads that many bytes without looking at them, so that the host is not what is measured.
func (s *session) discard(size int) {
	_, err := s.lines.Discard(size)
	rig.Check(s.t, err)
}

// measureRoundTrip sends a prompt of 1 KiB and waits for the reply, so each trip begins
// and ends a turn in the leash. A sample is the median of 300 trips.
func measureRoundTrip(t rig.T) []fmt.Stringer {
	sessions := connectRelays(t)
	trips := func(o order) []series {
		prompt, size := o.prompt(kibibyte), o.size()
		return inTurns(rounds(21), namesOf(relays), func(i int) float64 {
			var batch series
			for range 300 {
				start := time.Now()
				sessions[i].send(prompt)
				sessions[i].discard(size)
				batch.samples = append(batch.samples, millisecondsSince(start)*1e3)
			}
			return batch.median()
		})
	}
	return []fmt.Stringer{
		figure{title: "Round trip, 1 KB prompt to 1 KB result", unit: "us", series: trips(order{resultOnly, kibibyte, 1}), relative: true, target: target{atMost: 2}},
		figure{title: "Round trip, 1 KB prompt to a turn of five lines", unit: "us", series: trips(order{wholeTurn, kibibyte, 1}), relative: true},
	}
}

// measureThroughput moves 32 MiB of one kind of line a sample, and counts the bytes of both directions.
func measureThroughput(t rig.T) (figures []fmt.Stringer) {
	const volume = 32 * mebibyte
	sessions := connectRelays(t)
	for _, traffic := range []struct {
		title                 string
		order                 order
		promptLength, prompts int
	}{
		{"stream events of 320 bytes out", order{deltas, 320, volume / 320}, kibibyte, 1},
		{"answers of 2 KB out", order{answers, 2 * kibibyte, volume / (2 * kibibyte)}, kibibyte, 1},
		{"tool output of 64 KB out", order{toolOutputs, 64 * kibibyte, volume / (64 * kibibyte)}, kibibyte, 1},
		{"prompts of 1 MB in", order{resultOnly, shortLine, 1}, mebibyte, volume / mebibyte},
	} {
		prompt, size := traffic.order.prompt(traffic.promptLength), traffic.order.size()
		rates := inTurns(rounds(11), namesOf(relays), func(i int) float64 {
			start := time.Now()
			for range traffic.prompts {
				sessions[i].send(prompt)
				sessions[i].discard(size)
			}
			return float64(traffic.prompts*(len(prompt)+size)) / megabyte / time.Since(start).Seconds()
		})
		figures = append(figures, figure{title: "Throughput, " + traffic.title, unit: "MB/s", series: rates, relative: true, target: target{atLeast: 0.25}})
	}
	return figures
}

// measurePeak passes three long lines through a new leash. It takes the rise of VmHWM over
// VmRSS in both leash processes, having reset the high-water mark, and divides it by the length.
func measurePeak(t rig.T) []fmt.Stringer {
	l := newLab(t, rig.StandIn)
	peaks := figure{title: "Peak memory above idle, over the longest line", unit: "times", target: target{atMost: 3}}
	for _, length := range []int{mebibyte, 16 * mebibyte, 64 * mebibyte} {
		for _, traffic := range []struct {
			name         string
			order        order
			promptLength int
		}{
			{"in", order{resultOnly, shortLine, 1}, length},
			{"out", order{toolOutputs, length, 1}, kibibyte},
			{"each way", order{toolOutputs, length, 1}, length},
		} {
			peak := series{name: fmt.Sprintf("%s, %d MiB %s", leash, length/mebibyte, traffic.name)}
			prompt, size := traffic.order.prompt(traffic.promptLength), traffic.order.size()
			for range rounds(3) {
				peak.samples = append(peak.samples, l.riseOfMemory(prompt, size)/float64(length))
			}
			peaks.series = append(peaks.series, peak)
		}
	}
	return []fmt.Stringer{peaks}
}

func (l lab) riseOfMemory(prompt []byte, replySize int) float64 {
	const resetHighWaterMark = "5"
	s := l.responder(leash)
	defer s.close()
	processes := wrapperProcesses(l.t, leash, s.process)
	for _, p := range processes {
		rig.Check(l.t, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.PID), []byte(resetHighWaterMark), 0))
	}
	idle := sumOfFields(processes, "status", "VmRSS")
	for range 3 {
		s.send(prompt)
		s.discard(replySize)
	}
	return sumOfFields(processes, "status", "VmHWM") - idle
}
