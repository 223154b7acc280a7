package hubstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
)

// Change is the newest write to one key.
type Change[T any] struct {
	Record[T]
	// Err says why Value is not set. It matches ErrNotFound for a key that was deleted or
	// has expired, and otherwise ErrDamaged or wire.ErrNewer.
	Err error
}

// Changes returns the newest write to each key that was written after a revision, oldest first.
// To follow a bucket, call it again with the last revision that it returned.
//
// It asks for one record at a time. That needs no consumer on the hub, and cannot stall as a
// watch does when the hub restarts, but it suits thousands of keys and not millions.
func (r Records[T]) Changes(ctx context.Context, after uint64) ([]Change[T], error) {
	stream, err := r.stream(ctx)
	if err != nil {
		return nil, err
	}
	var changes []Change[T]
	newest := map[string]uint64{}
	for {
		msg, err := bus.RequestWithRetry(ctx, r.Conn, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
			return stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(r.subject(">")))
		})
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			// Keep only each key's newest write. A key that was written again during the listing appears twice.
			return slices.DeleteFunc(changes, func(c Change[T]) bool { return c.Revision.Number != newest[c.Key] }), nil
		}
		if err != nil {
			return nil, fmt.Errorf("list the bucket %s on the hub: %w", r.Bucket.Bucket(), err)
		}
		change := Change[T]{Err: ErrNotFound}
		change.Key, change.Revision = strings.TrimPrefix(msg.Subject, r.subject("")), Revision{Number: msg.Sequence, Time: msg.Time}
		if msg.Header.Get("KV-Operation") == "" { // Only a delete marker has this header.
			change.Value, change.Err = r.decode(change.Key, msg.Data)
		}
		changes, newest[change.Key], after = append(changes, change), msg.Sequence, msg.Sequence
	}
}

// List returns the records, least recently written first. If some are damaged or
// of a later version, it returns the others together with an error that names those.
func (r Records[T]) List(ctx context.Context) ([]Record[T], error) {
	changes, err := r.Changes(ctx, 0)
	var records []Record[T]
	for _, change := range changes {
		if change.Err == nil {
			records = append(records, change.Record)
		} else if !errors.Is(change.Err, ErrNotFound) {
			err = errors.Join(err, change.Err)
		}
	}
	return records, err
}

// Purge removes writes that Changes returned, and leaves no marker, so nobody who
// follows the bucket learns of it. A key that has been written since keeps its record.
func (r Records[T]) Purge(ctx context.Context, changes []Change[T]) error {
	if len(changes) == 0 {
		return nil
	}
	stream, err := r.stream(ctx)
	if err != nil {
		return err
	}
	for _, change := range changes {
		_, err := bus.RequestWithRetry(ctx, r.Conn, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, stream.Purge(ctx, jetstream.WithPurgeSubject(r.subject(change.Key)), jetstream.WithPurgeSequence(change.Revision.Number+1))
		})
		if err != nil {
			return fmt.Errorf("remove %s from the hub: %w", r.Prefix+change.Key, err)
		}
	}
	return nil
}

func (r Records[T]) subject(key string) string {
	return "$KV." + r.Bucket.Bucket() + "." + r.Prefix + key
}

func (r Records[T]) stream(ctx context.Context) (jetstream.Stream, error) {
	js, _ := jetstream.New(r.Conn) // New fails only on an invalid option.
	stream, err := OpenStream(ctx, js, Bucket{Name: r.Bucket.Bucket()}.Stream())
	if err != nil {
		return nil, fmt.Errorf("open the bucket %s on the hub: %w", r.Bucket.Bucket(), err)
	}
	return stream, nil
}
