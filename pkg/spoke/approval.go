package spoke

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// useApproval returns nil if the caller has a role, or if an admin has approved this call
// for it. The approval is then used up. Otherwise it asks for one, and fails without waiting.
func (c *Call) useApproval(ctx context.Context, role Role) error {
	if c.Role.Allows(role) {
		return nil
	}
	c.approving.Lock()
	defer c.approving.Unlock()
	if c.approvedRole.Allows(role) {
		return nil
	}
	if size := len(c.handlerArguments); size > wire.MaxApprovalArgumentBytes {
		return Errorf(TooLarge, "this call needs an admin's approval, and its arguments have %d bytes, of which an admin can be shown %d; nothing was done, so split it into smaller calls",
			size, wire.MaxApprovalArgumentBytes)
	}
	if err := notStarted(ctx); err != nil {
		return err // An approval must not be used up by a call that cannot run.
	}
	answer, err := rpc.AskApproval(ctx, c.spoke.cfg.Conn, c.spoke.addr, wire.ApprovalRequest{Attempt: wire.NewID(), Call: &wire.ApprovalCall{
		Tool: c.endpoint.name, Arguments: c.handlerArguments, Needed: role,
		Kind: c.Kind, Caller: c.Caller, Owner: c.Owner, Player: c.Player.Name,
	}})
	if err != nil {
		return c.explainUnasked(ctx, role, err)
	}
	c.mu.Lock()
	c.approvalID = answer.ID
	c.mu.Unlock()

	switch answer.State {
	case wire.ApprovalUsed:
		c.approvedRole = answer.Role
		return nil
	case wire.ApprovalPending:
		return &proto.Error{Code: ApprovalRequired, Approval: &answer.Approval, Message: fmt.Sprintf(
			"nothing was done, because an admin must approve this call to %s. Give the user the link %s to the request %s. "+
				"Once it is approved, make exactly the same call again. The request expires at %s",
			c.endpoint.name, answer.URL, answer.ID, answer.Expires.UTC().Format(time.RFC3339))}
	default:
		return Errorf(Forbidden, "%w to %s (request %s), so nothing was done; do not ask again", proto.ErrDenied, c.endpoint.name, answer.ID)
	}
}

// explainUnasked returns the error for a call whose request for approval failed.
func (c *Call) explainUnasked(ctx context.Context, role Role, err error) error {
	if _, refused := errors.AsType[*proto.Error](err); refused {
		return err
	}
	if errors.Is(err, nats.ErrNoResponders) {
		return fmt.Errorf("%w; no front is running to ask an admin", c.tooLow(role))
	}
	if ended := notStarted(ctx); ended != nil {
		return ended
	}
	return Errorf(Unavailable, "nothing was done, because this call needs an admin's approval and the front did not answer (%w); try again shortly", err)
}
