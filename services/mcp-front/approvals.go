package mcpfront

import (
	"context"
	"errors"
	"net"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/services/mcp-front/internal/gateway/approval"
	"github.com/waygate/waygate/services/mcp-front/internal/notify"
)

// startApprovals starts the approvals, and the notifications that tell of them and of events. Both
// keep their records in bucket. They serve spokes and the waygate command until ctx ends.
func (f *front) startApprovals(ctx context.Context, bucket jetstream.KeyValue, run func(func(context.Context) error)) (*approval.Store, error) {
	conn, logger := f.env.Conn, f.env.Logger
	f.notifier = notify.New(notify.Config{Destinations: f.destinations, Conn: conn, Bucket: bucket, Spokes: f.catalog.Spokes, Logger: logger})
	run(func(ctx context.Context) error {
		select {
		case <-f.catalog.Loaded(): // The notifier needs the manifests, or it would skip events.
			return f.notifier.Run(ctx)
		case <-ctx.Done():
			return nil
		}
	})
	approvals := approval.New(approval.Config{Conn: conn, Bucket: bucket, Tokens: f.tokens.Load(), Audit: f.audit, Logger: logger, BaseURL: f.linkBase(), Asked: f.notifier.ApprovalAsked})
	return approvals, errors.Join(
		approvals.Serve(ctx),
		admin.TestNotifications.Serve(ctx, conn, f.notifier.Test),
		admin.NotificationKinds.Serve(ctx, conn, f.notifier.Kinds),
	)
}

// linkBase returns the front's base URL for links that are made outside an HTTP request, where
// there is no Host header to use.
func (f *front) linkBase() string {
	if public := f.hosts.PublicURL(); public != "" {
		return public
	}
	host, port, _ := net.SplitHostPort(f.addr) // A listener's address always splits.
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port)
}
