package bridge

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/waygate/internal/client"
)

// reopenInterval is the pause before a notification stream is opened again. The bridge does that itself,
// because a client on stdio cannot see that the front restarted.
const reopenInterval = 500 * time.Millisecond

// initialize relays the initialize request of an MCP revision that has sessions, and opens the session's
// notification stream.
func (b *bridge) initialize(ctx context.Context, m message) {
	var id string
	b.call(ctx, m, client.Exchange{
		OnHeader: func(header http.Header) { id = header.Get(mcp.HeaderSessionID) },
		OnMessage: func(raw json.RawMessage) {
			var answer struct {
				Result struct{ ProtocolVersion string }
			}
			_ = json.Unmarshal(raw, &answer) // An error response has no session id, so answer is not used then.
			b.write(raw)
			if id != "" {
				b.startSession(http.Header{mcp.HeaderSessionID: {id}, mcp.HeaderProtocolVersion: {answer.Result.ProtocolVersion}})
			}
		},
	})
}

func (b *bridge) startSession(header http.Header) {
	b.mu.Lock()
	defer b.mu.Unlock()
	first := len(b.session) == 0
	if b.session = header; first {
		b.work.Go(b.followSession)
	}
}

func (b *bridge) sessionHeader() http.Header {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.session
}

// followSession relays a session's notifications, and reopens their stream whenever it ends.
func (b *bridge) followSession() {
	relay := func(raw json.RawMessage) {
		if method := methodOf(raw); method != "" && method != mcp.MethodPing { // Pings only keep the HTTP stream alive.
			b.write(raw)
		}
	}
	pause.Repeat(b.streams, reopenInterval, func() {
		_ = b.front.Do(b.streams, client.Exchange{Method: http.MethodGet, Header: b.sessionHeader(), Passive: true, Stream: true, OnMessage: relay})
	})
}

func (b *bridge) endSession(ctx context.Context) {
	if session := b.sessionHeader(); len(session) > 0 {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = b.front.Do(ctx, client.Exchange{Method: http.MethodDelete, Header: session, Passive: true, OnMessage: func(json.RawMessage) {}}) // If this fails, the session expires.
	}
}

// listen relays subscriptions/listen, which sessionless revisions of MCP use, until it is answered or cancelled.
func (b *bridge) listen(ctx context.Context, m message) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	acknowledged := false
	relay := func(raw json.RawMessage) {
		switch method := methodOf(raw); {
		case method == "":
			b.write(raw)
			stop()
		case method != mcp.MethodNotificationSubscriptionsAcknowledged:
			b.write(raw)
		case acknowledged:
			b.catchUp(raw)
		default:
			acknowledged = true
			b.write(raw)
		}
	}
	pause.Repeat(ctx, reopenInterval, func() {
		err := b.front.Do(ctx, client.Exchange{Method: http.MethodPost, Header: b.header(m), Body: m.raw, Passive: acknowledged, Stream: true, OnMessage: relay})
		if err != nil && !acknowledged && ctx.Err() == nil {
			b.fail(m.ID, mcp.INTERNAL_ERROR, err.Error())
			stop()
		}
	})
}

// catchUp tells the client that the lists of tools and resources may have changed. It is called
// in place of relaying the acknowledgement of a reopened stream, which may have missed changes.
func (b *bridge) catchUp(acknowledgement json.RawMessage) {
	var ack struct {
		Params struct {
			Meta          map[string]any `json:"_meta"` // This is the type that mcp-go uses for it.
			Notifications mcp.SubscriptionFilter
		}
	}
	_ = json.Unmarshal(acknowledgement, &ack) // If it is malformed, no notification is sent.
	for method, wanted := range map[string]bool{
		mcp.MethodNotificationToolsListChanged:     ack.Params.Notifications.ToolsListChanged,
		mcp.MethodNotificationResourcesListChanged: ack.Params.Notifications.ResourcesListChanged,
	} {
		if wanted {
			notice := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION}
			notice.Method, notice.Params.Meta = method, ack.Params.Meta
			b.send(notice)
		}
	}
}
