package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/pause"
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

var errTooSlow = errors.New("the hub was too slow to send its stored messages")

// Fetch returns from one to most messages. The news of a consumer can reach a
// cluster's other nodes after its maker has had the answer, so it waits for that.
// Call it through Await.
func Fetch(ctx context.Context, consumer jetstream.Consumer, most int) ([]jetstream.Msg, error) {
	const step, patience = 50 * time.Millisecond, time.Second
	for waited := time.Duration(0); ; waited += step {
		msgs, err := fetchOnce(ctx, consumer, most)
		unknown := len(msgs) == 0 && errors.Is(err, nats.ErrNoResponders)
		if !unknown || waited >= patience || pause.For(ctx, step) != nil {
			return msgs, err
		}
	}
}

func fetchOnce(ctx context.Context, consumer jetstream.Consumer, most int) (msgs []jetstream.Msg, err error) {
	batch, err := consumer.Fetch(most, jetstream.FetchContext(ctx))
	if err != nil {
		return nil, err
	}
	for msg := range batch.Messages() {
		msgs = append(msgs, msg)
	}
	if len(msgs) == 0 {
		return nil, cmp.Or(batch.Error(), errTooSlow)
	}
	return msgs, batch.Error()
}
