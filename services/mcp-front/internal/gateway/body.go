package gateway

import (
	"bytes"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

const (
	maxBodyBytes = 1 << 20
	// maxDroppedBytes is how much of a refused body is read and discarded. A client that is cut off
	// while it sends would see a connection reset instead of the reason.
	maxDroppedBytes = 32 << 20

	// A large body is copied several times on its way to a spoke, and stays in
	// memory until its call ends. So only a few may be under way.
	largeBodyBytes          = 64 << 10
	maxLargeBodies          = 40
	maxLargeBodiesPerCaller = 20
)

// withBody reads a POST's body and passes it to serve, or refuses one that is past a limit.
func (g *Gateway) withBody(w http.ResponseWriter, r *http.Request, serve func(body []byte)) {
	refuseUnread := func(status int, message string) {
		_, _ = io.CopyN(io.Discard, r.Body, maxDroppedBytes) // The request is refused even if this fails.
		writeRPCError(w, status, mcp.RequestId{}, mcp.INVALID_REQUEST, message)
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, largeBodyBytes+1))
	if err == nil && len(body) > largeBodyBytes {
		caller := access.From(r.Context()).Name
		if !g.largeBodies.Acquire(caller) {
			refuseUnread(http.StatusTooManyRequests, "too many requests over 64 KiB are under way, so nothing was done; try again shortly")
			return
		}
		defer g.largeBodies.Release(caller)
		whole := bytes.NewBuffer(slices.Grow(body, max(0, int(min(r.ContentLength, maxBodyBytes))-len(body))+2*bytes.MinRead))
		_, err = whole.ReadFrom(io.LimitReader(r.Body, maxBodyBytes-largeBodyBytes))
		body = whole.Bytes()
	}
	switch {
	case len(body) > maxBodyBytes:
		refuseUnread(http.StatusRequestEntityTooLarge, "the request body is over the limit of 1 MiB; send smaller arguments")
	case err != nil:
		writeRPCError(w, http.StatusBadRequest, mcp.RequestId{}, mcp.PARSE_ERROR, "cannot read the request body: "+err.Error())
	case bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")):
		writeRPCError(w, http.StatusBadRequest, mcp.RequestId{}, mcp.INVALID_REQUEST, "batches are not supported; send one JSON-RPC message a request")
	default:
		serve(body)
	}
}

// refuseUndecoded answers a message that would take too much memory to decode.
// A tool call gets a tool error, because only that reaches the model.
func (e *endpoint) refuseUndecoded(w http.ResponseWriter, r *http.Request, body []byte, reason error) {
	var message struct {
		ID     jsontext.Value `json:"id"`
		Method mcp.MCPMethod  `json:"method"`
	}
	err := json.Unmarshal(body, &message, jsontext.AllowDuplicateNames(true))
	id, plain := plainID(message.ID)
	if err != nil || !plain {
		id = mcp.RequestId{}
	}
	if id.IsNil() || message.Method != mcp.MethodToolsCall {
		writeRPCError(w, http.StatusBadRequest, id, mcp.INVALID_REQUEST, reason.Error())
		return
	}
	call := ordinaryCall{rawID: message.ID, modern: mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion))}
	(&callResponse{w: w}).finish(e.encodeAnswer(call, wire.Reply{}, reason))
}
