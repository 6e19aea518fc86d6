VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
GO_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X claude-leash/internal/verbs.version=$(VERSION)"

REAL = integration/real
LINT_TAGS = dist,broken

.PHONY: build deps lint test demo

build:
	$(GO_BUILD) -o bin/claude-leash .

# The real claude and Agent SDK, for the tests.
deps: $(REAL)/node_modules/.package-lock.json

$(REAL)/node_modules/.package-lock.json: $(REAL)/package-lock.json
	@command -v npm >/dev/null || { echo "the tests need node and npm: install them and put them on PATH" >&2; exit 1; }
	cd $(REAL) && npm ci --ignore-scripts --no-audit --no-fund

lint:
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "run gofmt on: $$unformatted" >&2; exit 1; }
	go vet -tags $(LINT_TAGS) ./...
	go tool staticcheck -tags $(LINT_TAGS) ./...

# -count=1: go cannot see that the integration tests depend on the binary that they build.
# -p 1: the packages that start real claudes each expect the cores to themselves.
test: deps
	go test -count=1 -p 1 -timeout 20m $(if $(filter 1,$(LEASH_TEST_RACE)),-race) ./...

demo:
	@go run ./integration/demo

include measure.mk platforms.mk packaging/packaging.mk
