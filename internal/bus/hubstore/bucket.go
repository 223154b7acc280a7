package hubstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
)

// WithTimeouts wraps a bucket so that its calls give up after bus.StoreTimeout, or as soon as the
// connection breaks. Get is retried within that time, and writes never are. A Create, Update
// or Delete that loses to another writer fails with jetstream.ErrKeyExists, on a cluster too.
func WithTimeouts(conn *nats.Conn, bucket jetstream.KeyValue) jetstream.KeyValue {
	return timeoutBucket{bucket, conn}
}

type timeoutBucket struct {
	jetstream.KeyValue
	conn *nats.Conn
}

func (b timeoutBucket) Get(ctx context.Context, key string) (jetstream.KeyValueEntry, error) {
	return bus.RequestWithRetry(ctx, b.conn, func(ctx context.Context) (jetstream.KeyValueEntry, error) {
		return b.KeyValue.Get(ctx, key)
	})
}

func (b timeoutBucket) Put(ctx context.Context, key string, value []byte) (uint64, error) {
	return bus.Await(ctx, b.conn, bus.StoreTimeout, func(ctx context.Context) (uint64, error) {
		return b.KeyValue.Put(ctx, key, value)
	})
}

func (b timeoutBucket) PutString(ctx context.Context, key, value string) (uint64, error) {
	return b.Put(ctx, key, []byte(value))
}

func (b timeoutBucket) Create(ctx context.Context, key string, value []byte, options ...jetstream.KVCreateOpt) (uint64, error) {
	return bus.Await(ctx, b.conn, bus.StoreTimeout, func(ctx context.Context) (uint64, error) {
		return markConflict(b.KeyValue.Create(ctx, key, value, options...))
	})
}

func (b timeoutBucket) Update(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	return bus.Await(ctx, b.conn, bus.StoreTimeout, func(ctx context.Context) (uint64, error) {
		return markConflict(b.KeyValue.Update(ctx, key, value, revision))
	})
}

func (b timeoutBucket) Delete(ctx context.Context, key string, options ...jetstream.KVDeleteOpt) error {
	_, err := bus.Await(ctx, b.conn, bus.StoreTimeout, func(ctx context.Context) (uint64, error) {
		return markConflict(0, b.KeyValue.Delete(ctx, key, options...))
	})
	return err
}

// markConflict makes every revision conflict match jetstream.ErrKeyExists. A replicated
// stream answers with another error code while the winning write is still being replicated.
func markConflict(revision uint64, err error) (uint64, error) {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant {
		err = fmt.Errorf("%w: %w", err, jetstream.ErrKeyExists)
	}
	return revision, err
}
