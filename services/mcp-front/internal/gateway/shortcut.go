package gateway

import (
	"context"
	"mime"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/waygate/waygate/internal/wire"
)

// The shortcut is a fast path on which the front answers an ordinary tool call without mcp-go.
// mcp-go parses a call five times, and scans its result again at each level of the message around
// it. Any request that is unusual or wrong still goes to mcp-go, and a fuzz test checks that both
// paths give the same answers.

// ordinaryCall is a well-formed call of a known tool, which mcp-go would accept too.
type ordinaryCall struct {
	id     mcp.RequestId
	rawID  jsontext.Value
	tool   listedTool
	params mcp.CallToolParams
	modern bool
}

// serveShortcut answers a POST if it is an ordinary call, and reports whether it did.
func (e *endpoint) serveShortcut(w http.ResponseWriter, r *http.Request, body []byte) bool {
	call, ok := e.parseOrdinary(body)
	if !ok || !call.agreesWith(r.Header) {
		return false
	}
	ctx, release := r.Context(), func() {}
	if !call.modern { // A modern client cancels by closing the connection.
		if ctx, release, ok = e.sessions.claim(ctx, r.Header.Get(mcp.HeaderSessionID), call.id); !ok {
			return false
		}
	}
	response := &callResponse{w: w}
	reply, err := e.callOrdinary(ctx, release, call, response)
	if r.Context().Err() == nil { // Otherwise the client has gone, or its token was revoked.
		response.finish(e.encodeAnswer(call, reply, err))
	}
	return true
}

// callOrdinary runs the call, and releases its id before the answer is sent. A client may
// use the id again as soon as it has the answer.
func (e *endpoint) callOrdinary(ctx context.Context, release func(), call ordinaryCall, response *callResponse) (wire.Reply, error) {
	defer release()
	return e.gateway.callTool(ctx, call.tool, call.params, response.notify)
}

// parseOrdinary parses a body, and reports whether it is an ordinary call. It is stricter than
// mcp-go: it accepts no JSON member whose name is unknown, repeated or in another letter case.
func (e *endpoint) parseOrdinary(body []byte) (call ordinaryCall, ok bool) {
	var message struct {
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Method  mcp.MCPMethod  `json:"method"`
		Params  struct {
			Name      string         `json:"name"`
			Arguments jsontext.Value `json:"arguments"`
			Meta      *mcp.Meta      `json:"_meta"`
		} `json:"params"`
	}
	if json.Unmarshal(body, &message, json.RejectUnknownMembers(true)) != nil || message.Version != mcp.JSONRPC_VERSION || message.Method != mcp.MethodToolsCall {
		return call, false
	}
	params := mcp.CallToolParams{Name: message.Params.Name, RawArguments: []byte(message.Params.Arguments), Meta: message.Params.Meta}
	// The library refuses what it cannot decode, such as 1e400. The decoded copy is not kept, since it may be large.
	if len(params.RawArguments) > 0 && json.Unmarshal(params.RawArguments, new(any)) != nil {
		return call, false
	}
	id, plain := plainID(message.ID)
	tool, known := e.listing.Load().tools[params.Name]
	return ordinaryCall{id, message.ID, tool, params, params.Meta.ProtocolVersion() != ""}, plain && known
}

// plainID reads an id that is a string, or an integer in digits.
func plainID(raw jsontext.Value) (mcp.RequestId, bool) {
	if raw.Kind() == '"' {
		var text string
		err := json.Unmarshal(raw, &text)
		return mcp.NewRequestId(text), err == nil
	}
	number, err := strconv.ParseUint(string(raw), 10, 53)
	return mcp.NewRequestId(int64(number)), err == nil
}

// agreesWith reports whether the headers are those that the call's version of MCP requires.
func (c ordinaryCall) agreesWith(header http.Header) bool {
	if mediaType, _, err := mime.ParseMediaType(header.Get("Content-Type")); err != nil || mediaType != jsonType {
		return false
	}
	protocol := header.Get(mcp.HeaderProtocolVersion)
	if mcp.IsModernProtocol(protocol) != c.modern || !headersAgree(header, c.params.Name) {
		return false
	}
	return !c.modern || c.params.Meta.ProtocolVersion() == protocol && c.params.Meta.ClientCapabilities() != nil && header.Get(mcp.HeaderLastEventID) == ""
}
