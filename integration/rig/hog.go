package rig

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A Hog is a process that takes memory at a steady rate up to a cap, and then stays for two minutes at most.
type Hog struct {
	Megabytes int    // the cap, below 1000
	Rate      int    // megabytes a second; 200 if zero
	Name      string // for [Sandbox.FullHog]
	Forks     int    // children that it starts once it is full, and that share its pages
	Daemon    bool   // first leaves its parent, its session and its streams; the command returns at once
}

// hogScript keeps to its rate by the clock, and appends each new size to its trail.
const hogScript = `
use POSIX (); use Time::HiRes qw(time sleep);
my ($cap, $rate, $forks, $daemon, $trail) = @ARGV;
if ($daemon) {
	exit if fork;
	POSIX::setsid();
	open $_, "+<", "/dev/null" for \*STDIN, \*STDOUT, \*STDERR;
}
open my $log, ">>", $trail or die $!;
my ($start, $step, @held) = (time, 5);
for (my $size = $step; $size <= $cap; $size += $step) {
	push @held, "";
	vec($held[-1], $step * 1e6 - 1, 8) = 1;
	syswrite $log, "$$ $size\n";
	my $ahead = $start + $size / $rate - time;
	sleep $ahead if $ahead > 0;
}
my $parent = $$;
fork or last for 1 .. $forks;
syswrite $log, "$$ full\n" if $$ == $parent;
sleep 120;
`

// Hog returns a shell command that starts the hog.
func (s *Sandbox) Hog(hog Hog) string {
	s.t.Helper()
	if hog.Megabytes >= 1000 {
		s.t.Fatalf("a hog of %d MB could starve the machine", hog.Megabytes)
	}
	s.WriteFile(s.Path("hog.pl"), hogScript, 0o600)
	daemon := "0"
	if hog.Daemon {
		daemon = "1"
	}
	return Quote(Tool(s.t, "perl"), s.Path("hog.pl"), strconv.Itoa(hog.Megabytes), strconv.Itoa(cmp.Or(hog.Rate, 200)), strconv.Itoa(hog.Forks), daemon, s.hogTrail(hog.Name))
}

func (s *Sandbox) hogTrail(name string) string { return s.Path("marks", "hog-"+name) }

// FullHog waits until the hog of that name has reached its cap.
func (s *Sandbox) FullHog(name string) Process {
	s.t.Helper()
	var words []string
	Eventually(s.t, "the hog "+name+" to be full", func() bool {
		words = strings.Fields(readOrEmpty(s.hogTrail(name)))
		return slices.Contains(words, "full")
	})
	pid, _ := strconv.Atoi(words[slices.Index(words, "full")-1])
	return s.Track(pid)
}

// HogPeak adds up the megabytes that the hogs of that name have reached.
func (s *Sandbox) HogPeak(name string) (megabytes int) {
	sizes := map[string]int{}
	for line := range strings.Lines(readOrEmpty(s.hogTrail(name))) {
		pid, word, _ := strings.Cut(strings.TrimSpace(line), " ")
		if size, err := strconv.Atoi(word); err == nil {
			megabytes, sizes[pid] = megabytes+size-sizes[pid], size
		}
	}
	return megabytes
}

// Records returns the whole lines of the leash's log for one event, oldest first.
func (s *Sandbox) Records(event string) []Message {
	return slices.DeleteFunc(splitMessages(readOrEmpty(s.LogPath())), func(record Message) bool { return record.Get("event").Str != event })
}
