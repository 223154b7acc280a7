package bus

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/wire"
)

// Serve answers the requests on a subject in the background, one at a time, until ctx ends. Only one member
// of the queue gets each request. Serve returns once the hub knows of the subscription.
func Serve(ctx context.Context, conn *nats.Conn, subject, queue string, answer func(*nats.Msg) (any, error)) (*nats.Subscription, error) {
	sub, err := conn.QueueSubscribe(subject, queue, func(request *nats.Msg) {
		if wire.IsInbox(request.Reply) { // Nothing is done for a request that cannot be answered.
			result, err := answer(request)
			Respond(request, result, err)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	context.AfterFunc(ctx, func() { _ = sub.Unsubscribe() }) // It fails only once the connection is closed.
	AwaitSubscriptions(conn)
	return sub, nil
}

// Respond answers a request with err, or if that is nil, with a result as JSON. It answers only to an inbox
// subject, so that a request cannot make this process publish on any other.
func Respond(request *nats.Msg, result any, err error) {
	if !wire.IsInbox(request.Reply) {
		return
	}
	reply := &nats.Msg{}
	if err == nil {
		reply.Data, err = wire.Marshal(result)
	}
	if err != nil {
		reply = wire.EncodeError(err)
	}
	_ = request.RespondMsg(reply) // If the reply is lost, the asker times out.
}
