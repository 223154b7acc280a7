package spoke

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const progressInterval = 100 * time.Millisecond

// Call is one request to a handler. Its methods are safe for concurrent use
// until the handler returns.
type Call struct {
	// ID is the call's id in the audit log.
	ID string
	// These fields say who calls, as proto.Principal describes them. Role is at least
	// the contract's, unless an admin has approved the call: an approval does not change it.
	Kind   proto.Kind
	Caller string
	Role   Role
	Owner  string
	Player proto.Player

	spoke         *Spoke
	endpoint      *endpoint
	ticket        *ticket
	wantsProgress bool
	approveWrites bool
	// handlerArguments are what the handler gets, and so what an approval covers.
	handlerArguments []byte

	private atomic.Bool

	// approving is held while the front is asked, so that one call uses one approval.
	approving    sync.Mutex
	approvedRole Role

	mu            sync.Mutex
	arguments     proto.Arguments // They are as sent, until admit has converted them.
	needed        Role            // This is the highest role asked for so far.
	audited       bool            // The audit log shows that the call started.
	startSent     bool            // The record of its start was sent, whether or not it was stored.
	reservedBytes int             // The call has reserved this much of the caller's audit quota.
	approvalID    string          // This is the approval that the call asked for or used.
	png           []byte
	reported      float64
	reportedAt    time.Time
}

// Principal returns who calls, as one value.
func (c *Call) Principal() proto.Principal {
	return proto.Principal{Kind: c.Kind, Caller: c.Caller, Role: c.Role, Owner: c.Owner, Player: c.Player, ApproveWrites: c.approveWrites}
}

// Require raises the role that this call needs above its contract's, for a tool
// whose arguments decide that. Call it before acting, and return its error.
//
// If the caller's role is too low and they may ask for approval (see [proto.Principal.MayRequest]),
// an admin is asked and the code is ApprovalRequired. Once the admin has approved, Require
// succeeds for one call with the same caller and arguments. Check the arguments first, so
// that nobody is asked to approve a call that would fail.
//
// The code is Forbidden for any other caller whose role is too low, InvalidArguments
// if a write was given "" for an optional argument (see [proto.EmptyKeyword]), Busy if the
// caller has filled its share of the audit log, and Unavailable if that cannot be written.
func (c *Call) Require(ctx context.Context, role Role) error {
	if err := c.authorize(role); err != nil {
		return err
	}
	if err := c.checkBlanks(role); err != nil {
		return err
	}
	if err := c.useApproval(ctx, role); err != nil {
		return err
	}
	if err := c.auditStart(ctx); err != nil {
		return err
	}
	return notStarted(ctx)
}

// authorize refuses a caller who does not have the role and may not ask an admin for it. Only calls of
// tools can be approved, and not reads of resources.
func (c *Call) authorize(role Role) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.needed.Allows(role) {
		c.needed = role
	}
	if c.Role.Allows(role) || c.endpoint.family == wire.Calls && c.Principal().MayRequest(role) {
		return nil
	}
	return c.tooLow(role)
}

func (c *Call) tooLow(needed Role) error {
	return Errorf(Forbidden, "this call to %s needs the %s role, and the caller has %s", c.endpoint.name, needed, c.Role)
}

// checkBlanks refuses a write that has a blank optional argument.
func (c *Call) checkBlanks(role Role) error {
	if role == Read || c.endpoint.readOnly {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.arguments.CheckForWrite()
}

// mayHaveActed reports whether the handler was cleared to change something.
func (c *Call) mayHaveActed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.audited && !c.endpoint.readOnly
}

// Progress tells the caller how far the call has got. total is 0 when unknown.
// Call it as often as is convenient: at most ten reports a second are sent, and
// only those that advance.
func (c *Call) Progress(done, total float64, message string) {
	if !c.wantsProgress {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	first, last := c.reportedAt.IsZero(), done == total
	if !first && (done <= c.reported || !last && time.Since(c.reportedAt) < progressInterval) {
		return
	}
	report, err := wire.Marshal(wire.ProgressReport{Done: done, Total: total, Message: plaintext.Clip(message, 256)})
	if err != nil {
		return // A number is NaN or infinite.
	}
	c.reported, c.reportedAt = done, time.Now()
	addr := c.spoke.addr
	// A lost progress report does no harm.
	_ = c.spoke.cfg.Conn.Publish(wire.Progress.Subject(addr.Game, addr.Instance, c.ID), report)
}

// AttachPNG adds a picture to the result, replacing any earlier one.
func (c *Call) AttachPNG(png []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.png = png
}

// MarkPrivate says that only the caller may be shown this call's result or error.
// A chat agent then keeps its answer from the other players.
func (c *Call) MarkPrivate() { c.private.Store(true) }

func (c *Call) picture() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.png
}
