package rsbotrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/rssdk"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/world"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/report"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox"
)

// These are the parts that avatars need, as metrics name them.
const (
	databasePart = "database"
	sandboxPart  = "sandbox"
	worldPart    = "world"
)

// errStarting is each part's fault until it has first been checked.
var errStarting = map[string]error{
	databasePart: errors.New("the avatars' database is starting"),
	sandboxPart:  errors.New("the sandbox is being checked"),
	worldPart:    errors.New("the world is starting"),
}

// health tracks the fault, if any, of each part that avatars need. It shows them in the spoke's status, the log
// and the metrics.
type health struct {
	spoke   *spoke.Spoke
	metrics *report.Metrics
	logger  *slog.Logger
	portal  string

	mu     sync.Mutex
	faults map[string]error
	// summary is shown while there is no fault.
	summary string
}

func newHealth(s *spoke.Spoke, metrics *report.Metrics, logger *slog.Logger, portal string) *health {
	h := &health{spoke: s, metrics: metrics, logger: logger, portal: portal, faults: maps.Clone(errStarting)}
	h.describe("")
	return h
}

// of returns a part's fault, or nil if it is healthy.
func (h *health) of(part string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.faults[part]
}

// set records a part's fault, or nil for none. It logs only a change between healthy and faulty.
func (h *health) set(part string, fault error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	starting := errors.Is(h.faults[part], errStarting[part])
	switch was := h.faults[part]; {
	case fault != nil && (was == nil || starting):
		h.logger.Warn("avatars are held up", "part", part, "error", fault)
	case fault == nil && was != nil && !starting:
		h.logger.Info("avatars are no longer held up", "part", part)
	}
	h.faults[part] = fault
	h.show()
}

// describe sets the status text that is shown while nothing is at fault.
func (h *health) describe(summary string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.summary = summary
	h.show()
}

// show publishes the status and the metrics. The caller holds mu.
func (h *health) show() {
	for part, fault := range h.faults {
		h.metrics.Up(part, fault == nil)
	}
	state, detail := spoke.Ready, h.summary
	if fault := cmp.Or(h.faults[databasePart], h.faults[sandboxPart], h.faults[worldPart]); fault != nil {
		state, detail = spoke.Degraded, strings.TrimSuffix(fault.Error(), ".")
	}
	h.spoke.SetStatus(state, detail+". The portal is at "+h.portal)
}

const (
	probeEvery = 2 * time.Second
	// repairInterval is the wait between retries of a fault that only the operator can fix.
	repairInterval = 15 * time.Second
)

// runWorld supervises the world until ctx ends. If the settings name an external world, it probes
// that one instead.
func (r *runner) runWorld(ctx context.Context, checkout *rssdk.Checkout) {
	for {
		wait, err := probeEvery, error(nil)
		if r.setup.Supervises() {
			wait, err = repairInterval, r.superviseWorld(ctx, checkout)
		} else {
			err = world.Probe(ctx, r.setup.World)
		}
		if ctx.Err() == nil {
			r.health.set(worldPart, err)
		}
		if pause.For(ctx, wait) != nil {
			return
		}
	}
}

// superviseWorld runs rs-sdk's servers until ctx ends, or until they have a fault that a restart cannot cure.
func (r *runner) superviseWorld(ctx context.Context, checkout *rssdk.Checkout) error {
	bun, err := r.setup.Program("bun")
	if err != nil {
		return err
	}
	return world.New(world.Config{
		Checkout: checkout, Bun: bun, StateDir: r.setup.WorldState, Logger: r.env.Logger,
		OnChange: func(up bool, reason string) {
			if up {
				r.health.set(worldPart, nil)
			} else if ctx.Err() == nil {
				r.health.set(worldPart, fmt.Errorf("the world is down: %s", reason))
			}
		},
	}).Run(ctx)
}

// awaitSandbox keeps avatars from starting until a sandbox can be made.
func (r *runner) awaitSandbox(ctx context.Context) {
	if r.retryUntilHealthy(ctx, sandboxPart, repairInterval, r.checkSandbox) {
		r.health.set(sandboxPart, nil)
	}
}

func (r *runner) checkSandbox(ctx context.Context) error {
	programs, err := r.setup.Programs("bwrap", "bun", "rg")
	if err == nil {
		_, err = sandbox.Check(ctx, programs["bwrap"])
	}
	return err
}

// retryUntilHealthy repeats a step until it works, and shows each failure as the fault of a part.
// It reports false if ctx ended first. The waits grow, because a step can be costly: preparing the
// database with a restored dump that cannot be loaded first exports the whole database.
func (r *runner) retryUntilHealthy(ctx context.Context, part string, firstWait time.Duration, step func(context.Context) error) bool {
	policy := retry.Policy{First: firstWait, Longest: repairInterval, OnRetry: func(err error, _ time.Duration) { r.health.set(part, err) }}
	return policy.Do(ctx, func() error { return step(ctx) }) == nil
}
