package toolbox

import (
	"context"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/privacy"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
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

// A LocalCall is a Call from this process, as from `waygate script` or a test. It records what
// the script sends besides its result.
type LocalCall struct {
	proto.Principal
	OnProgress world.Progress // OnProgress may be nil.
	PNG        []byte         // PNG is the last picture.
	Private    bool           // Private is set if any answer was marked private.
}

// Who implements Call.
func (c *LocalCall) Who() proto.Principal { return c.Principal }

// MarkPrivate implements Call.
func (c *LocalCall) MarkPrivate() { c.Private = true }

// Require implements Call.
func (c *LocalCall) Require(_ context.Context, role proto.Role) error {
	if !c.Role.Allows(role) {
		return proto.Errorf(proto.Forbidden, "This needs the %s role.", role)
	}
	return nil
}

// Progress implements Call.
func (c *LocalCall) Progress(done, total int, message string) {
	c.OnProgress.Report(done, total, message)
}

// AttachPNG implements Call.
func (c *LocalCall) AttachPNG(png []byte) { c.PNG = png }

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

// CommandResult is the result of a command that a caller sent with run_command or the rcon script.
type CommandResult struct {
	Output string `json:"output"`
	Undo
}

// Undo says whether undo_build can take a command back. It is empty unless the command builds.
type Undo struct {
	Undoable *bool  `json:"undoable,omitempty"`
	UndoID   string `json:"undo_id,omitempty"`
	UndoNote string `json:"undo_note,omitempty"`
}
