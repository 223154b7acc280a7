package play

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// SpendQueue holds the cost of model requests until the database has it, which may be after the avatar has ended.
// The zero value is ready, and safe for concurrent use.
type SpendQueue struct {
	// flushing makes a check of the budget wait for a charge that is being written.
	flushing sync.Mutex

	mu sync.Mutex
	// pending is the charges, oldest first. It stays short, because an avatar makes no request while it has any.
	pending []charge
}

// charge is what one request used. The id is an idempotency key: the charge can be sent again until
// the database confirms it, and still counts once.
type charge struct {
	claim store.Claim
	id    string
	used  avatar.Usage
}

func (q *SpendQueue) add(claim store.Claim, used avatar.Usage) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = append(q.pending, charge{claim, rand.Text(), used})
}

// flushAvatar records one avatar's spend.
func (q *SpendQueue) flushAvatar(ctx context.Context, claim store.Claim) error {
	return q.flush(ctx, func(c charge) bool { return c.claim == claim })
}

// Flush records all spend that could not be recorded before.
func (q *SpendQueue) Flush(ctx context.Context) error {
	return q.flush(ctx, func(charge) bool { return true })
}

// flush records the chosen charges in order, and stops at the first that fails.
func (q *SpendQueue) flush(ctx context.Context, chosen func(charge) bool) error {
	q.flushing.Lock()
	defer q.flushing.Unlock()
	q.mu.Lock()
	pending := slices.Clone(q.pending)
	q.mu.Unlock()
	for _, c := range pending {
		if !chosen(c) {
			continue
		}
		if err := c.claim.Charge(ctx, c.id, c.used); err != nil {
			return err
		}
		q.mu.Lock()
		q.pending = slices.DeleteFunc(q.pending, func(other charge) bool { return other.id == c.id })
		q.mu.Unlock()
	}
	return nil
}
