// Package store keeps what must survive a restart, in the service's bucket on the hub: the open
// questions, the calls that wait for approval, the day's use, and each player's history.
package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/service"
)

const (
	formatVersion = 1
	hubTimeout    = 10 * time.Second
)

// Store is one instance's data. It is safe for concurrent use, also by two processes.
type Store struct {
	js     jetstream.JetStream
	bucket jetstream.KeyValue
	// writing serialises this process's updates, so that they do not conflict with each other.
	writing sync.Mutex
	index   index
}

// Open returns an instance's store. It waits for the hub if need be.
func Open(ctx context.Context, env service.Env, instance string) (*Store, error) {
	bucket, err := env.Bucket(ctx, instance)
	if err != nil {
		return nil, err
	}
	js, err := jetstream.New(env.Conn)
	if err != nil {
		return nil, err
	}
	return &Store{js: js, bucket: bucket}, nil
}

// Now returns the time on the hub, whose clock dates events.
func (s *Store) Now(ctx context.Context) (time.Time, error) {
	stream, err := s.stream(ctx)
	if err != nil {
		return time.Time{}, fmt.Errorf("ask the hub for the time: %w", err)
	}
	return stream.CachedInfo().TimeStamp, nil
}

func (s *Store) stream(ctx context.Context) (jetstream.Stream, error) {
	return hubstore.OpenStream(ctx, s.js, hubstore.Bucket{Name: s.bucket.Bucket()}.Stream())
}

// records gives access to the values whose keys have a prefix.
func records[T any](s *Store, prefix string) hubstore.Records[T] {
	return hubstore.Records[T]{Bucket: s.bucket, Conn: s.js.Conn(), Prefix: prefix, Version: formatVersion, Nested: true}
}

// load returns a zero value for a key that does not exist.
func load[T any](ctx context.Context, s *Store, key string) (T, error) {
	record, err := records[T](s, "").Get(ctx, key)
	if errors.Is(err, hubstore.ErrNotFound) {
		err = nil
	}
	return record.Value, err
}

// update stores what change makes of a value, unless change returns false. If
// another process wrote in between, change is called again.
func update[T any](ctx context.Context, s *Store, key string, change func(*T) bool) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	_, err := records[T](s, "").Update(ctx, key, func(value *T, _ bool) error {
		if !change(value) {
			return hubstore.ErrUnchanged
		}
		return nil
	})
	return err
}
