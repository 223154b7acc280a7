package wire

import (
	"crypto/rand"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
)

// MaxPayload is the largest message that the hub carries.
const MaxPayload = 8 << 20

// Header names.
const (
	HeaderCallID        = "Waygate-Call-Id"
	HeaderCaller        = "Waygate-Caller"
	HeaderCallerKind    = "Waygate-Caller-Kind"
	HeaderOwner         = "Waygate-Owner"
	HeaderPlayer        = "Waygate-Player"
	HeaderPlayerTrust   = "Waygate-Player-Trust"
	HeaderApproveWrites = "Waygate-Approve-Writes"
	HeaderTimeout       = "Waygate-Timeout"
	HeaderDeadline      = "Waygate-Deadline"
	HeaderProgress      = "Waygate-Progress"
	HeaderReply         = "Waygate-Reply"
	HeaderPrivate       = "Waygate-Private"
)

const (
	replyError   = "error"
	replyPicture = "picture"
)

var (
	idPattern   = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	codePattern = regexp.MustCompile(`^[a-z_]{1,32}$`)
)

// NewID returns a random id for a call or a process.
func NewID() string { return rand.Text() }

// CallHeader is what travels beside a call's arguments.
type CallHeader struct {
	ID string
	// Principal is the caller. Its Role is sent in the subject, and not in the header.
	proto.Principal
	Progress bool
	// Timeout counts from when the spoke reads the call. Zero means the tool's own.
	Timeout time.Duration
	// Deadlines maps the id of each spoke process that the caller knows to the uptime
	// which that process will have when the call expires. Unlike Timeout this counts the
	// time spent on the way, and unlike a time of day it holds when clocks disagree.
	Deadlines map[string]time.Duration
}

// Encode returns the NATS form of the header.
func (c CallHeader) Encode() nats.Header {
	header := nats.Header{HeaderCallID: {c.ID}, HeaderTimeout: {formatMillis(c.Timeout)}}
	encodePrincipal(header, c.Principal)
	if c.Progress {
		header.Set(HeaderProgress, "true")
	}
	for process, uptime := range c.Deadlines {
		header.Add(HeaderDeadline, process+"="+formatMillis(uptime))
	}
	return header
}

// DecodeCallHeader reads a call's header, in which every field is optional.
func DecodeCallHeader(header nats.Header) (CallHeader, error) {
	c := CallHeader{ID: header.Get(HeaderCallID), Progress: header.Get(HeaderProgress) == "true"}
	if c.ID == "" {
		c.ID = NewID()
	}
	if !idPattern.MatchString(c.ID) {
		return CallHeader{}, badHeader(HeaderCallID, "1 to 64 letters, digits, hyphens and underscores")
	}
	var err error
	if c.Principal, err = decodePrincipal(header); err != nil {
		return CallHeader{}, err
	}
	if value := header.Get(HeaderTimeout); value != "" {
		if c.Timeout, err = parseMillis(value); err != nil {
			return CallHeader{}, badHeader(HeaderTimeout, "a number of milliseconds")
		}
	}
	for _, value := range header.Values(HeaderDeadline) {
		process, uptime, _ := strings.Cut(value, "=")
		if c.Deadlines == nil {
			c.Deadlines = map[string]time.Duration{}
		}
		if c.Deadlines[process], err = parseMillis(uptime); err != nil {
			return CallHeader{}, badHeader(HeaderDeadline, "<process>=<uptime in milliseconds>")
		}
	}
	return c, nil
}

func badHeader(name, want string) error {
	return proto.Errorf(proto.InvalidArguments, "the %s header must be %s", name, want)
}

func formatMillis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

func parseMillis(s string) (time.Duration, error) {
	ms, err := strconv.ParseUint(s, 10, 42) // 42 bits are 139 years, which a Duration can hold.
	return time.Duration(ms) * time.Millisecond, err
}

// ProgressReport is the body of a message in the Progress family.
type ProgressReport struct {
	Done    float64 `json:"done"`
	Total   float64 `json:"total,omitempty"`
	Message string  `json:"message,omitempty"`
}

// Reply is a successful call's answer.
type Reply struct {
	Result json.RawMessage `json:"result"`
	PNG    []byte          `json:"png,omitempty"`
	// Private is true when only the caller may be shown the answer. DecodeReply
	// sets it beside an error too.
	Private bool `json:"-"`
}

// MarkPrivate marks an encoded result or error as for its caller alone.
func MarkPrivate(reply *nats.Msg) {
	if reply.Header == nil {
		reply.Header = nats.Header{}
	}
	reply.Header.Set(HeaderPrivate, "true")
}

// Encode returns the NATS form of the reply, without a subject.
func (r Reply) Encode() (*nats.Msg, error) {
	if len(r.PNG) == 0 {
		return &nats.Msg{Data: r.Result}, nil
	}
	body, err := Marshal(r)
	return &nats.Msg{Header: nats.Header{HeaderReply: {replyPicture}}, Data: body}, err
}

// EncodeError returns the NATS form of a failed call's answer, without a subject.
func EncodeError(err error) *nats.Msg {
	const maxMessageBytes = 16 << 10
	failure := proto.Error{Code: proto.CodeOf(err), Message: plaintext.Clip(err.Error(), maxMessageBytes), Approval: proto.ApprovalOf(err)}
	body, _ := Marshal(failure) // Strings, and a time that came from JSON, always encode.
	return &nats.Msg{Header: nats.Header{HeaderReply: {replyError}}, Data: body}
}

// DecodeReply reads an answer. A Result that it returns is a valid JSON object.
func DecodeReply(msg *nats.Msg) (Reply, error) {
	reply, err := decodeBody(msg)
	reply.Private = msg.Header.Get(HeaderPrivate) == "true"
	return reply, err
}

// DecodeResult reads an answer, and decodes its result.
func DecodeResult[T any](msg *nats.Msg) (result T, err error) {
	reply, err := decodeBody(msg)
	if err == nil {
		err = json.Unmarshal(reply.Result, &result)
	}
	return result, err
}

func decodeBody(msg *nats.Msg) (Reply, error) {
	reply := Reply{Result: msg.Data}
	switch msg.Header.Get(HeaderReply) {
	case replyError:
		var failure proto.Error
		if json.Unmarshal(msg.Data, &failure) == nil && codePattern.MatchString(string(failure.Code)) {
			return Reply{}, &failure
		}
		reply = Reply{}
	case replyPicture:
		if reply = (Reply{}); json.Unmarshal(msg.Data, &reply) != nil {
			reply = Reply{}
		}
	}
	if !IsObject(reply.Result) {
		return Reply{}, proto.Errorf(proto.Internal, "the spoke's reply is not a JSON object, so the outcome is unknown; report this to its author")
	}
	return reply, nil
}
