package spoke

import (
	"context"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// storageOverhead is about what the hub stores beside each record.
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

// auditStart makes sure that a call above Read is on disk before it acts.
func (c *Call) auditStart(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.needed == Read || c.audited {
		return nil
	}
	record := c.record(wire.OutcomeStarted).Encode()
	bytes := 2 * (len(record) + storageOverhead) // the outcome's record repeats this one
	if err := c.spoke.auditQuotas.reserve(c.Principal(), bytes); err != nil {
		return err
	}
	c.startSent = true
	err := c.spoke.auditLog.store(ctx, record)
	if err != nil && ctx.Err() == nil {
		c.spoke.auditQuotas.adjust(c.Principal(), -bytes, -bytes) // a broken log is not the caller's fault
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
	case c.reservedBytes > 0 && extra > 0: // the error's text was not reserved
		quotas.adjust(c.Principal(), extra, extra)
	}
	if c.spoke.auditLog.append(encoded) == nil {
		c.spoke.log.Warn("cannot audit the end of a call", "call", c.ID, "outcome", record.Outcome, "error", errAuditBacklog)
	}
}

// reportRefusals audits the counts of refusals that were over their quota.
func (s *Spoke) reportRefusals(stopping bool) {
	for _, record := range s.auditQuotas.takeCounts(stopping) {
		s.log.Warn("refused calls were over their quota in the audit log, and were only counted", "caller", record.Caller, "outcome", record.Outcome, "count", record.Count)
		s.auditLog.append(record.Encode())
	}
}

func (c *Call) record(outcome string) wire.Audit {
	// Encode cuts the arguments, and notes that it did. This only saves copying the rest.
	arguments := c.arguments.JSON[:min(len(c.arguments.JSON), wire.MaxAuditArgumentBytes+1)]
	return wire.Audit{
		CallID: c.ID, Tool: c.endpoint.name, Caller: c.Caller, Owner: c.Owner,
		Role: c.Role, Needed: c.needed, Arguments: string(arguments), Outcome: outcome, Approval: c.approvalID,
	}
}
