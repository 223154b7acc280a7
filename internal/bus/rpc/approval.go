package rpc

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/wire"
)

// AskApproval sends a spoke's request about an approval to the fronts. The error is
// nats.ErrNoResponders if none is running, and has a code if a front refused the request.
func AskApproval(ctx context.Context, conn *nats.Conn, from wire.Address, request wire.ApprovalRequest) (answer wire.ApprovalAnswer, err error) {
	body, err := wire.Marshal(request)
	if err != nil {
		return answer, err
	}
	msg, err := bus.RequestWithRetry(ctx, conn, func(ctx context.Context) (*nats.Msg, error) {
		return conn.RequestWithContext(ctx, wire.Approvals.Of(from), body)
	})
	if err != nil {
		return answer, err
	}
	return wire.DecodeResult[wire.ApprovalAnswer](msg)
}
