package agent

import (
	"context"
	"time"

	"github.com/waygate/waygate/internal/pause"
)

const (
	usageInterval = time.Minute
	pruneInterval = time.Hour
)

// upkeep refreshes the gauge of tokens used, so that it is right after a restart or midnight, and
// removes expired histories. A step that fails is tried again a minute later.
func (a *Agent) upkeep(ctx context.Context) {
	var prunedAt time.Time
	pause.Repeat(ctx, usageInterval, func() {
		if usage, err := a.Store.Today(ctx); err == nil {
			a.Metrics.BudgetUsed.Set(float64(usage.Tokens))
		}
		now, err := a.Store.Now(ctx)
		if err == nil && now.Sub(prunedAt).Abs() >= pruneInterval && a.Store.Prune(ctx, now) == nil {
			prunedAt = now
		}
	})
}
