.PHONY: bench

# BENCH=ready,wake takes only those measures. BENCH_EFFORT=0.2 takes a fifth of the rounds.
bench: deps
	@go run ./integration/bench $(if $(BENCH),-only $(BENCH)) $(if $(BENCH_EFFORT),-effort $(BENCH_EFFORT))
