package play

import (
	"context"
	"crypto/rand"
	"maps"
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
	// pending is each avatar's charges, oldest first. It stays short, because an avatar makes no request while it has
	// any.
	pending map[store.Claim][]charge
}

// charge is what one request used. The id is an idempotency key: the charge can be sent again until
// the database confirms it, and still counts once.
type charge struct {
	id   string
	used avatar.Usage
}

func (q *SpendQueue) add(claim store.Claim, used avatar.Usage) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.pending == nil {
		q.pending = map[store.Claim][]charge{}
	}
	q.pending[claim] = append(q.pending[claim], charge{rand.Text(), used})
}

// flushAvatar records one avatar's spend.
func (q *SpendQueue) flushAvatar(ctx context.Context, claim store.Claim) error {
	q.flushing.Lock()
	defer q.flushing.Unlock()
	q.mu.Lock()
	pending := q.pending[claim]
	q.mu.Unlock()
	for _, c := range pending {
		if err := claim.Charge(ctx, c.id, c.used); err != nil {
			return err
		}
		q.dropOldest(claim)
	}
	return nil
}

func (q *SpendQueue) dropOldest(claim store.Claim) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending[claim] = q.pending[claim][1:]
	if len(q.pending[claim]) == 0 {
		delete(q.pending, claim)
	}
}

// Flush records all spend that could not be recorded before.
func (q *SpendQueue) Flush(ctx context.Context) error {
	q.mu.Lock()
	holds := slices.Collect(maps.Keys(q.pending))
	q.mu.Unlock()
	for _, claim := range holds {
		if err := q.flushAvatar(ctx, claim); err != nil {
			return err
		}
	}
	return nil
}
