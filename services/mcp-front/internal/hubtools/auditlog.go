package hubtools

import (
	"cmp"
	"context"
	"time"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
)

type auditPage struct {
	Entries []auditEntry `json:"entries"`
	pageEnd
}

type auditEntry struct {
	At time.Time `json:"at"`
	wire.Address
	wire.Audit
}

func (t tools) auditLog(ctx context.Context, call *spoke.Call, args pageArguments) (page auditPage, err error) {
	t.audit.Flush(ctx)

	// A call has two records, for its start and its end. The first is shown only if there is no
	// second. The start of this very call is left out too.
	type callKey struct {
		wire.Address
		id string
	}
	ended := map[callKey]bool{}
	var lookErr error
	toEntry := func(msg hubstore.Stored, given cursor) (auditEntry, bool, error) {
		entry := auditEntry{At: msg.At.UTC(), Address: msg.Address()}
		if err := wire.DecodeVersioned(msg.Data, wire.RecordVersion, &entry.Audit); err != nil {
			return entry, false, err
		}
		entry.V = 0
		key := callKey{entry.Address, entry.CallID}
		if entry.Outcome == wire.OutcomeStarted {
			if !ended[key] && args.Cursor != "" && lookErr == nil {
				ended[key], lookErr = t.endWasGiven(ctx, msg, entry.CallID, given)
			}
			return entry, !ended[key] && entry.CallID != call.ID, nil
		}
		ended[key] = true
		return entry, true, nil
	}
	page.Entries, page.pageEnd, err = pager[auditEntry]{
		stream:  hubstore.AuditStream,
		tail:    hubstore.TailAudit,
		filter:  wire.Audits.Subject(cmp.Or(args.Game, "*"), "*", "*"),
		perItem: 3, // A call has two records, and this call's own start needs room too.
		convert: toEntry,
	}.page(ctx, t, args)
	if lookErr != nil {
		return auditPage{}, unreadable(lookErr)
	}
	return page, err
}

// endWasGiven reports whether an earlier page showed a call's second record. It searches only as
// far after the first record as a call can last.
func (t tools) endWasGiven(ctx context.Context, started hubstore.Stored, callID string, given cursor) (found bool, err error) {
	latest := started.At.Add(wire.MaxTimeout + time.Minute)
	err = hubstore.ScanAudit(ctx, t.js, wire.Audits.Of(started.Address()), given.oldest, func(msg hubstore.Stored) bool {
		if msg.Sequence > given.newest {
			return false
		}
		var record wire.Audit
		found = wire.DecodeVersioned(msg.Data, wire.RecordVersion, &record) == nil && record.CallID == callID
		return !found && msg.At.Before(latest)
	})
	return found, err
}
