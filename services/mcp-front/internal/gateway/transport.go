package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

// envelope is what the front must know of a message before the library gets it.
type envelope struct {
	ID     mcp.RequestId `json:"id"`
	Method mcp.MCPMethod `json:"method"`
	Params struct {
		Name string `json:"name"`
		// Cancelled is the request that a cancellation names.
		Cancelled mcp.RequestId `json:"requestId"`
		Meta      struct {
			Protocol string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method {
	case http.MethodPost:
		e.gateway.withBody(w, r, func(body []byte) { e.servePost(w, r, body) })
	case http.MethodGet:
		e.serveStream(w, r)
	default:
		e.transport.ServeHTTP(w, r)
	}
}

func (e *endpoint) servePost(w http.ResponseWriter, r *http.Request, body []byte) {
	if err := proto.CheckSize(body); err != nil {
		e.refuseUndecoded(w, r, body, err)
		return
	}
	if e.serveShortcut(w, r, body) {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	var message envelope
	_ = json.Unmarshal(body, &message) // mcp-go answers a malformed message.
	modern, session := mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion)), r.Header.Get(mcp.HeaderSessionID)
	defer e.sessions.enterLibrary(session)()

	if lacksSession(r, message) {
		writeRPCError(w, http.StatusBadRequest, message.ID, mcp.INVALID_REQUEST,
			"there is no session yet: send initialize first, and over HTTP return its Mcp-Session-Id header with each request")
		return
	}
	if message.Method != "" && !modern && e.sessions.claimed(session, message.ID) != nil {
		// The refusal carries no id, or the client would take it for the running call's answer.
		writeRPCError(w, http.StatusOK, mcp.RequestId{}, mcp.INVALID_REQUEST, "Request ID is already in use")
		return
	}
	switch message.Method {
	case mcp.MethodNotificationCancelled:
		// Without a session, a request id could be anyone's. Such clients cancel by hanging up.
		if modern || session == "" {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		if cancel := e.sessions.claimed(session, message.Params.Cancelled); cancel != nil {
			cancel()
		}
	case mcp.MethodSubscriptionsListen:
		e.serveStream(w, r)
		return
	case mcp.MethodToolsCall:
		// A call with bad headers is left to the library, which reports that fault first.
		if _, known := e.listing.Load().tools[message.Params.Name]; !known && !message.ID.IsNil() && headersAgree(r.Header, message.Params.Name) {
			status := http.StatusOK
			if modern {
				status = http.StatusBadRequest
			}
			writeRPCError(w, status, message.ID, mcp.INVALID_PARAMS, e.unknownTool(message.Params.Name, access.From(r.Context())))
			return
		}
	}
	e.transport.ServeHTTP(w, r)
}

// lacksSession reports whether an older client has skipped initialize, which the
// library would answer with a bare 404.
func lacksSession(r *http.Request, message envelope) bool {
	protocol := r.Header.Get(mcp.HeaderProtocolVersion)
	older := message.Params.Meta.Protocol == "" && (protocol == "" || mcp.IsValidProtocolVersion(protocol) && !mcp.IsModernProtocol(protocol))
	request := message.Method != "" && !message.ID.IsNil()
	return older && request && message.Method != mcp.MethodInitialize && r.Header.Get(mcp.HeaderSessionID) == ""
}

// headersAgree reports whether a call's headers name a valid version of MCP, and repeat its tool's name if that
// version requires it.
func headersAgree(header http.Header, tool string) bool {
	protocol := header.Get(mcp.HeaderProtocolVersion)
	name := func() (string, bool) { return tool, true }
	return (protocol == "" || mcp.IsValidProtocolVersion(protocol)) &&
		mcp.ValidateStandardHeadersFunc(header.Get, protocol, mcp.MethodToolsCall, name) == nil
}

func (e *endpoint) unknownTool(name string, caller access.Principal) string {
	tools := e.listing.Load().tools
	similar := slices.DeleteFunc(slices.Sorted(maps.Keys(tools)), func(known string) bool {
		alike := name != "" && strings.Contains(known, strings.ToLower(name)) || strings.HasSuffix(name, tools[known].Name)
		return !alike || !tools[known].visibleTo(caller)
	})
	if len(similar) > 0 {
		return fmt.Sprintf("unknown tool %.80q; did you mean %s?", name, strings.Join(similar[:min(len(similar), 5)], " or "))
	}
	return fmt.Sprintf("unknown tool %.80q; list the tools again (`waygate tools`) to see which there are", name)
}

// serveStream serves a request that stays open for notifications.
func (e *endpoint) serveStream(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
		http.Error(w, "This is Waygate's MCP address. Give it to an MCP client that speaks Streamable HTTP.", http.StatusNotAcceptable)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(e.streaming, cancel)()
	if session := r.Header.Get(mcp.HeaderSessionID); r.Method == http.MethodGet && session != "" {
		ctx = e.gateway.notices.followSession(ctx, e.mcp, session)
	}
	e.transport.ServeHTTP(w, r.WithContext(ctx))
}

func writeRPCError(w http.ResponseWriter, status int, id mcp.RequestId, code int, message string) {
	web.WriteJSON(w, status, mcp.NewJSONRPCError(id, code, message, nil))
}
