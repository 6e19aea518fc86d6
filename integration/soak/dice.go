//go:build linux

package main

import (
	"math"
	"math/rand/v2"
	"time"
)

// dice are the only source of chance in a plan.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0x1ea5))} }

func (d dice) percent(chance int) bool { return d.IntN(100) < chance }

// between makes each order of magnitude equally likely, for the windows of races are of every size.
func (d dice) between(shortest, longest time.Duration) time.Duration {
	return time.Duration(float64(shortest) * math.Pow(float64(longest)/float64(shortest), d.Float64())).Round(time.Microsecond)
}

// moment is a short delay.
func (d dice) moment() time.Duration { return d.between(100*time.Microsecond, 150*time.Millisecond) }

// oneOf picks evenly, so a choice that is listed twice is twice as likely.
func oneOf[V any](d dice, choices ...V) V { return choices[d.IntN(len(choices))] }
