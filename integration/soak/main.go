//go:build linux

// Command soak runs the built leash through seeded random scenarios, and checks its
// promises from outside. A seed fixes the scenario; the machine decides the races in it.
//
// plan.go draws a scenario, play.go or terminal.go acts it out, and checks.go has the checks with their exceptions.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"claude-leash/integration/rig"
)

const (
	progressEvery = 500
	// fullReports is how many failures are told with their whole story.
	fullReports = 20
)

func main() {
	performIfAsked()
	count := flag.Int("count", 1000, "the number of scenarios")
	seed := flag.Uint64("seed", rand.Uint64N(1e9), "the seed of the first scenario; the others count up from it")
	repeat := flag.Int("repeat", 1, "how often to play each scenario, to catch a race again")
	parallel := flag.Int("parallel", defaultParallel(), "how many scenarios run at once")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	passed := rig.Script(func(t rig.T) {
		b := newBatch(t, *seed, *count)
		b.repeat, b.parallel = *repeat, *parallel
		fmt.Printf("%d scenarios from seed %d, %d at once\n", *count*b.repeat, *seed, b.parallel)
		soak(ctx, t, b)
	})
	rig.RemoveBuilds()
	if !passed {
		os.Exit(1)
	}
}

func soak(ctx context.Context, t rig.T, b batch) {
	began, played, failed, tally := time.Now(), 0, 0, map[string]int{}
	for outcome := range b.outcomes(ctx) {
		played++
		for _, what := range outcome.Happened {
			tally[what]++
		}
		if len(outcome.Violations) > 0 {
			if failed++; failed > fullReports {
				outcome.Story = ""
			}
			fmt.Println(outcome)
		}
		if played%progressEvery == 0 {
			fmt.Printf("%d played, %d failed, %v\n", played, failed, time.Since(began).Round(time.Second))
		}
	}
	fmt.Println("\nScenarios in which this happened:")
	for _, what := range slices.Sorted(maps.Keys(tally)) {
		fmt.Printf("%7d  %s\n", tally[what], what)
	}
	fmt.Printf("\n%d scenarios in %v, %d with a violation\n", played, time.Since(began).Round(time.Second), failed)
	if failed > 0 || ctx.Err() != nil {
		t.Errorf("soak: not passed")
	}
}
