package audit

import (
	"context"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// Change returns the entry of a change that a caller is about to make at the front itself, such as "token create".
func Change(caller proto.Principal, command string, arguments any) Entry {
	text, _ := wire.Marshal(arguments) // The front's own types always encode.
	return Entry{Audit: wire.Audit{
		CallID: wire.NewID(), Tool: command, Caller: caller.Caller, Role: caller.Role, Owner: caller.Owner,
		Arguments: string(text), Outcome: wire.OutcomeStarted,
	}}
}

// Do records that a change has started, makes it, and records its outcome. If the first record
// cannot be written, the change is not made.
func (l *Log) Do(ctx context.Context, entry Entry, change func() error) error {
	if err := l.Write(ctx, entry); err != nil {
		return proto.Errorf(proto.Unavailable, "nothing was done, because the audit log cannot be written (%w); the hub's disk may be full: run `waygate doctor`", err)
	}
	err := change()
	l.Done(ctx, entry, err)
	return err
}

// Done records how a change has ended. A revocation is recorded with Done alone, so that a full log cannot prevent it.
func (l *Log) Done(ctx context.Context, entry Entry, outcome error) {
	entry.Outcome = wire.OutcomeOf(outcome)
	_ = l.Write(ctx, entry) // The change stands, and its caller is told of it.
}
