package hosts

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// The probes are sh and perl, because a Go program changes what it inherits before it can look.
const (
	showSignals = `use POSIX; sigprocmask(SIG_BLOCK, POSIX::SigSet->new, $mask = POSIX::SigSet->new);
		print join(" ", "ignored", grep { $SIG{$_} eq "IGNORE" && $_ ne "FPE" } sort keys %SIG), "\n";
		print join(" ", "blocked", grep { $mask->ismember($_) } 1..31), "\n"`
	showDescriptors = `for $fd (0..99) { open($f, "<&=", $fd) or next; push @open, $f; printf "%d %o\n", $fd, (stat $f)[2] >> 12; undef $f }`
	showFlags       = `use Fcntl; print join(" ", map { fcntl($_, F_GETFL, 0) } STDIN, STDOUT, STDERR), "\n"`
	dieOfSignal     = `use POSIX; sigaction($ARGV[0], POSIX::SigAction->new("DEFAULT")); kill $ARGV[0], $$; sleep 60`
)

func perl(program string) string { return rig.Quote("perl", "-e", program) }

// probe runs a script in which $wrap is nothing, or the leash.
func probe(t *testing.T, box *rig.Sandbox, wrap, commands string) rig.Result {
	t.Helper()
	rig.Tool(t, "perl")
	return box.Exec(rig.Program{Argv: []string{rig.Tool(t, "bash"), "-c", commands}, Env: rig.Env{"wrap": wrap}, Pipes: true})
}

func probeBoth(t *testing.T, box *rig.Sandbox, commands string) (bare, leashed rig.Result) {
	t.Helper()
	return probe(t, box, "", commands), probe(t, box, box.Leash+" --", commands)
}

func writeBinary(box *rig.Sandbox, path string) string {
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	box.WriteFile(path, string(data), 0o644)
	return string(data)
}

func TestTransparency(t *testing.T) {
	t.Parallel()
	probes := map[string]string{
		"arguments":            `$wrap printf '<%s>' '' 'two words' $'\xff\xfe' $'line\nbreak' -- --help '*'`,
		"many arguments":       `$wrap printf '%s\n' $(seq 20000) | cksum`,
		"program name":         `$wrap sh -c 'echo $0'`,
		"environment":          `EMPTY= ODD=$'\xff=\n' $wrap ` + perl(`delete @ENV{qw(_ wrap CLAUDE_LEASH_RUN CLAUDE_LEASH_TRIED)}; print map { "$_=$ENV{$_}\n" } sort keys %ENV`),
		"binary through pipes": `cat ../binary | $wrap cat | cmp - ../binary && echo same`,
		"files as streams":     `echo old >out; $wrap sh -c 'cat; echo err >&2' <../binary >>out 2>err; cksum out err`,
		"null streams":         `$wrap sh -c 'cat; echo out; echo err >&2; exit 3' </dev/null >/dev/null 2>&1; echo $?`,
		"order of two streams": `$wrap sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1`,
		"unread pipe":          `printf '1\n2\n3\n' | { $wrap sh -c 'read line'; cat; }`,
		"unread file":          `printf '1\n2\n3\n' >in; { $wrap sh -c 'read line'; cat; } <in`,
		"closed streams":       `$wrap sh -c 'echo ran >&3; exit 4' 3>&1 <&- >&- 2>&-; echo $?`,
		"reader leaves":        `$wrap yes | head -n 1; echo ${PIPESTATUS[*]}`,
		"reader has enough":    `rm -f left; $wrap sh -c 'echo 1; until [ -e left ]; do :; done; ls / >/dev/null' | { read line; exec <&-; : >left; }; echo ${PIPESTATUS[*]}`,
		"descriptors":          `$wrap ` + perl(showDescriptors) + ` 3<../binary 4>/dev/null 9< <(:) 77>&1`,
		"the very streams":     `$wrap ` + perl(`print map { open $f, "<&", $_; open $g, "<&", $_ + 5; (stat $f)[1] == (stat $g)[1] ? "same " : "copy " } 0..2`) + ` 5<&0 6>&1 7>&2`,
		"no extra descriptor":  `$wrap ` + perl(showDescriptors),
		"descriptor 3":         `$wrap sh -c 'cat <&3' 3<<<three`,
		"blocking streams":     `$wrap ` + perl(showFlags) + `; ` + perl(showFlags),
		"non-blocking streams": perl(`use Fcntl; fcntl($_, F_SETFL, O_NONBLOCK) for STDIN, STDOUT`) + `; $wrap ` + perl(showFlags) + `; ` + perl(showFlags),
		"default signals":      `$wrap ` + perl(showSignals),
		"ignored signals":      `trap '' HUP INT TSTP TTIN TTOU CONT; $wrap ` + perl(showSignals),
		"blocked signals":      perl(`use POSIX; sigprocmask(SIG_BLOCK, POSIX::SigSet->new(SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM, SIGTSTP, SIGTTOU)); exec @ARGV`) + ` $wrap ` + perl(showSignals),
		"umask":                `umask 027; $wrap sh -c umask`,
		"limits":               `ulimit -Sn 200; ulimit -Sc 0; ulimit -Ss 4096; ulimit -St 1000; $wrap bash -c 'ulimit -Sa; ulimit -Ha'`,
		"priority":             `nice -n 5 $wrap ` + perl(`print getpriority(0, 0)`),
		"working directory":    `mkdir -p 'real one'; ln -sfn 'real one' link; cd link; $wrap sh -c 'pwd; pwd -P'`,
		"deleted directory":    `mkdir gone; cd gone; rmdir ../gone; $wrap ` + perl(`print +(stat ".")[3], "\n"`),
	}
	for name, commands := range probes {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			writeBinary(box, box.Path("binary"))
			bare, leashed := probeBoth(t, box, commands)
			if bare.Stdout == "" || bare.Stderr != "" || len(box.Log("start")) == 0 {
				t.Fatalf("the probe shows nothing: %+v", bare)
			}
			if leashed != bare {
				t.Errorf("without the leash: %+v\nwith it: %+v", bare, leashed)
			}
		})
	}
}

func TestTransparencyOfEveryExitStatus(t *testing.T) {
	rig.SkipIfQuick(t, "takes many rounds")
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	// The race detector would make so many starts slow.
	box.Leash = rig.StaticLeash(t)
	for code := range 256 {
		if bare, leashed := probeBoth(t, box, fmt.Sprintf("exec $wrap sh -c 'exit %d'", code)); leashed != bare || bare.Exit.Code != code {
			t.Errorf("status %d: without the leash %+v, with it %+v", code, bare, leashed)
		}
	}
}

func TestTransparencyOfDeathByEachSignal(t *testing.T) {
	t.Parallel()
	rig.SkipIfQuick(t, "it starts a run for each signal")
	box := rig.New(t, rig.StandIn)
	harmless := []syscall.Signal{syscall.SIGCHLD, syscall.SIGCONT, syscall.SIGURG, syscall.SIGWINCH, syscall.SIGSTOP, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU}
	for _, sig := range slices.DeleteFunc(everySignal(), func(sig syscall.Signal) bool { return slices.Contains(harmless, sig) }) {
		bare, leashed := probeBoth(t, box, fmt.Sprintf("ulimit -c 0; exec $wrap %s %d", perl(dieOfSignal), sig))
		if leashed != bare || bare.Exit.Signal != sig {
			t.Errorf("signal %d: without the leash %+v, with it %+v", sig, bare, leashed)
		}
	}
}

// The docs list these differences. When one goes away, so should its line there.
func TestTransparencyEndsWhereTheDocsSay(t *testing.T) {
	t.Parallel()
	for name, difference := range map[string]struct{ commands, want string }{
		"added variables": {`$wrap ` + perl(`print join " ", grep /^CLAUDE_LEASH_(?!WITHOUT)/, sort keys %ENV`), "CLAUDE_LEASH_RUN CLAUDE_LEASH_TRIED"},
		"closed stream":   {`$wrap sh -c 'if [ /dev/fd/0 -ef /dev/null ]; then echo null; fi' <&-`, "null"},
		"ignored signals": {`trap '' QUIT PIPE TERM USR1; $wrap ` + perl(showSignals), "ignored\nblocked"},
		"blocked signals": {perl(`use POSIX; sigprocmask(SIG_BLOCK, POSIX::SigSet->new(SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGCHLD)); exec @ARGV`) + ` $wrap ` + perl(showSignals), "ignored\nblocked"},
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			bare, leashed := probeBoth(t, box, difference.commands)
			if leashed == bare || strings.TrimSpace(leashed.Stdout) != difference.want {
				t.Errorf("without the leash %+v, with it %+v, want %q", bare, leashed, difference.want)
			}
		})
	}
}

func everySignal() []syscall.Signal {
	var signals []syscall.Signal
	for sig := syscall.Signal(1); sig < 32; sig++ {
		// macOS discards SIGIO and SIGINFO.
		if runtime.GOOS == "linux" || sig != 23 && sig != 29 {
			signals = append(signals, sig)
		}
	}
	if runtime.GOOS == "linux" {
		const firstRealTime, lastRealTime = 35, 64
		signals = append(signals, firstRealTime, lastRealTime)
	}
	return signals
}
