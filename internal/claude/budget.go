package claude

import "strconv"

const budgetFlag = "--max-budget-usd"

// budget follows what a run has spent against --max-budget-usd. Each claude counts from zero, so a woken one gets what is left.
type budget struct {
	// earlier is what the run's earlier claudes have spent.
	earlier float64
	// The session's total cost goes on across a resume. start is where it stood when this claude began, and total where it stands.
	start, total float64
	startKnown   bool
}

func (b *budget) noteStart(usage message) {
	total := usage.Get("session.total_cost_usd")
	b.start, b.total, b.startKnown = total.Float(), total.Float(), total.Exists()
}

func (b *budget) noteUsage(usage message) {
	b.total = max(b.total, usage.Get("session.total_cost_usd").Float())
}

func (b *budget) noteResult(m message) {
	total := m.Get("total_cost_usd")
	if !total.Exists() {
		return
	}
	if total.Float() < b.total {
		// After /clear, claude counts from zero again.
		*b = budget{startKnown: true}
	}
	if b.total = total.Float(); b.startKnown {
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

// apply lowers the cap to what is left. prompted is whether this run has had a turn.
func (b budget) apply(o options, prompted bool) (lowered options, obstacle string) {
	limit, err := strconv.ParseFloat(o.value(budgetFlag), 64)
	switch left := limit - b.spent(); {
	case !o.has(budgetFlag):
		return o, ""
	case err != nil || prompted && !b.startKnown:
		return nil, "claude does not say how much of " + budgetFlag + " is left"
	case left <= 0:
		return nil, "it has spent all of " + budgetFlag + ", and a new claude would spend more"
	case left < limit:
		return o.without(budgetFlag).with(budgetFlag, strconv.FormatFloat(left, 'f', -1, 64)), ""
	}
	return o, ""
}
