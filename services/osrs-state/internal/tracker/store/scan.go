package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
)

// watchIdleTimeout is how long a watch may be silent before the keys that it has yet to send are asked for one by one.
const watchIdleTimeout = time.Second

// record is the current value of a key. If the hub cannot read it, value is nil and revision 0.
type record struct {
	key      string
	value    []byte
	revision uint64
}

// each visits the record of every wanted key that is not deleted. It fails unless it saw all of them.
//
// Most come through a watch of patterns, which must match only wanted keys. The
// hub leaves a damaged value out of a watch in silence, and the watch may then never
// say that it is complete. So the hub's list of keys decides when the scan is done.
func (s *Store) each(ctx context.Context, wanted func(key string) bool, patterns []string, visit func(record) error) error {
	stream, unseen, err := s.listKeys(ctx, wanted)
	if err != nil || len(unseen) == 0 {
		return err
	}
	watcher, err := s.bucket.WatchFiltered(ctx, patterns)
	if err != nil {
		return fmt.Errorf("read the hub's storage: %w", err)
	}
	defer watcher.Stop() //nolint:errcheck // the consumer expires by itself

	silence := time.NewTimer(watchIdleTimeout)
	defer silence.Stop()
	for len(unseen) > 0 {
		var next record
		var deleted bool
		select {
		case entry, open := <-watcher.Updates():
			if !open {
				return cmp.Or(ctx.Err(), errors.New("read the hub's storage: the connection closed"))
			}
			if entry == nil { // The watch has sent all that it will.
				silence.Reset(0)
				continue
			}
			silence.Reset(watchIdleTimeout)
			next, deleted = record{entry.Key(), entry.Value(), entry.Revision()}, entry.Operation() != jetstream.KeyValuePut
		case <-silence.C:
			silence.Reset(0)
			if next, deleted, err = s.get(ctx, stream, anyKey(unseen)); err != nil {
				return err
			}
		}
		if unseen[next.key] && !deleted {
			if err := visit(next); err != nil {
				return err
			}
		}
		delete(unseen, next.key)
	}
	return nil
}

func anyKey(keys map[string]bool) string {
	for key := range keys {
		return key
	}
	return ""
}

func (s *Store) subject(key string) string { return "$KV." + s.bucket.Bucket() + "." + key }

// listKeys returns the bucket's stream, and the wanted keys in its index, which has damaged and deleted ones too.
func (s *Store) listKeys(ctx context.Context, wanted func(key string) bool) (jetstream.Stream, map[string]bool, error) {
	stream, err := hubstore.OpenStream(ctx, s.js, hubstore.Bucket{Name: s.bucket.Bucket()}.Stream())
	if err != nil {
		return nil, nil, fmt.Errorf("read the hub's storage: %w", err)
	}
	info, err := bus.Await(ctx, s.js.Conn(), bus.StoreTimeout, func(ctx context.Context) (*jetstream.StreamInfo, error) {
		return stream.Info(ctx, jetstream.WithSubjectFilter(s.subject(">")))
	})
	if err != nil {
		return nil, nil, fmt.Errorf("read the hub's storage: %w", err)
	}
	keys := map[string]bool{}
	for subject := range info.State.Subjects {
		if key := strings.TrimPrefix(subject, s.subject("")); wanted(key) {
			keys[key] = true
		}
	}
	return stream, keys, nil
}

// get reads one listed key. Unlike the bucket's Get, it tells a deleted key from a damaged one.
func (s *Store) get(ctx context.Context, stream jetstream.Stream, key string) (r record, deleted bool, err error) {
	msg, err := bus.RequestWithRetry(ctx, s.js.Conn(), func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return stream.GetLastMsgForSubject(ctx, s.subject(key))
	})
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return record{key: key}, false, nil
	case err != nil:
		return r, false, fmt.Errorf("read the hub's storage: %w", err)
	}
	return record{key, msg.Data, msg.Sequence}, msg.Header.Get("KV-Operation") != "", nil
}
