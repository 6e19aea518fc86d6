package differential

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/lifecycle"
)

func TestWhatARestartWouldLoseIsKept(t *testing.T) { compareAll(t, losses) }

// losses are the scripts in which a plain restart of claude does harm.
var losses = map[string]script{
	"the Bash tool's folder": func(p *play) {
		p.file("build/kept", "")
		p.file("sub/build/removed", "")
		c := p.open()
		c.say(rig.Bash("cd sub"))
		p.staysAwake(lifecycle.ShellMoved)
		c.say(rig.Bash("rm -r build"), rig.Bash("cd "+rig.Quote(p.Project)))
		p.parksAgain()
		if p.config.full {
			// Its CwdChanged hook may have given claude paths to watch.
			p.staysAwake(lifecycle.AwaitsEvents.About("FileChanged hook"))
		}
		c.close()
	},
	"a used server": func(p *play) {
		p.servers["mine"] = p.stdioServer("mine")
		c := p.open()
		c.say(count("mine"))
		p.staysAwake(lifecycle.ServerUsed.About("mine"))
		c.say(count("mine"))
		c.close()
	},
	"a hook that starts a turn later": func(p *play) {
		once := rig.Quote(p.Path("once"))
		hook := p.recordingHook("later", "[ -e "+once+" ] && exit; : >"+once+"; "+
			p.Linger(rig.Linger{Name: "hook", Argv: []string{"slow-hook"}})+"; echo the check has failed >&2; exit 2")
		hook["asyncRewake"] = true
		p.addHook("Stop", "", hook)
		c := p.open()
		c.say("hello")
		running := p.Child("hook")
		p.staysAwake(lifecycle.WorkHook)
		c.pause()
		if running.Alive() {
			p.Release("hook")
			c.Result()
		}
		p.parksAgain()
		c.close()
	},
	"a SessionEnd hook": func(p *play) {
		p.addHook("SessionEnd", "", p.recordingHook("end", ""))
		p.staysAwake(lifecycle.SessionEndHook)
		c := p.open()
		c.say("one", "two", "three")
		c.close()
	},
	"a SessionStart hook": func(p *play) {
		// Two such hooks would speak in any order.
		p.unhooked = []string{"SessionStart"}
		// Claude leaves out a line that the model already has.
		p.addHook("SessionStart", "", p.recordingHook("start", "echo the model gets line $(wc -l <"+rig.Quote(p.journal(hookJournals, "start"))+")"))
		c := p.open()
		c.Ask("one")
		p.staysAwake(lifecycle.SessionStartHook)
		c.say("two", "three")
		c.close()
	},
	"a rule for the session": func(p *play) {
		const secret = "touch s3cret-token"
		c := p.open()
		c.grant(sessionRule("allow", "Bash", secret))
		p.staysAwake(lifecycle.SessionRules)
		c.say("another turn")
		shown := slices.ContainsFunc(p.Alive(), func(process rig.Process) bool {
			return strings.Contains(strings.Join(process.Args(), " "), secret)
		})
		p.observe(fmt.Sprint("other users can read the rule: ", shown))
		c.close()
	},
	"a deleted transcript": func(p *play) {
		c := p.open()
		session := c.Ask("ALPHA").SessionID()
		rig.Eventually(p.t, "the answer in the transcript", func() bool {
			return slices.ContainsFunc(p.Transcript(session), func(record rig.Message) bool { return record.Is("assistant") })
		})
		rig.Check(p.t, os.Remove(p.TranscriptPath(session)))
		c.Ask("BRAVO")
		p.staysAwake(lifecycle.TranscriptIncomplete)
		c.say("CHARLIE")
		turns := p.API.Turns()
		p.observe(fmt.Sprint("the model knows the first turn: ", strings.Contains(string(turns[len(turns)-1]), "ALPHA")))
		c.close()
	},
	"a server that starts slowly": func(p *play) {
		p.servers["slow"] = p.slowServer("slow", "sleep 6")
		c := p.open()
		c.Ask("hello")
		c.say(count("slow"))
		p.staysAwake(lifecycle.ServerUsed.About("slow"))
		c.close()
	},
}
