package child

import (
	"time"

	"claude-leash/internal/claude"
	"claude-leash/lifecycle"
)

// scheduledWork is the work that only the transcript shows. It can block.
// A deep probe follows all activity, so any other has to read only to see a schedule end.
func scheduledWork(transcript *claude.Transcript, session claude.SessionID, deep bool) lifecycle.Work {
	if !deep && !transcript.Summary(time.Now()).Scheduled {
		return 0
	}
	complete := transcript.Update(session)
	return lifecycle.WorkSchedule.When(transcript.Summary(time.Now()).Scheduled) | lifecycle.WorkUnseen.When(!complete)
}
