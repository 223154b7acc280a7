package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
)

// index lists the histories, so that counting and pruning read only what has
// been written since the last time.
type index struct {
	sync.Mutex
	// entries has the least recently written first. A damaged history counts as an empty one.
	entries []hubstore.Change[historyOutline]
	// read is the last revision that was read, and created is when its bucket was made. A new
	// bucket resets the index.
	read    uint64
	created time.Time
}

// historyOutline is a stored history without the contents of its exchanges, which take memory.
type historyOutline struct {
	Exchanges [][]struct{} `json:"exchanges"`
}

// Prune removes the histories that have been idle too long at the given time,
// and the least recently used of those over the cap.
func (s *Store) Prune(ctx context.Context, now time.Time) error {
	s.index.Lock()
	defer s.index.Unlock()
	if err := s.refreshIndex(ctx); err != nil {
		return err
	}
	entries := s.index.entries
	stale := max(len(entries)-maxHistories, 0)
	for stale < len(entries) && now.Sub(entries[stale].Revision.Time) >= historyLife {
		stale++
	}
	err := records[historyOutline](s, historyPrefix).Purge(ctx, entries[:stale])
	if err == nil {
		s.index.entries = entries[stale:]
	}
	return err
}

// HistorySize counts the players that have a history, and their exchanges.
func (s *Store) HistorySize(ctx context.Context) (players, exchanges int, err error) {
	s.index.Lock()
	defer s.index.Unlock()
	err = s.refreshIndex(ctx)
	for _, entry := range s.index.entries {
		players += min(len(entry.Value.Exchanges), 1)
		exchanges += len(entry.Value.Exchanges)
	}
	return players, exchanges, err
}

func (s *Store) refreshIndex(ctx context.Context) error {
	stream, err := s.stream(ctx)
	if err != nil {
		return err
	}
	x := &s.index
	if created := stream.CachedInfo().Created; !created.Equal(x.created) {
		x.entries, x.read, x.created = nil, 0, created
	}
	changes, err := records[historyOutline](s, historyPrefix).Changes(ctx, x.read)
	for _, change := range changes {
		x.entries = slices.DeleteFunc(x.entries, func(e hubstore.Change[historyOutline]) bool { return e.Key == change.Key })
		if !errors.Is(change.Err, wire.ErrNewer) { // One of a newer format is not this release's to remove.
			x.entries = append(x.entries, change)
		}
		x.read = change.Revision.Number
	}
	return err
}
