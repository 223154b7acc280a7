package wire

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
)

// MaxApprovalArgumentBytes limits the arguments of a call that needs approval, since a person must read them.
const MaxApprovalArgumentBytes = 16 << 10

// ApprovalState says how far a request for approval has got.
type ApprovalState string

// The states of a request for approval.
const (
	ApprovalPending  ApprovalState = "pending"
	ApprovalApproved ApprovalState = "approved"
	ApprovalDenied   ApprovalState = "denied"
	// ApprovalUsed means that the call was allowed to start.
	ApprovalUsed ApprovalState = "used"
	// ApprovalExpired means that nobody decided in time, or that the call was not made again in time.
	ApprovalExpired ApprovalState = "expired"
)

// ApprovalRequest is the body of a message in the Approvals family. With Call it uses that
// call's approval, or asks for one. With ID it only asks for the state of an earlier request.
type ApprovalRequest struct {
	Call *ApprovalCall `json:"call,omitempty"`
	// Attempt is a new random id for each call. A repeat with the same one gets the
	// same answer, so a request whose answer was lost can be sent again.
	Attempt string `json:"attempt,omitempty"`
	ID      string `json:"id,omitempty"`
}

// ApprovalCall is a call that needs a higher role than its caller has.
type ApprovalCall struct {
	Tool string `json:"tool"`
	// Arguments are as proto.Schema.Convert returns them, with each object's keys sorted, so equal calls
	// have equal bytes.
	Arguments json.RawMessage `json:"arguments"`
	Kind      proto.Kind      `json:"kind"`
	Caller    string          `json:"caller"`
	Owner     string          `json:"owner,omitempty"`
	Player    string          `json:"player,omitempty"`
	Needed    proto.Role      `json:"needed"`
}

// ApprovalAnswer is the front's answer to an ApprovalRequest.
type ApprovalAnswer struct {
	proto.Approval
	// State is ApprovalUsed, in answer to a call, only if that very attempt may go ahead.
	State ApprovalState `json:"state"`
	// Role is the role that was asked for.
	Role proto.Role `json:"role,omitempty"`
}

// Asker says in words who made the call.
func (c ApprovalCall) Asker() string {
	switch {
	case c.Kind == proto.KindChat:
		return visible(c.Player) + " (an operator, in chat)"
	case c.Owner != "":
		return visible(c.Caller) + " (for the owner " + visible(c.Owner) + ")"
	default:
		return visible(c.Caller)
	}
}

// ArgumentLines returns each argument as "name: value", for a person who must see exactly what would run.
func (c ApprovalCall) ArgumentLines() (lines []string) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(c.Arguments, &fields) != nil {
		return []string{visible(string(c.Arguments))}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := escapeInvisible(string(fields[name]))
		if text := ""; fields[name][0] == '"' && json.Unmarshal(fields[name], &text) == nil {
			value = visible(text)
		}
		lines = append(lines, visible(name)+": "+value)
	}
	return lines
}

// Summary returns the tool and its arguments on one line.
func (c ApprovalCall) Summary() string {
	if lines := c.ArgumentLines(); len(lines) > 0 {
		return c.Tool + " (" + strings.Join(lines, ", ") + ")"
	}
	return c.Tool
}

// visible returns text as it is, unless a reader could miss or mistake a part of it. It is then quoted, with escapes.
func visible(text string) string {
	if text == "" || text != strings.TrimSpace(text) || text[0] == '"' || strings.ContainsFunc(text, plaintext.IsInvisible) {
		return escapeInvisible(strconv.Quote(text))
	}
	return text
}

func escapeInvisible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if plaintext.IsInvisible(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
