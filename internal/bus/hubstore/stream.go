package hubstore

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
)

// OpenStream returns a stream, with its present state in CachedInfo.
func OpenStream(ctx context.Context, js jetstream.JetStream, name string) (jetstream.Stream, error) {
	return bus.RequestWithRetry(ctx, js.Conn(), func(ctx context.Context) (jetstream.Stream, error) { return js.Stream(ctx, name) })
}

// LastMessage returns a stream's newest message on a subject, or jetstream.ErrMsgNotFound.
func LastMessage(ctx context.Context, js jetstream.JetStream, stream jetstream.Stream, subject string) (*jetstream.RawStreamMsg, error) {
	return bus.RequestWithRetry(ctx, js.Conn(), func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return stream.GetLastMsgForSubject(ctx, subject)
	})
}

// Store publishes to a stream, and returns once the message is on the hub's disk.
func Store(ctx context.Context, js jetstream.JetStream, subject string, body []byte, options ...jetstream.PublishOpt) error {
	_, err := bus.Await(ctx, js.Conn(), bus.StoreTimeout, func(ctx context.Context) (*jetstream.PubAck, error) {
		return js.Publish(ctx, subject, body, options...)
	})
	return err
}
