//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"claude-leash/integration/rig"
)

// echoRole, as the first argument, makes this program a terminal UI that only echoes. Claude would hide the relay behind its own drawing.
const echoRole = "echo-keys"

const (
	// floodKey makes it draw floodSize bytes first.
	floodKey  = 'f'
	floodSize = 8 * mebibyte
	// floodRow is a line as claude draws one, with colours and moves of the cursor.
	floodRow = "\x1b[2K\x1b[38;5;231m●\x1b[39m\x1b[3G\x1b[1mBash\x1b[22m(go test ./...) ok, and some more words of an answer\x1b[70G\x1b[2mdone\x1b[22m\r\n"
)

var flood = bytes.Repeat([]byte(floodRow), floodSize/len(floodRow))

func echoKeys() {
	if _, err := term.MakeRaw(0); err != nil {
		panic(err)
	}
	for key := []byte("!"); ; {
		if key[0] == floodKey {
			os.Stdout.Write(flood)
		}
		os.Stdout.Write(key)
		if _, err := os.Stdin.Read(key); err != nil {
			return
		}
	}
}

// A keyboard is a terminal that can be timed: it blocks on the pty, where the rig's terminals poll.
type keyboard struct {
	t       rig.T
	process rig.Process
	master  *os.File
	output  *bufio.Reader
}

// openKeyboard starts a program in a terminal that echoes nothing by itself.
func (l lab) openKeyboard(argv []string) *keyboard {
	master, slave, err := pty.Open()
	rig.Check(l.t, err)
	defer slave.Close()
	rig.Check(l.t, pty.Setsize(slave, &pty.Winsize{Rows: 40, Cols: 120}))
	modes, err := unix.IoctlGetTermios(int(slave.Fd()), unix.TCGETS)
	rig.Check(l.t, err)
	modes.Lflag &^= unix.ECHO
	rig.Check(l.t, unix.IoctlSetTermios(int(slave.Fd()), unix.TCSETS, modes))

	cmd := l.Command(rig.Program{Argv: argv})
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Setctty = slave, slave, slave, true
	rig.Check(l.t, cmd.Start())
	go cmd.Wait()
	k := &keyboard{t: l.t, process: l.Track(cmd.Process.Pid), master: rig.Closable(l.t, master)}
	k.output = bufio.NewReaderSize(k.master, largeWrite)
	l.t.Cleanup(func() { k.master.Close() })
	return k
}

func (k *keyboard) press(keys string) {
	_, err := k.master.WriteString(keys)
	rig.Check(k.t, err)
}

// await reads up to the end of text.
func (k *keyboard) await(text string) {
	rig.Check(k.t, k.master.SetReadDeadline(time.Now().Add(rig.Timeout)))
	for seen := ""; !strings.HasSuffix(seen, text); {
		piece, err := k.output.ReadSlice(text[len(text)-1])
		if err != bufio.ErrBufferFull {
			rig.Check(k.t, err)
		}
		seen = seen[max(len(seen)-len(text), 0):] + string(piece[max(len(piece)-len(text), 0):])
	}
}

// skip reads size bytes.
func (k *keyboard) skip(size int) {
	rig.Check(k.t, k.master.SetReadDeadline(time.Now().Add(rig.Timeout)))
	_, err := k.output.Discard(size)
	rig.Check(k.t, err)
}

// measureKeys times a key to its echo, with a pause before each so that every process has gone to sleep, as it has
// between a typist's keys. A sample is the median of 100. It then times 8 MiB of drawing, against the released leash.
func measureKeys(t rig.T) []fmt.Stringer {
	l := newLab(t, rig.StandIn)
	l.Set("park_terminals", "true")
	self, err := os.Executable()
	rig.Check(t, err)
	wrappers := []wrapper{release, leash, script, bare}
	var keyboards []*keyboard
	for _, w := range wrappers {
		keyboards = append(keyboards, l.openKeyboard(l.wrap(w, self, echoRole)))
		keyboards[len(keyboards)-1].await("!")
	}
	echo := inTurns(rounds(11), namesOf(wrappers), func(i int) float64 {
		var batch series
		for range 100 {
			time.Sleep(5 * time.Millisecond)
			start := time.Now()
			keyboards[i].press("!")
			keyboards[i].await("!")
			batch.samples = append(batch.samples, millisecondsSince(start))
		}
		return batch.median()
	})
	added := slices.Clone(echo[:3])
	for i, s := range added {
		added[i].samples = nil
		for round, sample := range s.samples {
			added[i].samples = append(added[i].samples, sample-echo[3].samples[round])
		}
	}
	rates := inTurns(rounds(101), namesOf(wrappers), func(i int) float64 {
		start := time.Now()
		keyboards[i].press(string(floodKey))
		keyboards[i].skip(len(flood) + 1)
		return float64(len(flood)) / megabyte / time.Since(start).Seconds()
	})
	return []fmt.Stringer{
		figure{title: "Echo of a key", unit: "ms", series: echo},
		figure{title: "Added to the bare echo", unit: "ms", series: added, target: target{atMost: 0.3}},
		figure{title: "Throughput of a terminal's output", unit: "MB/s", series: rates, relative: true, target: target{atLeast: 1}},
	}
}

// measureKeyWake times the first key to its echo in the real claude's input box, on two like conversations. For the
// cold resume the clock starts at the fork of a bare claude, and the key comes as soon as the box shows. The leash waits
// for the box too, so that no key can answer a dialog. The parked conversation grows by a short turn each round,
// which counts against the leash. A key that is typed ahead is in the bare claude's first frame.
func measureKeyWake(t rig.T) []fmt.Stringer {
	const key, eraseLine, inputBox, answer = "Ж", "\x15", "❯\u00a0", "Ю"
	const parkedLabel = "Type to wake it."
	l := newLab(t, rig.Real)
	l.Set("park_terminals", "true")
	l.Set("idle_timeout", "500ms")
	resume := func(w wrapper) []string { return l.wrap(w, l.Claude, "--resume", l.conversation(0)) }
	cold, parked := resume(bare), l.openKeyboard(resume(leash))
	parked.await(inputBox)
	times := inTurns(rounds(21), []string{"bare, cold resume", "leash, wake", "bare, key typed ahead"}, func(i int) float64 {
		awaitParked(t, parked.process)
		k, start := parked, time.Now()
		if i != 1 {
			k = l.openKeyboard(cold)
			defer l.AwaitDead(k.process)
			defer k.master.Close()
		}
		if i == 0 {
			k.await(inputBox)
		}
		k.press(key)
		k.await(key)
		took := millisecondsSince(start)
		k.press(eraseLine)
		if i == 1 {
			// Only an answer lets it park again.
			k.press("\x1b[200~" + string(rig.Say(answer)) + "\x1b[201~")
			k.await(answer)
			k.press(rig.Enter)
			k.await(parkedLabel)
		}
		return took
	})
	return []fmt.Stringer{figure{title: "First key to its echo, real claude", unit: "ms", series: times, relative: true, target: target{atMost: 1.1}}}
}
