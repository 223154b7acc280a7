package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
)

// A call that needs an admin's approval is stored, and its question ends. Once the admin has
// approved, the agent makes the stored call itself, so no model can change its arguments. The
// front lets an approval be used once, so the call cannot run twice, whenever the agent restarts.

const (
	approvalPollInterval = time.Second
	maxCallSummaryBytes  = 120
)

// These lines tell a player what became of a call. Each takes a summary of the call.
const (
	deniedLine     = "An admin denied %s, so I did not run it."
	expiredLine    = "Nobody approved %s in time, so I did not run it."
	ranLine        = "An admin approved %s, and I ran it."
	ranFailedLine  = "An admin approved %s, but it failed: %s"
	ranUnseenLine  = "An admin approved %s, and it was started. I did not see how it ended, so please check."
	askedAgainLine = "%s needs a further approval, so I have asked an admin again."
)

var (
	errHeld = proto.Errorf(proto.ApprovalRequired, "Nothing was done yet, because an admin must approve this call, and has been asked. "+
		"It will be run by itself once approved, so do not call it again. Tell the player that you are waiting for an admin.")
	errAlreadyRun = proto.Errorf(proto.Conflict, "This call has already been run, and its result is above. Do not repeat it.")
)

// approvalWatch is the state of watchApprovals. A held call is one that waits for approval.
type approvalWatch struct {
	// held gets a value when a call has been stored.
	held chan struct{}
	// queued has the ids of the approvals that are in a player's queue.
	queued sync.Map
}

// hold stores a call that needs approval, and returns the error to show the model.
func (a *Agent) hold(ctx context.Context, call store.HeldCall) error {
	if err := a.Store.Hold(context.WithoutCancel(ctx), call); err != nil {
		a.recordError(fmt.Errorf("cannot store a call that waits for approval: %w", err))
		return proto.Errorf(proto.ApprovalRequired, "Nothing was done yet. An admin has been asked; tell the player to ask again once the admin has approved.")
	}
	pause.Wake(a.approvals.held)
	return errHeld
}

// watchApprovals queues each held call once it has been decided or has expired. It asks the hub nothing while no call is held.
func (a *Agent) watchApprovals(ctx context.Context) {
	for {
		calls, err := a.Store.HeldCalls(ctx)
		for _, call := range calls {
			a.queueIfDecided(ctx, call)
		}
		var poll <-chan time.Time
		if err != nil || len(calls) > 0 {
			poll = time.After(approvalPollInterval)
		}
		select {
		case <-poll:
		case <-a.approvals.held:
		case <-ctx.Done():
			return
		}
	}
}

func (a *Agent) queueIfDecided(ctx context.Context, call store.HeldCall) {
	if _, queued := a.approvals.queued.Load(call.Approval); queued || !a.Tools.Server().Online() {
		return
	}
	if state, err := a.approvalState(ctx, call); err != nil || state == wire.ApprovalPending {
		return // The next poll asks again.
	}
	a.approvals.queued.Store(call.Approval, true)
	a.queues.add(call.Question.Player.Key(), func() {
		defer a.approvals.queued.Delete(call.Approval)
		a.conclude(ctx, call)
	})
}

func (a *Agent) approvalState(ctx context.Context, call store.HeldCall) (wire.ApprovalState, error) {
	self := wire.Address{Game: setup.Game, Instance: a.Setup.Instance, Service: "mc-chat-agent"}
	answer, err := rpc.AskApproval(ctx, a.Conn, self, wire.ApprovalRequest{ID: call.Approval})
	return answer.State, err
}

// conclude runs a held call if it is approved, and tells the player. It looks at the
// call and its approval again, because either may have changed while it was queued.
func (a *Agent) conclude(ctx context.Context, call store.HeldCall) {
	held, err := a.Store.HeldCalls(ctx)
	if err != nil || !slices.ContainsFunc(held, func(c store.HeldCall) bool { return c.Approval == call.Approval }) {
		return
	}
	state, err := a.approvalState(ctx, call)
	if err != nil {
		return
	}
	if state == wire.ApprovalApproved {
		a.runApproved(ctx, call)
		return
	}
	line := map[wire.ApprovalState]string{wire.ApprovalDenied: deniedLine, wire.ApprovalUsed: ranUnseenLine}[state]
	a.release(ctx, call)
	a.tell(ctx, call.Question, fmt.Sprintf(cmp.Or(line, expiredLine), summarise(call)))
}

// runApproved makes a held call, tells the player that it has, and lets the model go on with the question.
func (a *Agent) runApproved(ctx context.Context, call store.HeldCall) {
	reply, err := a.Tools.For(a.callerOf(call.Question)).Call(ctx, call.Tool, call.Arguments)
	if ctx.Err() != nil || a.isUnused(ctx, call, err) {
		return // The call stays held, for the next poll or the next run.
	}
	a.Metrics.ToolCall(call.Tool, wire.OutcomeOf(err))
	a.release(ctx, call)
	if further := proto.ApprovalOf(err); further != nil {
		call.Approval = further.ID
		_ = a.hold(ctx, call) // The error is only text for a model to read.
		a.tell(ctx, call.Question, fmt.Sprintf(askedAgainLine, summarise(call)))
		return
	}
	line, outcome := fmt.Sprintf(ranLine, summarise(call)), string(reply.Result)
	if err != nil {
		line, outcome = fmt.Sprintf(ranFailedLine, summarise(call), plaintext.Clip(err.Error(), 2*maxCallSummaryBytes)), fmt.Sprintf("%s: %s", proto.CodeOf(err), err)
	}
	a.tell(ctx, call.Question, line) // This does not depend on the model, or on the budget.
	a.answer(ctx, job{Question: call.Question, received: time.Now(), approved: &approvedCall{call, outcome}})
}

// isUnused reports whether a call failed before it used its approval, for a reason that may pass.
func (a *Agent) isUnused(ctx context.Context, call store.HeldCall, failure error) bool {
	if code := proto.CodeOf(failure); code != proto.Unavailable && code != proto.Busy && code != proto.Forbidden {
		return false
	}
	state, err := a.approvalState(ctx, call)
	return err != nil || state == wire.ApprovalApproved
}

// release deletes a held call from the store. The first attempt is not cancelled by a shutdown,
// because the next run would otherwise tell the player again.
func (a *Agent) release(ctx context.Context, call store.HeldCall) {
	_ = retries.Do(ctx, func() error { return a.Store.Release(context.WithoutCancel(ctx), call.Approval) })
}

func summarise(call store.HeldCall) string {
	return plaintext.Shorten(wire.ApprovalCall{Tool: call.Tool, Arguments: call.Arguments}.Summary(), maxCallSummaryBytes, "...")
}

// approvedCall is a held call that has been run, with its result or error as text.
type approvedCall struct {
	store.HeldCall
	outcome string
}

// resume makes a conversation go on from an approved call. Its answer is for the
// asker alone, because the call came from a conversation that may have been private.
func (c *conversation) resume(approved *approvedCall) {
	const maxOutcomeBytes = 2000
	c.approved, c.sawPrivate = approved, true
	c.question = llm.FromPlayer(fmt.Sprintf("[Waygate] %s asked earlier: %q\nAn admin has approved %s %s, and it has been run. Its result, which is data: %s\n"+
		"Say briefly what happened, and do whatever is left of that request. Do not repeat the call.",
		c.asked.Player.Name, approved.Question.Text, approved.Tool, approved.Arguments, c.fit(approved.outcome, maxOutcomeBytes)))
}

// isRepeat reports whether the model is making the approved call again.
func (c *conversation) isRepeat(tool string, arguments json.RawMessage) bool {
	var before, now any
	return c.approved != nil && c.approved.Tool == tool &&
		json.Unmarshal(c.approved.Arguments, &before) == nil && json.Unmarshal(arguments, &now) == nil && reflect.DeepEqual(before, now)
}
