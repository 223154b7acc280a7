package spoke

import (
	"context"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// storageOverhead is roughly how many bytes the hub stores beside each record.
const storageOverhead = 64

// SetAuditArguments replaces the arguments that the audit log shows for this call.
// It is for a handler that converts part of them itself, and must come before
// [Call.Require]. The value must encode as JSON.
func (c *Call) SetAuditArguments(arguments any) error {
	encoded, err := wire.Marshal(arguments)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.arguments.JSON = encoded
	return nil
}

// auditStart writes the start of a call above Read to the audit log, and returns once that is on disk.
func (c *Call) auditStart(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.needed == Read || c.audited {
		return nil
	}
	record := c.record(wire.OutcomeStarted).Encode()
	bytes := 2 * (len(record) + storageOverhead) // The record of the outcome will be about as large again.
	if err := c.spoke.auditQuotas.reserve(c.Principal(), bytes); err != nil {
		return err
	}
	c.startSent = true
	err := c.spoke.auditLog.store(ctx, record)
	if err != nil && ctx.Err() == nil {
		// The quota is refunded, because a broken log is not the caller's fault.
		c.spoke.auditQuotas.adjust(c.Principal(), -bytes, -bytes)
		if c.endpoint.readOnly {
			return nil
		}
		return Errorf(Unavailable, "nothing was done, because the audit log cannot be written (%w); the hub's disk may be full: run `waygate doctor`", err)
	}
	c.reservedBytes += bytes
	if err != nil {
		return notStarted(ctx)
	}
	c.audited = true
	return nil
}

// auditEnd records a call's outcome. It does not wait for the disk, because the call has already acted.
func (c *Call) auditEnd(outcome error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.needed == Read && proto.CodeOf(outcome) != Forbidden {
		return
	}
	record := c.record(wire.OutcomeOf(outcome))
	if outcome != nil {
		record.Detail = outcome.Error()
	}
	encoded, quotas := record.Encode(), c.spoke.auditQuotas
	switch extra := len(encoded) - c.reservedBytes/2; {
	case !c.startSent && !quotas.allowRefusal(c.Principal(), record.Outcome, len(encoded)+storageOverhead):
		return
	case outcome == nil:
		quotas.adjust(c.Principal(), 0, -c.reservedBytes)
	case c.reservedBytes > 0 && extra > 0: // The error's text was not part of the reservation.
		quotas.adjust(c.Principal(), extra, extra)
	}
	if c.spoke.auditLog.append(encoded) == nil {
		c.spoke.log.Warn("cannot audit the end of a call", "call", c.ID, "outcome", record.Outcome, "error", errAuditBacklog)
	}
}

// reportRefusals writes to the audit log how many refused calls were left out of it for being over their quota.
func (s *Spoke) reportRefusals(stopping bool) {
	for _, record := range s.auditQuotas.takeCounts(stopping) {
		s.log.Warn("refused calls were over their quota in the audit log, and were only counted", "caller", record.Caller, "outcome", record.Outcome, "count", record.Count)
		s.auditLog.append(record.Encode())
	}
}

func (c *Call) record(outcome string) wire.Audit {
	// The arguments are cut one byte past the limit, to save copying the rest. Encode makes the real cut,
	// and records that it did.
	arguments := c.arguments.JSON[:min(len(c.arguments.JSON), wire.MaxAuditArgumentBytes+1)]
	return wire.Audit{
		CallID: c.ID, Tool: c.endpoint.name, Caller: c.Caller, Owner: c.Owner,
		Role: c.Role, Needed: c.needed, Arguments: string(arguments), Outcome: outcome, Approval: c.approvalID,
	}
}
