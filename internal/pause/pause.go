// Package pause makes a goroutine wait for a time, and wakes one that waits on a channel.
package pause

import (
	"context"
	"time"
)

// For waits until d has passed, and returns nil. If ctx ends first, or has
// ended already, it returns ctx's error.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// Wake sends on a channel with a buffer of one, and never blocks. Calls that come before the receiver has
// woken count as one.
func Wake(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

// Repeat calls do, with a pause after each call, until ctx ends.
func Repeat(ctx context.Context, interval time.Duration, do func()) {
	for err := ctx.Err(); err == nil; err = For(ctx, interval) {
		do()
	}
}
