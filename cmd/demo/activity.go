package main

import (
	"context"
	"time"

	"github.com/waygate/waygate/internal/pause"
)

// keepBusy advances each game by one step at a time, until ctx ends. The first steps come quickly, so that
// a newcomer sees something happen.
func keepBusy(ctx context.Context, games ...func(step int)) {
	const quickSteps, quick, leisurely = 8, 2 * time.Second, 20 * time.Second
	for step := 0; ; step++ {
		for _, advance := range games {
			advance(step)
		}
		interval := leisurely
		if step < quickSteps {
			interval = quick
		}
		if pause.For(ctx, interval) != nil {
			return
		}
	}
}
