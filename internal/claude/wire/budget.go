package wire

import (
	"strconv"

	"claude-leash/internal/claude/jsonl"
	"claude-leash/internal/claude/session"
	"claude-leash/lifecycle"
)

const budgetFlag = "--max-budget-usd"

// budget follows what a run has spent against --max-budget-usd. Each claude counts from zero, so a woken one gets what is left.
type budget struct {
	// earlier is what the run's earlier claudes have spent.
	earlier float64
	// The session's total cost goes on across a resume. start is where it stood when this claude began, and total where it stands.
	start, total float64
	startKnown   bool
}

func (b *budget) noteStart(usage jsonl.Message) {
	total := usage.Get("session.total_cost_usd")
	b.start, b.total, b.startKnown = total.Float(), total.Float(), total.Exists()
}

func (b *budget) noteUsage(usage jsonl.Message) {
	b.total = max(b.total, usage.Get("session.total_cost_usd").Float())
}

func (b *budget) noteResult(m jsonl.Message) {
	total := m.Get("total_cost_usd")
	if !total.Exists() {
		return
	}
	if total.Float() < b.total {
		// After /clear, claude counts from zero again.
		*b = budget{startKnown: true}
	}
	b.total = total.Float()
	if b.startKnown {
		return
	}
	if recent := m.Get("model_usage_since_last_result"); recent.IsObject() {
		b.start, b.startKnown = b.total, true
		for _, model := range recent.Map() {
			b.start -= model.Get("costUSD").Float()
		}
	}
}

func (b budget) spent() float64 {
	if !b.startKnown {
		return b.earlier
	}
	return b.earlier + b.total - b.start
}

// report lowers the cap to what is left.
func (b budget) report(cap string, state *session.State) {
	state.Replay.Spent = b.spent()
	limit, err := strconv.ParseFloat(cap, 64)
	switch left := limit - b.spent(); {
	case cap == "":
	case err != nil || state.Prompted && !b.startKnown:
		state.Block(lifecycle.Unreported.About("how much of " + budgetFlag + " is left"))
	case left <= 0:
		state.Block(lifecycle.BudgetSpent)
	case left < limit:
		state.SetFlag(budgetFlag, strconv.FormatFloat(left, 'f', -1, 64))
	}
}
