package portal

import (
	"context"
	"sync"

	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// sweepEvery is the number of rounds between full sweeps, which revoke the tokens of every
// suspended or barred owner again.
const sweepEvery = 5

// runChores does the portal's background work until ctx ends. Each chore has its own goroutine, so that a slow
// Discord or hub holds up no other.
func (p *Portal) runChores(ctx context.Context) {
	repeat := func(what string, chore func(context.Context) error) {
		store.RepeatChore(ctx, p.logger, p.recheck, what, chore)
	}
	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(func() { repeat("check owners against Discord's allow-list", p.enforceAllowList) })
	chores.Go(func() { repeat("put operators' actions in the audit log", p.fleet.ForwardAudit) })
	round := 0
	repeat("revoke the tokens of owners who are shut out", func(ctx context.Context) error {
		round++
		return p.fleet.RevokeShutOut(ctx, round%sweepEvery == 1)
	})
}
