package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// ReadEvents makes a service's one consumer of events anew, from the name, the
// filter and the starting point in config. Nothing that it sends is acknowledged.
//
// The consumer has a single copy, in memory. Its reader knows where it was, and
// can have another at once; a replicated one would first hold an election.
func ReadEvents(ctx context.Context, js jetstream.JetStream, config jetstream.ConsumerConfig) (jetstream.Consumer, error) {
	_, err := Insist(ctx, js.Conn(), func(ctx context.Context) (struct{}, error) {
		return struct{}{}, js.DeleteConsumer(ctx, EventStream, config.Name)
	})
	if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, fmt.Errorf("remove the last consumer of events: %w", err)
	}
	config.AckPolicy, config.MemoryStorage, config.Replicas, config.InactiveThreshold = jetstream.AckNonePolicy, true, 1, time.Minute
	consumer, err := Insist(ctx, js.Conn(), func(ctx context.Context) (jetstream.Consumer, error) {
		return js.CreateConsumer(ctx, EventStream, config)
	})
	if err != nil {
		return nil, fmt.Errorf("make a consumer of events: %w", err)
	}
	return consumer, nil
}
