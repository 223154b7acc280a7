package toolbox

import (
	"context"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/privacy"
)

// Call is what a script knows of its caller, and what it can send them besides its result.
type Call interface {
	privacy.Call
	// Require fails unless the caller has the role. A script calls it before it does
	// something that needs more than its contract's role.
	Require(ctx context.Context, role proto.Role) error
	// Progress reports how far the work has got. It may be called often, but from one
	// goroutine at a time. A new message starts a new stage, which counts from zero.
	Progress(done, total int, message string)
	// AttachPNG adds a picture to the result.
	AttachPNG(png []byte)
}

// scriptCall is the Call that Toolbox.Run gives to one run of a script.
type scriptCall struct {
	Call
	args proto.Arguments

	finished int    // finished counts the steps of all earlier stages.
	done     int    // done counts the steps of this stage so far.
	message  string // message names this stage.
}

// Require also refuses a role above read if an optional argument was blank. A blank is
// often a variable that was never filled in, and its default could redirect a write.
func (c *scriptCall) Require(ctx context.Context, role proto.Role) error {
	if err := c.args.CheckForWrite(); err != nil && role != proto.Read && (c.Who().Role.Allows(role) || c.Who().MayRequest(role)) {
		return err
	}
	return c.Call.Require(ctx, role)
}

// Progress adds the steps of earlier stages, because callers are shown only progress that advances.
func (c *scriptCall) Progress(done, total int, message string) {
	if message != c.message || done < c.done {
		c.finished += c.done
	}
	c.done, c.message = done, message
	c.Call.Progress(c.finished+done, c.finished+total, message)
}
