package portal

import (
	"context"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// sweepEvery is the number of rounds between full sweeps, which revoke the tokens of every
// suspended or barred owner again.
const sweepEvery = 5

// runChores does the portal's background work until ctx ends. Each chore has its own goroutine, so that a slow
// Discord or hub holds up no other.
func (p *Portal) runChores(ctx context.Context) {
	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(func() { p.repeat(ctx, "check owners against Discord's allow-list", p.enforceAllowList) })
	chores.Go(func() { p.repeat(ctx, "put operators' actions in the audit log", p.fleet.ForwardAudit) })
	round := 0
	p.repeat(ctx, "revoke the tokens of owners who are shut out", func(ctx context.Context) error {
		round++
		return p.fleet.RevokeShutOut(ctx, round%sweepEvery == 1)
	})
}

// repeat runs a chore at each recheck until ctx ends. It logs the same failure at most once an hour.
func (p *Portal) repeat(ctx context.Context, what string, chore func(context.Context) error) {
	var lastFailure string
	var logged time.Time
	for more := true; more; more = pause.For(ctx, p.recheck) == nil {
		err := chore(ctx)
		if err != nil && !store.Unreachable(err) && ctx.Err() == nil && (err.Error() != lastFailure || time.Since(logged) > time.Hour) {
			p.logger.Warn("could not yet "+what, "error", err)
			lastFailure, logged = err.Error(), time.Now()
		}
	}
}
