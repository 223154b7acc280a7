package hubstore_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
)

type counter struct {
	N       int       `json:"n,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecords(t *testing.T) {
	hub, ctx := hubtest.Start(t), t.Context()
	conn := hub.Connect(bus.Identity{Service: "mc-rcon"})
	bucket, err := service.OpenBucket(ctx, conn, bus.PrivateName("mc-rcon", wire.DefaultInstance), hub.Logger)
	must(t, err)
	under := func(prefix string) hubstore.Records[counter] {
		return hubstore.Records[counter]{Conn: conn, Bucket: bucket, Prefix: prefix, Version: 1, Expires: func(c counter) time.Time { return c.Expires }}
	}
	stored := func(key string) string {
		entry, err := bucket.Get(ctx, key)
		if err != nil {
			return err.Error()
		}
		return string(entry.Value())
	}
	add := func(c *counter, _ bool) error { c.N++; return nil }

	t.Run("a value is stored with its version", func(t *testing.T) {
		list := hubstore.Records[[]int]{Bucket: bucket, Version: 2, Nested: true}
		must(t, errors.Join(under("a.").Put(ctx, "one", counter{N: 1}), under("a.").Put(ctx, "zero", counter{}), list.Put(ctx, "list", []int{7})))
		if got := stored("a.one") + stored("a.zero") + stored("list"); got != `{"v":1,"n":1}{"v":1}{"v":2,"data":[7]}` {
			t.Errorf("stored %s", got)
		}
		if got, err := list.Get(ctx, "list"); err != nil || got.Value[0] != 7 {
			t.Errorf("read %v, %v", got, err)
		}
	})

	t.Run("no update is lost, and one deleter wins", func(t *testing.T) {
		records := under("b.")
		var writers sync.WaitGroup
		var sum atomic.Int64
		for range 4 {
			writers.Go(func() { _, _ = records.Update(ctx, "key", add) })
		}
		writers.Wait()
		if _, err := records.Write(ctx, "key", counter{}, 0); !errors.Is(err, hubstore.ErrConflict) {
			t.Errorf("a stale write gave %v", err)
		}
		for range 4 {
			writers.Go(func() {
				if value, err := records.Delete(ctx, "key"); !errors.Is(err, hubstore.ErrNotFound) {
					sum.Add(int64(value.N))
				}
			})
		}
		writers.Wait()
		if sum.Load() != 4 {
			t.Errorf("the deleters got %d in all", sum.Load())
		}
	})

	t.Run("a later version is refused and kept, and Put replaces damage", func(t *testing.T) {
		records := under("c.")
		const newer = `{"v":2,"expires":"2001-01-01T00:00:00Z"}`
		_, newerErr := bucket.PutString(ctx, "c.newer", newer)
		_, damagedErr := bucket.PutString(ctx, "c.damaged", "{")
		must(t, errors.Join(newerErr, damagedErr))
		_, getErr := records.Get(ctx, "newer")
		_, updateErr := records.Update(ctx, "newer", add)
		_, deleteErr := records.Delete(ctx, "newer")
		_, listErr := records.List(ctx)
		for i, err := range []error{getErr, updateErr, deleteErr, listErr, records.Put(ctx, "newer", counter{})} {
			if !errors.Is(err, wire.ErrNewer) {
				t.Errorf("method %d gave %v", i, err)
			}
		}
		must(t, errors.Join(sweep(ctx, records), records.Put(ctx, "damaged", counter{N: 3})))
		if !errors.Is(listErr, hubstore.ErrDamaged) || stored("c.newer") != newer || stored("c.damaged") != `{"v":1,"n":3}` {
			t.Errorf("listed with %v, and stored %s and %s", listErr, stored("c.newer"), stored("c.damaged"))
		}
	})

	t.Run("expired and deleted records are changes until a sweep", func(t *testing.T) {
		records, now := under("d."), time.Now()
		records.Now = func() time.Time { return now }
		for _, key := range []string{"expired", "renewed", "deleted", "kept"} {
			must(t, records.Put(ctx, key, counter{N: 5, Expires: now.Add(time.Hour)}))
		}
		must(t, records.Put(ctx, "kept", counter{N: 5}))
		_, err := records.Delete(ctx, "deleted")
		must(t, err)
		now = now.Add(time.Hour)
		_, err = records.Update(ctx, "renewed", add)
		must(t, err)
		changes := func(after uint64) (text string) {
			all, err := records.Changes(ctx, after)
			must(t, err)
			for _, change := range all {
				text += fmt.Sprint(change.Key, change.Value.N, " ")
			}
			return text
		}
		live, err := records.List(ctx)
		if err != nil || len(live) != 2 || changes(0) != "expired0 kept5 deleted0 renewed1 " || changes(live[0].Revision.Number) != "deleted0 renewed1 " {
			t.Fatalf("listed %v (%v), with the changes %s", live, err, changes(0))
		}
		must(t, sweep(ctx, records))
		if got := changes(0); got != "kept5 renewed1 " {
			t.Errorf("a sweep left %s", got)
		}
	})
}

// sweep purges expired records and delete markers, as the users of a bucket without a MaxAge do.
func sweep(ctx context.Context, records hubstore.Records[counter]) error {
	changes, err := records.Changes(ctx, 0)
	if err != nil {
		return err
	}
	return records.Purge(ctx, slices.DeleteFunc(changes, func(c hubstore.Change[counter]) bool { return !errors.Is(c.Err, hubstore.ErrNotFound) }))
}
