package store

import (
	"context"
	"log/slog"
	"time"

	"github.com/waygate/waygate/internal/pause"
)

// RepeatChore runs a piece of background work now, and again after each interval, until ctx ends. It logs the same
// failure at most once an hour, and never that the database is unreachable, which the runner's status shows.
func RepeatChore(ctx context.Context, logger *slog.Logger, interval time.Duration, what string, chore func(context.Context) error) {
	var lastFailure string
	var logged time.Time
	pause.Repeat(ctx, interval, func() {
		err := chore(ctx)
		if err != nil && !Unreachable(err) && ctx.Err() == nil && (err.Error() != lastFailure || time.Since(logged) > time.Hour) {
			logger.Warn("could not yet "+what, "error", err)
			lastFailure, logged = err.Error(), time.Now()
		}
	})
}
