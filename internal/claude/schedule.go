package claude

import (
	"maps"
	"time"
)

const (
	// recurringLife is claude's seven days, and one more for the last run.
	recurringLife = 8 * 24 * time.Hour
	// lateness covers the jitter that claude adds to a due time.
	lateness = 2 * time.Minute
	wakeupID = "wake-up"
)

// schedules follows crons and wake-ups, which show only in the calls of three tools.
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
			s.apply(call, m.at("tool_use_result"), now)
		}
	}
}

// apply takes a result that it cannot read for a schedule of the longest life.
func (s *schedules) apply(call scheduleCall, result message, now time.Time) {
	id, due := wakeupID, result.Get("scheduledFor")
	switch call.tool {
	case "CronDelete":
		delete(s.due, call.target)
		return
	case "CronCreate":
		id, due = result.id("id"), result.Get("nextFireAt")
	}
	if _, replaces := s.due[id]; !replaces && len(s.due) >= maxOpen {
		id, due = "", result.Get("")
	}
	if !due.Exists() || result.Get("recurring").Bool() {
		s.due[id] = now.Round(0).Add(recurringLife)
	} else {
		s.due[id] = time.UnixMilli(due.Int())
	}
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
