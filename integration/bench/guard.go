//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"claude-leash/integration/rig"
)

const (
	guardLimit   = 300 * mebibyte
	guardSetting = "300MB"
	// hogCap ends a runaway that nobody has stopped.
	hogCap     = 800
	hogWorkers = 8
)

// measureOvershoot lets a command of the real claude grow by 200 MB a second, and takes the most that it held. earlyoom gets
// the same hog in a PID namespace, where it can kill nothing else, and a floor that lies 300 MiB below what is available.
func measureOvershoot(t rig.T) []fmt.Stringer {
	l := newLab(t, rig.Real)
	l.Set("max_command_memory", guardSetting)
	host := l.open(leash, rig.Launch{})
	workers := func(name, after string) string {
		worker := l.Hog(rig.Hog{Name: name, Megabytes: hogCap / hogWorkers, Rate: 200 / hogWorkers})
		return strings.Repeat("nohup "+worker+" >/dev/null 2>&1 & ", hogWorkers) + after
	}
	alone := func(name string) string { return l.Hog(rig.Hog{Name: name, Megabytes: hogCap}) }
	guarded := func(command string) {
		ended := len(l.Records("runaway"))
		host.Ask(rig.Bash(command))
		rig.Eventually(t, "the guard", func() bool { return len(l.Records("runaway")) > ended })
	}
	names := []string{"leash, one process", "leash, 8 workers", "leash, 8 workers left behind", "earlyoom, one process"}
	peaks := inTurns(rounds(9), names, func(i int) float64 {
		name := rig.NewSessionID()
		// Both poll, so the hog starts at any moment of their rounds.
		delay := fmt.Sprintf("sleep %.3f; ", rand.Float64())
		switch i {
		case 0:
			guarded(delay + alone(name))
		case 1:
			guarded(delay + workers(name, "wait"))
		case 2:
			guarded(delay + workers(name, ""))
		case 3:
			// Available memory can lag so far behind that earlyoom misses the hog, which then counts with its cap.
			l.underEarlyoom(delay + "timeout 5 " + alone(name))
		}
		return float64(l.HogPeak(name)) * megabyte / mebibyte
	})
	return []fmt.Stringer{figure{title: "Peak of a runaway, with a limit of 300 MiB", unit: "MiB", series: peaks, target: target{atMost: 450}}}
}

func (l lab) underEarlyoom(command string) {
	meminfo, err := os.ReadFile("/proc/meminfo")
	rig.Check(l.t, err)
	var available int
	_, after, _ := strings.Cut(string(meminfo), "MemAvailable:")
	_, err = fmt.Sscan(after, &available)
	rig.Check(l.t, err)
	floor := fmt.Sprint(available - guardLimit/kibibyte)
	earlyoom := rig.Quote(rig.Tool(l.t, "earlyoom"), "-M", floor, "-s", "100", "-r", "0", "--prefer", "^perl$")
	result := l.Exec(rig.Program{Argv: []string{
		rig.Unshare(l.t), "--user", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc",
		rig.Tool(l.t, "sh"), "-c", earlyoom + " & " + command + "; exit 0",
	}})
	if !strings.Contains(result.Stderr, "sending SIGTERM when") {
		l.t.Fatalf("earlyoom did not start: %+v", result)
	}
}

// measureWatching takes the CPU time of the leash over 20 s, while a command of the stand-in stays below the limit.
// The command is a shell with four children. The two crowds are those of measureScale.
func measureWatching(t rig.T) []fmt.Stringer {
	var all []series
	for _, size := range crowds {
		cpu := series{name: size.String()}
		if !rig.Script(func(t rig.T) { cpu.samples = watchingCosts(t, size) }) {
			t.Fatalf("no figure for %v", size)
		}
		all = append(all, cpu)
	}
	return []fmt.Stringer{figure{title: "CPU of the leash while it watches a command, of one core", unit: "%", series: all, target: target{atMost: 0.5}}}
}

func watchingCosts(t rig.T, size crowd) (percents []float64) {
	l := newLab(t, rig.StandIn)
	l.gather(size)
	var leashes [idleSessions][]rig.Process
	for i := range leashes {
		host := l.open(leash, rig.Launch{Env: rig.Setting("max_command_memory", guardSetting)})
		name := rig.NewSessionID()
		host.Prompt(rig.Bash(strings.Join(slices.Repeat([]string{l.Linger(rig.Linger{Name: name})}, 4), " | ")))
		l.Child(name)
		leashes[i] = wrapperProcesses(t, leash, host.Process)
	}
	var before [idleSessions]time.Duration
	for i, own := range leashes {
		before[i] = cpuTime(t, own)
	}
	start := time.Now()
	time.Sleep(time.Duration(float64(20*time.Second) * *effort))
	for i, own := range leashes {
		percents = append(percents, 100*(cpuTime(t, own)-before[i]).Seconds()/time.Since(start).Seconds())
	}
	return percents
}
