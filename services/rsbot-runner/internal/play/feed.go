package play

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	maxUnwritten     = 500
	maxEntryBytes    = 8 << 10
	entriesPerSecond = 5
	// batchDelay is how long entries collect between writes.
	batchDelay = 250 * time.Millisecond
)

// feedStore is the part of a store.Claim that a feedWriter uses.
type feedStore interface {
	Append(context.Context, []avatar.Entry) error
	SetStatus(context.Context, avatar.Status) error
}

// feedWriter buffers an avatar's feed and status, and writes them in the background, so that nothing in the game
// waits for the database.
type feedWriter struct {
	feedStore feedStore
	// written is called after each write.
	written func(newStatus bool)
	dirty   chan struct{}
	flood   *rate.Limiter

	mu             sync.Mutex
	entries        []avatar.Entry
	dropped        int
	status, stored avatar.Status
}

func newFeedWriter(r feedStore, written func(newStatus bool)) *feedWriter {
	return &feedWriter{feedStore: r, written: written, dirty: make(chan struct{}, 1), flood: rate.NewLimiter(entriesPerSecond, 200)}
}

// add queues an entry. When entries come too fast it drops them, and later says how many.
func (w *feedWriter) add(entry avatar.Entry) {
	entry.At, entry.Text = time.Now(), plaintext.Clip(entry.Text, maxEntryBytes)
	w.mu.Lock()
	defer w.mu.Unlock()
	defer pause.Wake(w.dirty)
	// Waygate's own entries are exempt from the rate limit, so that a flood from the sandbox or
	// from chat cannot hide them.
	ours := entry.Kind == avatar.Notice || entry.Kind == avatar.TurnStarted || entry.Kind == avatar.GoalChange
	if len(w.entries) >= maxUnwritten || (!ours && !w.flood.Allow()) {
		w.dropped++
		return
	}
	if w.dropped > 0 {
		w.entries = append(w.entries, avatar.Entry{At: entry.At, Kind: avatar.Notice, Text: fmt.Sprintf("%d entries came too fast to keep.", w.dropped)})
		w.dropped = 0
	}
	w.entries = append(w.entries, entry)
}

// setStatus queues a status, and reports whether it differs from the last.
func (w *feedWriter) setStatus(status avatar.Status) (changed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	changed, w.status = status != w.status, status
	pause.Wake(w.dirty)
	return changed
}

// run writes what is queued, in batches, until ctx ends.
func (w *feedWriter) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.dirty:
		}
		// The write ignores the end of ctx, because a cancelled write would have to be sent again.
		write, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
		if w.flush(write) != nil {
			pause.Wake(w.dirty)
		}
		cancel()
		_ = pause.For(ctx, batchDelay)
	}
}

// flush writes what is queued. It must not run twice at once.
func (w *feedWriter) flush(ctx context.Context) error {
	w.mu.Lock()
	entries, status := w.entries, w.status
	w.mu.Unlock()
	if len(entries) > 0 {
		if err := w.feedStore.Append(ctx, entries); err != nil {
			return err
		}
		w.mu.Lock()
		w.entries = append([]avatar.Entry(nil), w.entries[len(entries):]...)
		w.mu.Unlock()
		w.written(false)
	}
	if status != w.stored {
		if err := w.feedStore.SetStatus(ctx, status); err != nil {
			return err
		}
		w.stored = status
		w.written(true)
	}
	return nil
}
