# Only Go is needed. The linter is built on first use, into bin/tools. `make dist` builds GoReleaser unless it is installed.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X github.com/waygate/waygate/internal/version.stamped=$(VERSION)
# These flags leave out a debugger's symbols, which shortens a build and keeps it under 1 GB of memory.
NO_DWARF := -gcflags=all=-dwarf=false
RUNFLAGS := $(NO_DWARF) -ldflags '-s -w $(LDFLAGS)'
PROGRAMS := ./services/waygate $(wildcard ./services/*/cmd/*)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST ?= dist
SEED ?= $(shell date +%s)
KILLS ?= 100
MINUTES ?= 20
FUZZTIME ?= 30s

LINT_VERSION := v2.15.0
LINT := bin/tools/$(LINT_VERSION)/golangci-lint
GORELEASER ?= $(or $(shell command -v goreleaser),go run github.com/goreleaser/goreleaser/v2@v2.17.0)

# targets writes platforms as a list in GoReleaser's spelling.
comma := ,
targets = $(subst /,_,$(addsuffix $(comma),$(1)))

.DEFAULT_GOAL := help
.PHONY: help run demo build dist test test-quick fuzz chaos soak bench lint docs dashboards clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' Makefile

run: ## Build waygate, and start it
	CGO_ENABLED=0 go build $(RUNFLAGS) -o bin/ ./services/waygate
	@exec bin/waygate up

demo: ## Run Waygate against simulated games
	CGO_ENABLED=0 go build $(RUNFLAGS) -o bin/tools/ ./cmd/demo
	@exec bin/tools/demo

build: ## Build every program into bin/
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/ $(PROGRAMS)

dist: ## Build archives and checksums into dist/; PLATFORMS=linux/arm64 builds fewer
	@echo '$(VERSION)' | grep -qE '^[A-Za-z0-9][A-Za-z0-9._+-]*$$' || { echo "VERSION cannot be part of a file's name: use one such as v1.2.0" >&2; exit 1; }
	@test -n '$(strip $(PLATFORMS))' || { echo 'PLATFORMS is empty: name at least one, such as linux/amd64' >&2; exit 1; }
	@test -z "$$(ls -A '$(DIST)' 2>/dev/null)" -o '$(DIST)' = dist -o -f '$(DIST)/artifacts.json' || { echo 'DIST is emptied first: name a new folder' >&2; exit 1; }
	sed -e 's|dist # DIST|"$(DIST)"|' \
		-e 's|\[.*\] # PLATFORMS|[$(call targets,$(PLATFORMS))]|' \
		-e 's|\[.*\] # LINUX PLATFORMS|[$(call targets,$(filter linux/%,$(PLATFORMS)))]|' .goreleaser.yaml \
		| VERSION='$(VERSION)' PLATFORMS='$(PLATFORMS)' $(GORELEASER) release --snapshot --clean --timeout 60m --config -

test: ## Run every test; TESTFLAGS=-race adds the race detector
	go test -count=1 -timeout 60m $(TESTFLAGS) work

# Half of this target's time is linking, so it shares the lean packages of `make run`, and collects garbage less
# often. Many tests wait for a timer, so more packages run at once than there are cores, and the services
# that wait longest start first. Only the race detector needs cgo, and `make lint` runs go vet.
test-quick: ## Run the tests that need no built program, browser or database
	CGO_ENABLED=$(if $(findstring -race,$(TESTFLAGS) $(GOFLAGS)),1,0) GOGC=400 go test $(NO_DWARF) -vet=off -short -p 8 $(TESTFLAGS) \
		./pkg/... ./internal/... ./services/rsbot-runner/... ./services/waygate/... ./services/osrs-state/... ./services/mcp-front/... ./...

# By default Go shrinks each new input for a minute, which leaves no time to fuzz.
fuzz: ## Fuzz every parser, each for FUZZTIME=30s
	@grep -rE --include='*_test.go' --exclude-dir=node_modules -o '^func Fuzz[A-Za-z0-9_]*' . | sort | { \
		status=0; \
		while IFS=': ' read -r file _ target; do \
			echo "$$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $(TESTFLAGS) "$${file%/*}" || status=1; \
		done; \
		exit $$status; }

chaos: ## Break a running Waygate in every way, for about 25 minutes; SEED=7 repeats a run
	CHAOS_FULL=1 CHAOS_SEED=$(SEED) CHAOS_KILLS=$(KILLS) go test -count=1 -v -timeout 90m -run '^TestFull' ./e2e/chaos
	CHAOS_FULL=1 CHAOS_SEED=$(SEED) go test -count=1 -timeout 90m -run '^TestEveryKindOfFile' ./e2e

soak: ## Warm up for 3 minutes, and check for 20 that memory, goroutines and open files stay flat
	CHAOS_SOAK_MINUTES=$(MINUTES) go test -count=1 -v -timeout 0 -run '^TestSoak' ./e2e/chaos

bench: ## Measure the programs against docs/reference/performance.md; takes about nine minutes, on Linux
	cd e2e && CGO_ENABLED=0 go test -run '^$$' -bench Targets -benchtime 1x -timeout 20m .
	cd e2e && CGO_ENABLED=0 go test -run '^$$' -bench Runner -benchtime 1x ./avatars
	@echo "The games have benchmarks of their own: go test -run - -bench . ./services/..."

lint: $(LINT) ## Run go vet and golangci-lint, on tests too
	go vet work
	$(LINT) run ./... ./deploy/... ./e2e/...

docs: ## Generate docs/reference/tools.md from the tool contracts
	go test ./proto -run TestToolReference -update

dashboards: ## Generate the Grafana dashboards in deploy/grafana
	go generate ./deploy/...

clean: ## Remove what was built
	rm -rf bin dist

$(LINT):
	GOBIN=$(abspath $(dir $@)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
