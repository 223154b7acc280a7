package bus

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Awaited returns a bucket whose reads of one key go through Insist, and its writes through Await.
func Awaited(conn *nats.Conn, bucket jetstream.KeyValue) jetstream.KeyValue {
	return awaitedBucket{bucket, conn}
}

type awaitedBucket struct {
	jetstream.KeyValue
	conn *nats.Conn
}

func (b awaitedBucket) Get(ctx context.Context, key string) (jetstream.KeyValueEntry, error) {
	return Insist(ctx, b.conn, func(ctx context.Context) (jetstream.KeyValueEntry, error) {
		return b.KeyValue.Get(ctx, key)
	})
}

func (b awaitedBucket) Put(ctx context.Context, key string, value []byte) (uint64, error) {
	return Await(ctx, b.conn, StoreTimeout, func(ctx context.Context) (uint64, error) {
		return b.KeyValue.Put(ctx, key, value)
	})
}

func (b awaitedBucket) PutString(ctx context.Context, key, value string) (uint64, error) {
	return b.Put(ctx, key, []byte(value))
}

func (b awaitedBucket) Create(ctx context.Context, key string, value []byte, options ...jetstream.KVCreateOpt) (uint64, error) {
	return Await(ctx, b.conn, StoreTimeout, func(ctx context.Context) (uint64, error) {
		return b.KeyValue.Create(ctx, key, value, options...)
	})
}

func (b awaitedBucket) Update(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	return Await(ctx, b.conn, StoreTimeout, func(ctx context.Context) (uint64, error) {
		return b.KeyValue.Update(ctx, key, value, revision)
	})
}
