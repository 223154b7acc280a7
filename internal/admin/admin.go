// Package admin is the private protocol between the waygate command and a
// running hub or front. Only the operator's hub user may speak it, apart from
// the requests for an owner's tokens.
package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const timeout = 10 * time.Second

// These subjects match the requests that the hub answers, those that the front answers, and those for an
// owner's tokens.
const (
	HubSubjects   = "wg.admin.hub.*"
	FrontSubjects = "wg.admin.front.*"
	OwnerSubjects = "wg.admin.owner.*"
)

// Op is one kind of request, named by its subject.
type Op[In, Out any] string

// None is the body of a request or an answer that needs none.
type None struct{}

// ErrNobody means that no running process subscribes to a request's subject.
var ErrNobody = errors.New("nothing answers")

// Ask sends the request, and waits up to ten seconds for its answer.
func (op Op[In, Out]) Ask(ctx context.Context, conn *nats.Conn, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	msg, err := conn.RequestWithContext(ctx, string(op), body)
	if errors.Is(err, nats.ErrNoResponders) {
		return out, fmt.Errorf("%w on %s", ErrNobody, op)
	}
	if err != nil {
		return out, fmt.Errorf("no answer on %s: %w", op, err)
	}
	return wire.DecodeResult[Out](msg)
}

// Serve subscribes to the request and returns. It then answers requests in the
// background, one at a time, until ctx ends.
func (op Op[In, Out]) Serve(ctx context.Context, conn *nats.Conn, handle func(context.Context, In) (Out, error)) error {
	_, err := bus.Serve(ctx, conn, string(op), "admin", func(request *nats.Msg) (any, error) {
		var in In
		if err := json.Unmarshal(request.Data, &in); err != nil {
			return nil, proto.Errorf(proto.InvalidArguments, "cannot read the request: %w", err)
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return handle(ctx, in)
	})
	return err
}
