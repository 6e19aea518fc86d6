package claude

import (
	"maps"
	"time"
)

const (
	day = 24 * time.Hour
	// defaultLife is the age at which a recurring cron ends, in a claude that does not state one.
	defaultLife = 7 * day
	// endlessLife stands for a cron that never ends.
	endlessLife = 100 * 365 * day
	// lateness covers the jitter that claude adds to a due time.
	lateness = 2 * time.Minute
	wakeupID = "wake-up"
)

// schedules follows crons and wake-ups, which show only in the calls of three tools: on the wire and in the transcript.
type schedules struct {
	calls map[string]scheduleCall
	// due is when each one fires for the last time, by the wall clock.
	due map[string]time.Time
}

type scheduleCall struct{ tool, target string }

func (s *schedules) noteCall(block message) {
	tool := block.Get("name").Str
	if tool != "CronCreate" && tool != "CronDelete" && tool != "ScheduleWakeup" {
		return
	}
	if s.calls == nil {
		s.calls, s.due = map[string]scheduleCall{}, map[string]time.Time{}
	}
	if len(s.calls) < maxOpen {
		s.calls[block.id("id")] = scheduleCall{block.text("name"), block.id("input.id")}
	}
}

func (s *schedules) noteResults(m message, now time.Time) {
	if len(s.calls) == 0 {
		return
	}
	for _, block := range m.items("message.content") {
		callID := block.id("tool_use_id")
		call, known := s.calls[callID]
		delete(s.calls, callID)
		if known && !block.Get("is_error").Bool() {
			s.apply(call, toolResult(m), now)
		}
	}
}

// toolResult has one name on the wire and another in the transcript.
func toolResult(m message) message {
	if result := m.at("tool_use_result"); result.Exists() {
		return result
	}
	return m.at("toolUseResult")
}

func (s *schedules) apply(call scheduleCall, result message, now time.Time) {
	switch {
	case call.tool == "CronCreate":
		s.add(result.id("id"), lastRun(result, "nextFireAt", now))
	case call.tool == "CronDelete":
		delete(s.due, call.target)
	case result.Get("scheduledFor").Raw == "0":
		delete(s.due, wakeupID)
	default:
		s.add(wakeupID, lastRun(result, "scheduledFor", now))
	}
}

// add keeps the later time where two schedules share an entry: wake-ups, which have no ID, and all beyond maxOpen.
func (s *schedules) add(id string, due time.Time) {
	if _, known := s.due[id]; !known && len(s.due) >= maxOpen {
		id = ""
	}
	if due.After(s.due[id]) {
		s.due[id] = due
	}
}

// lastRun takes a result that it cannot read for a recurring cron.
func lastRun(result message, nextRunField string, created time.Time) time.Time {
	next := time.UnixMilli(result.Get(nextRunField).Int())
	if result.Get(nextRunField).Exists() && !result.Get("recurring").Bool() {
		return next
	}
	life := defaultLife
	if stated := result.Get("maxAgeMs"); stated.Exists() {
		if life = endlessLife; stated.Int() > 0 && stated.Int() < endlessLife.Milliseconds() {
			life = time.Duration(stated.Int()) * time.Millisecond
		}
	}
	// A cron runs once more after it has reached its age.
	if last := created.Round(0).Add(life + day); last.After(next) {
		return last
	}
	return next
}

// fired forgets what was due when a turn began, now that the turn is over.
func (s *schedules) fired(turnBegan time.Time) {
	maps.DeleteFunc(s.due, func(_ string, due time.Time) bool { return !due.After(turnBegan) })
}

func (s *schedules) pending(now time.Time) bool {
	for _, due := range s.due {
		if now.Before(due.Add(lateness)) {
			return true
		}
	}
	return false
}
