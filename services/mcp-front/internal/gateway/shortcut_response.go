package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/waygate/waygate/internal/wire"
)

// callResponse writes the response to a call on the shortcut: one JSON message, or an event stream
// if progress comes first. Write errors are ignored, because a write fails only if the client has
// gone, which also cancels the call.
type callResponse struct {
	w         http.ResponseWriter
	streaming bool
}

func (r *callResponse) notify(method string, params map[string]any) {
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
	}
	notification := mcp.Notification{Method: method, Params: mcp.NotificationParams{AdditionalFields: params}}
	message, _ := json.Marshal(mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: notification}) // Its values came from JSON.
	r.writeEvent(message)
}

func (r *callResponse) finish(message []byte) {
	if r.streaming {
		r.writeEvent(message)
		return
	}
	r.w.Header().Set("Content-Type", jsonType)
	r.w.Header().Set("Content-Length", strconv.Itoa(len(message)+1))
	_, _ = r.w.Write(append(message, '\n'))
}

func (r *callResponse) writeEvent(message []byte) {
	fmt.Fprintf(r.w, "event: message\ndata: %s\n\n", message)
	_ = http.NewResponseController(r.w).Flush()
}

// encodeAnswer returns the message that ends a call, on one line.
func (e *endpoint) encodeAnswer(call ordinaryCall, reply wire.Reply, err error) []byte {
	const framingBytes = 256
	message := make([]byte, 0, framingBytes+len(reply.Result)*5/2)
	message = append(message, `{"jsonrpc":"2.0","id":`...)
	message = append(message, call.rawID...)
	message = append(message, `,"result":`...)

	if err != nil || len(reply.PNG) > 0 || !fitsOnALine(reply.Result) {
		result := toolResult(reply, err)
		if call.modern {
			result.SetResultType(mcp.ResultTypeComplete)
			result.EnsureResultMeta().SetServerInfo(e.server)
		}
		encoded, _ := json.Marshal(result) // The catalog has checked the spoke's JSON.
		return append(append(message, encoded...), '}')
	}

	message = append(message, `{"content":[{"type":"text","text":`...)
	message = appendQuoted(message, reply.Result)
	message = append(message, `}],"structuredContent":`...)
	message = append(message, reply.Result...)
	if call.modern {
		server, _ := json.Marshal(e.server) // Two strings always encode.
		message = fmt.Appendf(message, `,"resultType":%q,"_meta":{%q:%s}`, mcp.ResultTypeComplete, mcp.MetaKeyServerInfo, server)
	}
	return append(message, "}}"...)
}

// fitsOnALine reports whether valid JSON has no control character, and nothing
// at which a reader of an event stream might end a line.
func fitsOnALine(object []byte) bool {
	for _, character := range []string{"\n", "\r", "\t", "\u2028", "\u2029"} {
		if bytes.Contains(object, []byte(character)) {
			return false
		}
	}
	return true
}

// appendQuoted makes a JSON string of UTF-8 text that has no control characters.
func appendQuoted(to, text []byte) []byte {
	to = append(to, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			to = append(to, '\\')
		}
		to = append(to, c)
	}
	return append(to, '"')
}
