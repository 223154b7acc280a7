package play

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/waygate/waygate/internal/lists"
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

// waiting returns a copy of the pending charges.
func (q *SpendQueue) waiting() []charge {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.pending)
}

// flushAvatar records one avatar's charges in order, and stops at the first that fails.
func (q *SpendQueue) flushAvatar(ctx context.Context, claim store.Claim) error {
	q.flushing.Lock()
	defer q.flushing.Unlock()
	for _, c := range q.waiting() {
		if c.claim != claim {
			continue
		}
		if err := claim.Charge(ctx, c.id, c.used); err != nil {
			return err
		}
		q.mu.Lock()
		q.pending = slices.DeleteFunc(q.pending, func(other charge) bool { return other.id == c.id })
		q.mu.Unlock()
	}
	return nil
}

// Flush records all spend that could not be recorded before. One avatar's failure does not hold up the others.
func (q *SpendQueue) Flush(ctx context.Context) (err error) {
	var claims []store.Claim
	for _, c := range q.waiting() {
		claims = lists.AppendOnce(claims, c.claim)
	}
	for _, claim := range claims {
		err = cmp.Or(err, q.flushAvatar(ctx, claim))
	}
	return err
}
