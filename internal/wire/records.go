package wire

import (
	"encoding/json"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
)

// RecordVersion is the newest format of Record and Audit.
const RecordVersion = 1

// Record is the body of an event or a state. Its game and instance are in the subject, and its time is the
// stream's timestamp.
type Record struct {
	V     int    `json:"v"`
	Owner string `json:"owner,omitempty"`
	// Cursor is the publisher's position in its source, such as a log, from which it resumes after a restart.
	Cursor string          `json:"cursor,omitempty"`
	Data   json.RawMessage `json:"data"`
}

// DroppedKind is the kind of event that says how many events a spoke dropped for being over its quota.
const DroppedKind = "dropped"

// These are the outcomes in the audit log, apart from the error codes.
const (
	OutcomeStarted = "started"
	OutcomeOK      = "ok"
)

// Audit is one record of the audit log. A call that runs leaves two, one before
// and one after, so that a crash in between cannot hide it.
type Audit struct {
	V            int        `json:"v,omitempty"`
	CallID       string     `json:"call_id,omitempty"`
	Tool         string     `json:"tool,omitempty"`
	Caller       string     `json:"caller,omitempty"`
	Owner        string     `json:"owner,omitempty"`
	Role         proto.Role `json:"role,omitempty"`
	Needed       proto.Role `json:"needed,omitempty"`
	Arguments    string     `json:"arguments,omitempty"`
	ArgumentsCut bool       `json:"arguments_cut,omitempty"`
	Outcome      string     `json:"outcome"`
	Detail       string     `json:"detail,omitempty"`
	Count        int        `json:"count,omitempty"`
	// Approval is the id of the request for approval that the call made or used.
	Approval string `json:"approval,omitempty"`
}

// MaxAuditArgumentBytes is how much of a call's arguments a record keeps.
const MaxAuditArgumentBytes = 4 << 10

// Encode returns the stored form, with long fields cut to size.
func (a Audit) Encode() []byte {
	const maxDetailBytes, maxToolBytes = 512, 128
	a.V = RecordVersion
	a.ArgumentsCut = len(a.Arguments) > MaxAuditArgumentBytes
	a.Arguments = plaintext.Clip(a.Arguments, MaxAuditArgumentBytes)
	a.Detail = plaintext.Clip(a.Detail, maxDetailBytes)
	a.Tool = plaintext.Clip(a.Tool, maxToolBytes)
	data, _ := Marshal(a) // Strings and numbers always encode.
	return data
}

// OutcomeOf returns the audit outcome of a call that ended with err.
func OutcomeOf(err error) string {
	if err == nil {
		return OutcomeOK
	}
	return string(proto.CodeOf(err))
}
