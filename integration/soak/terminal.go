//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"claude-leash/integration/rig"
)

// A typing is the plan of a scenario in a terminal: one user types prompts while the session parks and wakes.
type typing struct {
	Lines   []typedLine
	Closing closing
	Wake    wakeFault `json:",omitzero"`
}

// A wakeFault is what a wrapper script does at each wake, before it starts claude.
type wakeFault struct {
	Stall         time.Duration
	Prints, Fails bool
}

// A typedLine is one prompt, as the terminal sends it.
type typedLine struct {
	Text string
	// After is the moment of the park at which its first key comes.
	After  stepKind `json:",omitempty"`
	Pieces []piece
}

// A piece is one write to the terminal, or something else that the user does, after a pause.
type piece struct {
	Pause        time.Duration `json:",omitempty"`
	Bytes        string        `json:",omitempty"`
	Resize, Park bool          `json:",omitempty"`
}

// The closings that only a terminal has.
const (
	pressCtrlD   closing = "Ctrl-D"
	hangUp       closing = "hang-up"
	killFront    closing = "SIGKILL to the front"
	killGuardian closing = "SIGKILL to the guardian"
)

// keysSettle is how long the leash counts a key as typing.
const keysSettle = 300 * time.Millisecond

func (p *plan) drawTyping(d dice) {
	p.Primary, p.IdleAction, p.IdleTimeout = role{Session: fresh}, "park", d.between(20*time.Millisecond, 200*time.Millisecond)
	if d.percent(50) {
		p.Primary.SlowExit = d.moment()
	}
	p.Typing = &typing{Closing: oneOf(d, pressCtrlD, terminate, hangUp, killFront, killGuardian, stopVerb)}
	for number := range 1 + d.IntN(4) {
		line := typedLine{
			Text:  fmt.Sprintf("line %d: é, 語%s.", number, strings.Repeat(" word", oneOf(d, 0, 1, 5, 50))),
			After: oneOf(d, "", untilIdle, untilIdle, untilParking, untilParking, untilParked, untilParked),
		}
		line.Pieces = p.drawPieces(d, line.Text)
		p.Typing.Lines = append(p.Typing.Lines, line)
	}
	if d.percent(50) {
		// A stall of over a second has the leash show the script's output.
		p.Typing.Wake = wakeFault{Stall: oneOf(d, 0, d.moment(), 1200*time.Millisecond), Prints: d.percent(50), Fails: d.percent(50)}
	}
}

var endsInSequence = regexp.MustCompile(`\x1b(\[[0-?]*)?$`)

// drawPieces cuts the keys anywhere, also inside a character or a sequence. A pause may outlast the idle timeout,
// except inside a sequence: claude itself takes the rest of that for text after a moment.
func (p *plan) drawPieces(d dice, text string) (pieces []piece) {
	noise := func() string { return oneOf(d, "", "", "\x1b[I", "\x1b[O", "\x1b[<35;20;10M", "\x1b[?20;3R") }
	if d.percent(30) {
		text = "\x1b[200~" + text + "\x1b[201~"
	}
	for sent, keys := "", noise()+text+noise()+rig.Enter; keys != ""; {
		length := min(oneOf(d, 1, 2, 3, 8, 40, 400), len(keys))
		next := piece{Bytes: keys[:length], Resize: d.percent(3), Park: d.percent(3)}
		if keys = keys[length:]; d.percent(4) && !endsInSequence.MatchString(sent) {
			next.Pause = keysSettle + 2*p.IdleTimeout
		} else if d.percent(60) {
			next.Pause = d.between(100*time.Microsecond, 30*time.Millisecond)
		}
		pieces, sent = append(pieces, next), sent+next.Bytes
	}
	return pieces
}

// A terminalRun is the leash as the leader of a terminal, with the stage as its user.
type terminalRun struct {
	*stage
	master, slave *os.File
	front         rig.Process
	columns       uint16
	// shown is all that the terminal has got. mu guards it.
	shown strings.Builder
}

func (s *stage) playTyping() {
	r := &terminalRun{stage: s, columns: 100}
	var err error
	r.master, r.slave, err = pty.Open()
	s.must(err)
	r.master = rig.Closable(s.t, r.master)
	go io.Copy(r, r.master)
	r.resize()
	before := r.modes()
	env := s.environment().With(rig.WithQuirks(rig.Quirks{UI: true, SlowExit: s.plan.Primary.SlowExit}))
	env = env.With(rig.Setting("idle_timeout", s.plan.IdleTimeout.String())).With(rig.Setting("grace", s.plan.Grace.String()))
	env = env.With(rig.Setting("park_terminals", "true"))
	r.front, err = s.spawn(rig.Program{Argv: []string{s.Leash, r.wrappedClaude()}, Env: env, Dir: s.path("project")}, ownTerminal, r.slave, r.slave, r.slave)
	s.must(err)

	var typed []string
	for _, line := range s.plan.Typing.Lines {
		r.awaitMoment(line.After, len(typed))
		r.typeLine(line)
		typed = append(typed, line.Text)
	}
	s.polling(s.Timeout, func() bool { return len(r.accountedFor(typed)) >= len(typed) })
	r.close()
	r.checkPrompts(typed)
	if s.plan.Typing.Closing != hangUp && r.modes() != before {
		s.change(func() {
			if r.wakeFailed() && s.plan.Typing.Closing == killFront {
				s.except(badTerminal, "SIGKILL to the front while it shows a failed wake")
			} else {
				s.violate(badTerminal, "its modes were %+v and are %+v", before, r.modes())
			}
		})
	}
}

func (r *terminalRun) Write(output []byte) (int, error) {
	r.change(func() { r.shown.Write(output) })
	return len(output), nil
}

// wrappedClaude returns a script that starts the stand-in, and plays the wake's fault at each start but the first.
func (r *terminalRun) wrappedClaude() string {
	fault := r.plan.Typing.Wake
	if fault == (wakeFault{}) {
		return r.Claude
	}
	atWake := fmt.Sprintf("sleep %f", fault.Stall.Seconds())
	if fault.Prints {
		atWake = "echo warming up; " + atWake
	}
	if fault.Fails {
		atWake += "; exit 3"
	}
	path, started := r.path(scriptFolder, "claude"), rig.Quote(r.path("marks", "started"))
	text := fmt.Sprintf("#!/bin/sh\nif [ -e %s ]; then %s; fi\n: >%[1]s\nexec %[3]s \"$@\"\n", started, atWake, rig.Quote(r.Claude))
	r.must(os.WriteFile(path, []byte(text), 0o700))
	return path
}

// wakeFailed is true once the leash has said so. The caller holds mu.
func (r *terminalRun) wakeFailed() bool {
	return r.plan.Typing.Wake.Fails && strings.Contains(r.shown.String(), "Press Ctrl-C")
}

func (r *terminalRun) modes() unix.Termios {
	modes, err := unix.IoctlGetTermios(int(r.slave.Fd()), unix.TCGETS)
	r.must(err)
	return *modes
}

func (r *terminalRun) resize() {
	r.columns++
	r.must(unix.IoctlSetWinsize(int(r.slave.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: r.columns}))
}

// hasClaude reports whether a claude is there that fits. The caller holds mu.
func (r *terminalRun) hasClaude(fits func(*claude) bool) bool {
	for _, c := range r.claudes {
		if fits(c) {
			return true
		}
	}
	return false
}

func (r *terminalRun) awaitMoment(moment stepKind, prompts int) {
	if moment == "" {
		return
	}
	r.polling(parkingWait, func() bool { return r.wakeFailed() || len(r.claudes) > 0 && len(r.api.Turns()) >= prompts })
	switch moment {
	case untilIdle:
		time.Sleep(keysSettle + r.plan.IdleTimeout)
	case untilParking:
		r.within(parkingWait, func() bool { return !r.hasClaude(func(c *claude) bool { return !c.leaving }) })
	case untilParked:
		r.polling(parkingWait, func() bool { return !r.hasClaude((*claude).Alive) })
	}
}

func (r *terminalRun) typeLine(line typedLine) {
	for _, next := range line.Pieces {
		if time.Sleep(next.Pause); next.Resize {
			r.resize()
		} else if next.Park {
			r.startVerb("park")
		}
		r.change(func() {
			r.note("types %q", next.Bytes)
			if len(r.claudes) > 0 && !r.hasClaude(func(c *claude) bool { return !c.leaving }) {
				r.happened["terminal: keys while parking or parked"] = true
			}
		})
		_, err := r.master.WriteString(next.Bytes)
		r.must(err)
	}
}

func (r *terminalRun) startVerb(name string) {
	program := rig.Program{Argv: []string{r.Leash, name, strconv.Itoa(r.front.PID)}, Env: r.environment(), Dir: r.root}
	discarded, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	r.must(err)
	defer discarded.Close()
	_, err = r.spawn(program, 0, discarded, discarded, discarded)
	r.must(err)
}

// close ends the run, awake or parked, and waits until nothing is left.
func (r *terminalRun) close() {
	r.awaitMoment(r.plan.Typing.Lines[0].After, len(r.plan.Typing.Lines))
	r.change(func() { r.note("closes: %s", r.plan.Typing.Closing) })
	switch r.plan.Typing.Closing {
	case pressCtrlD:
		_, _ = r.master.WriteString(rig.CtrlD)
	case terminate:
		r.front.Signal(syscall.SIGTERM)
	case hangUp:
		r.master.Close()
	case killFront:
		r.front.Signal(syscall.SIGKILL)
	case killGuardian:
		for _, pid := range childrenOf(r.front.PID) {
			identify(pid).Signal(syscall.SIGKILL)
		}
	case stopVerb:
		r.startVerb("stop")
	}
	// The closing may come too late for the guardian, or set off a wake that fails.
	dismiss := sync.OnceFunc(func() { _, _ = r.master.WriteString(rig.CtrlD) })
	if !r.polling(r.Timeout, func() bool {
		if r.wakeFailed() && r.plan.Typing.Closing != hangUp && r.modes().Lflag&unix.ISIG == 0 {
			dismiss()
		}
		return len(r.children()) == 0
	}) {
		left := r.snapshot()
		r.change(func() { r.violate(hang, "%v are left after the closing", left) })
	}
}

func (r *terminalRun) checkPrompts(typed []string) {
	r.change(func() {
		got := r.accountedFor(typed)
		r.happened["a terminal"] = true
		if r.plan.Typing.Wake.Stall > 0 && len(r.claudes) > 1 {
			r.happened["terminal: a wake that stalls"] = true
		}
		if r.wakeFailed() {
			r.happened["terminal: a wake that fails"] = true
		}
		if slices.Equal(got, typed) {
			return
		}
		broken := lostMessage
		if len(strings.Join(got, "")) > len(strings.Join(typed, "")) {
			broken = doubledMessage
		}
		r.note("the terminal shows %q", r.shown.String())
		r.violate(broken, "the user typed %q, and the model got or the leash showed %q", typed, got)
	})
}

// accountedFor returns the model's prompts, and then the typed lines that the leash has shown after a failed wake.
// Any other line would have gone to the shell. The caller holds mu.
func (r *terminalRun) accountedFor(typed []string) (lines []string) {
	for _, turn := range r.api.Turns() {
		lines = append(lines, rig.NewestPrompt(turn))
	}
	_, shown, _ := strings.Cut(r.shown.String(), "Press Ctrl-C")
	// What comes before this is the terminal's own echo.
	_, shown, found := strings.Cut(shown, "\r\x1b[K")
	for found && len(lines) < len(typed) {
		line := typed[len(lines)]
		_, shown, found = strings.Cut(shown, line)
		if found {
			lines = append(lines, line)
		}
	}
	return lines
}
