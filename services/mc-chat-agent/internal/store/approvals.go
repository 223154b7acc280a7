package store

import (
	"context"
	"encoding/json"
	"slices"
)

const approvalsKey = "approvals"

// HeldCall is a tool call that waits for an admin's approval. The front's limits on requests cap how many there are.
type HeldCall struct {
	// Approval is the id of its request.
	Approval  string          `json:"approval"`
	Question  Question        `json:"question"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

// HeldCalls returns the calls that wait for approval, oldest first.
func (s *Store) HeldCalls(ctx context.Context) ([]HeldCall, error) {
	return load[[]HeldCall](ctx, s, approvalsKey)
}

// Hold records a call, unless one already waits for the same approval.
func (s *Store) Hold(ctx context.Context, call HeldCall) error {
	return update(ctx, s, approvalsKey, func(calls *[]HeldCall) bool {
		known := slices.ContainsFunc(*calls, func(c HeldCall) bool { return c.Approval == call.Approval })
		*calls = append(*calls, call)
		return !known
	})
}

// Release forgets the call that waits for an approval.
func (s *Store) Release(ctx context.Context, approval string) error {
	return update(ctx, s, approvalsKey, func(calls *[]HeldCall) bool {
		before := len(*calls)
		*calls = slices.DeleteFunc(*calls, func(c HeldCall) bool { return c.Approval == approval })
		return len(*calls) < before
	})
}
