package gateway

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

const restoreRetry = time.Second

// notices tells each open stream of changes to the resources that it subscribed to. mcp-go's own
// broadcast would reach every older client and no modern one. A modern client is one whose version
// of MCP has no sessions (see mcp.IsModernProtocol).
type notices struct {
	saved *subscriptions

	mu        sync.Mutex
	followers map[*follower]struct{}
}

type follower struct {
	caller access.Principal
	// key is the key of the saved subscriptions. It is empty for a modern client, which has none.
	key     string
	uris    []string
	deliver func(uri string)
}

// resumedKey marks the context of a session's notification stream.
type resumedKey struct{}

func newNotices(bucket jetstream.KeyValue, logger *slog.Logger) *notices {
	return &notices{saved: &subscriptions{bucket: bucket, log: logger}, followers: map[*follower]struct{}{}}
}

func (n *notices) addHooks(hooks *server.Hooks) {
	hooks.AddBeforeSubscriptionsListen(func(ctx context.Context, _ any, listen *mcp.SubscriptionsListenRequest) {
		n.followListener(ctx, listen.Params.Notifications.ResourceSubscriptions)
	})
	hooks.AddAfterSubscribe(func(ctx context.Context, _ any, request *mcp.SubscribeRequest, _ *mcp.EmptyResult) {
		n.change(ctx, func(uris []string) []string { return withURI(uris, request.Params.URI) })
	})
	hooks.AddAfterUnsubscribe(func(ctx context.Context, _ any, request *mcp.UnsubscribeRequest, _ *mcp.EmptyResult) {
		n.change(ctx, func(uris []string) []string { return withoutURI(uris, request.Params.URI) })
	})
	hooks.AddOnRegisterSession(func(ctx context.Context, session server.ClientSession) {
		// The client is told that the lists may have changed. A stream registers its session only
		// if the session began before the front restarted.
		if ctx.Value(resumedKey{}) != nil {
			notify(session, mcp.MethodNotificationToolsListChanged, nil)
			notify(session, mcp.MethodNotificationResourcesListChanged, nil)
		}
	})
}

// followListener serves a modern client, which names its resources as it opens the stream.
func (n *notices) followListener(ctx context.Context, uris []string) {
	session := server.ClientSessionFromContext(ctx)
	filtered, ok := session.(server.SessionWithSubscriptionFilter)
	if !ok {
		return
	}
	n.add(ctx, &follower{caller: access.From(ctx), uris: uris, deliver: func(uri string) {
		if _, acknowledged := filtered.SubscriptionFilter(); acknowledged { // No notice may precede the acknowledgement.
			notify(session, mcp.MethodNotificationResourceUpdated, map[string]any{"uri": uri})
		}
	}})
}

// followSession serves an older client, which subscribes in separate requests.
// It returns the context to serve the stream with.
func (n *notices) followSession(ctx context.Context, mcpServer *server.MCPServer, session string) context.Context {
	caller := access.From(ctx)
	f := &follower{caller: caller, key: subscriptionKey(caller, session), deliver: func(uri string) {
		// A client that reads slowly misses a notice, and holds up nobody.
		_ = mcpServer.SendNotificationToSpecificClient(session, mcp.MethodNotificationResourceUpdated, map[string]any{"uri": uri})
	}}
	n.add(ctx, f)
	if !n.restore(ctx, f) {
		// The hub is unreachable, so restore is retried for as long as the stream is open.
		go func() {
			for pause.For(ctx, restoreRetry) == nil {
				if n.restore(ctx, f) {
					return
				}
			}
		}()
	}
	return context.WithValue(ctx, resumedKey{}, true)
}

// restore gives a follower its saved subscriptions, if they can be read now.
func (n *notices) restore(ctx context.Context, f *follower) bool {
	return n.saved.read(ctx, f.key, func(uris []string) {
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, uri := range uris {
			f.uris = withURI(f.uris, uri)
		}
	}) == nil
}

// add keeps a follower until ctx ends.
func (n *notices) add(ctx context.Context, f *follower) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.followers[f] = struct{}{}
	context.AfterFunc(ctx, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.followers, f)
	})
}

// change edits the subscriptions of the session in ctx: those saved, and those of its open streams.
func (n *notices) change(ctx context.Context, edit func([]string) []string) {
	key := subscriptionKey(access.From(ctx), server.ClientSessionFromContext(ctx).SessionID())
	n.saved.edit(ctx, key, edit)
	n.mu.Lock()
	defer n.mu.Unlock()
	for f := range n.followers {
		if f.key == key {
			f.uris = edit(f.uris)
		}
	}
}

func (n *notices) send(uri string, mayKnow func(access.Principal) bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for f := range n.followers {
		if slices.Contains(f.uris, uri) && mayKnow(f.caller) {
			f.deliver(uri)
		}
	}
}

func notify(session server.ClientSession, method string, params map[string]any) {
	notification := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION}
	notification.Method, notification.Params.AdditionalFields = method, params
	select {
	case session.NotificationChannel() <- notification:
	default:
	}
}
