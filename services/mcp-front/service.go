// Package mcpfront serves the tools and resources of every spoke to MCP clients.
// It knows no game.
package mcpfront

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/telemetry"
	sharedweb "github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
	"github.com/waygate/waygate/services/mcp-front/internal/gateway"
	"github.com/waygate/waygate/services/mcp-front/internal/gateway/approval"
	"github.com/waygate/waygate/services/mcp-front/internal/hubtools"
	"github.com/waygate/waygate/services/mcp-front/internal/notify"
	"github.com/waygate/waygate/services/mcp-front/internal/operator"
	"github.com/waygate/waygate/services/mcp-front/internal/statuspage"
	"github.com/waygate/waygate/services/mcp-front/internal/web"
	"github.com/waygate/waygate/services/mcp-front/internal/web/oauth"
)

const (
	drainTimeout = 9 * time.Second // This is a little longer than a spoke takes to drain.
	// settleTimeout is how long clients are held at start-up for the first spokes.
	settleTimeout = 3 * time.Second
	// announceTimeout is how much longer the front waits before it says that it is up.
	announceTimeout = 30 * time.Second
)

type settings struct {
	Addr  string   `env:"WAYGATE_ADDR" envDefault:"127.0.0.1:8770"`
	Hosts []string `env:"WAYGATE_HOSTS"`
}

// listen checks the settings and opens the listener. Run fills in the rest of the front.
func listen(from config.Settings) (f *front, err error) {
	f = &front{}
	if f.destinations, err = notify.ParseDestinations(from); err != nil {
		return nil, err
	}
	var cfg settings
	if err := from.Parse(&cfg); err != nil {
		return nil, err
	}
	publicURL, err := from.PublicURL()
	if err != nil {
		return nil, err
	}
	if f.listener, err = telemetry.Listen("WAYGATE_ADDR", cfg.Addr); err != nil {
		return nil, err
	}
	if f.hosts, err = access.NewHosts(cfg.Hosts, publicURL, f.listener.Addr().(*net.TCPAddr).IP.IsLoopback()); err != nil {
		return nil, errors.Join(err, f.listener.Close())
	}
	return f, nil
}

// Check returns why a front could not start now with these settings.
func Check(from config.Settings) error {
	f, err := listen(from)
	if err != nil {
		return err
	}
	return f.listener.Close()
}

// Run serves until ctx ends, and then lets running calls finish.
func Run(ctx context.Context, env service.Env) error {
	games, err := service.ParseGames(env.Settings)
	if err != nil {
		return err
	}
	f, err := listen(env.Settings)
	if err != nil {
		return err
	}
	f.env, f.audit, f.catalog = env, audit.New(env.Conn, env.Logger), rpc.NewCatalog(env.Conn, env.Logger)
	f.catalog.Includes = games.Includes
	f.gate = web.NewGate(f.hosts, f.audit, f.ready)
	f.server = web.NewServer(http.HandlerFunc(f.serveHTTP), env.Logger)

	// The parts outlive ctx, because calls need them until the server has drained.
	lifetime, stopParts := context.WithCancel(context.WithoutCancel(ctx))
	parts, lifetime := errgroup.WithContext(lifetime)
	parts.Go(func() error {
		if err := f.server.Serve(f.listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	err = f.start(ctx, lifetime, parts)
	if err == nil {
		select {
		case <-ctx.Done():
		case <-lifetime.Done():
		}
	}
	sharedweb.Shutdown(f.server, drainTimeout)
	stopParts()
	return errors.Join(parts.Wait(), err)
}

type front struct {
	env      service.Env
	listener net.Listener
	hosts    access.Hosts
	audit    *audit.Log
	catalog  *rpc.Catalog
	gate     *web.Gate
	server   *http.Server
	tokens   atomic.Pointer[access.TokenStore] // It is nil until the tokens are read.

	destinations []notify.Destination
}

// start waits for the hub, unless ctx ends, and then opens the gate.
func (f *front) start(ctx, lifetime context.Context, parts *errgroup.Group) error {
	env, addr := f.env, f.listener.Addr().String()
	run := func(part func(context.Context) error) { parts.Go(func() error { return part(lifetime) }) }
	run(f.catalog.Run)
	run(f.audit.Run)
	run(hubtools.New(env.SpokeConfig(wire.HubGame, wire.DefaultInstance), f.catalog, f.audit, f.storageProblems).Run)

	tokenBucket, err := service.OpenBucket(ctx, env.Conn, hubstore.TokenBucket.Name, env.Logger)
	if err != nil {
		return err
	}
	sessions, err := service.OpenBucket(ctx, env.Conn, hubstore.SessionBucket.Name, env.Logger)
	if err != nil {
		return err
	}
	frontBucket, err := service.OpenBucket(ctx, env.Conn, hubstore.FrontBucket.Name, env.Logger)
	if err != nil {
		return err
	}
	tokens, err := bus.RetryUntilAnswered(ctx, env.Conn, func() (*access.TokenStore, error) {
		return access.NewTokenStore(ctx, env.Conn, tokenBucket, f.catalog, env.Settings.DataDir(), f.hosts.Private(), env.Logger)
	})
	if err != nil {
		return err
	}
	f.tokens.Store(tokens)
	run(tokens.Run)
	notifier := notify.New(notify.Config{Destinations: f.destinations, Conn: env.Conn, Bucket: frontBucket, Spokes: f.catalog.Spokes, Logger: env.Logger})
	run(func(ctx context.Context) error {
		select {
		case <-f.catalog.Loaded(): // The notifier needs the manifests, or it would skip events.
			return notifier.Run(ctx)
		case <-ctx.Done():
			return nil
		}
	})
	publicURL := f.hosts.PublicURL()
	approvals := approval.New(approval.Config{
		Conn: env.Conn, Bucket: frontBucket, Tokens: tokens, Audit: f.audit, Logger: env.Logger,
		BaseURL: cmp.Or(publicURL, sharedweb.ListenerURL(addr, "localhost")), Asked: notifier.ApprovalAsked,
	})
	if err := errors.Join(approvals.Serve(lifetime), notifier.Serve(lifetime)); err != nil {
		return err
	}

	// The front waits for the spokes first, because a client may list the tools only once.
	f.awaitReady(ctx, lifetime, settleTimeout)
	mcp, err := gateway.New(gateway.Config{
		Conn: env.Conn, Catalog: f.catalog, Sessions: sessions, Notice: env.Notice,
		Audit: f.audit, Logger: env.Logger, Metrics: env.Metrics,
	})
	if err != nil {
		return err
	}
	run(mcp.Run)
	f.server.RegisterOnShutdown(mcp.StopStreams)
	signIns := access.SessionStore{Tokens: tokens, Bucket: sessions}
	apps := access.NewAppStore(tokens, frontBucket, publicURL)
	run(apps.Run)
	var authorization *oauth.Server
	if publicURL != "" {
		authorization = oauth.New(oauth.Config{Issuer: publicURL, Apps: apps, Bucket: sessions, Audit: f.audit, Logger: env.Logger})
	}
	f.gate.Open(&web.Site{
		Tokens: tokens, Sessions: signIns, Apps: apps, OAuth: authorization, Approvals: approvals,
		Gateway: mcp, Page: statuspage.New(env.Conn, f.catalog, f.storageProblems, env.Notice), Metrics: env.Metrics,
	})

	// The front waits longer before it announces itself. Local clients and the operator's terminal
	// can wait for a slow machine, but HTTP clients would time out.
	f.awaitReady(ctx, lifetime, announceTimeout)
	if ctx.Err() != nil || lifetime.Err() != nil {
		return ctx.Err() // Run reports the part that failed.
	}
	mcp.Refresh()
	handler := operator.Handler{
		Conn: env.Conn, Catalog: f.catalog, Tokens: tokens, Sessions: signIns, Apps: apps, Audit: f.audit,
		Addr: addr, PublicURL: publicURL, Located: func() { env.Host.TrackClient()() },
	}
	if err := handler.Serve(ctx); err != nil {
		return err
	}
	if kinds, _ := notifier.Kinds(ctx, admin.None{}); kinds.Warning() != "" { // It cannot fail.
		env.Logger.Warn(kinds.Warning())
	}
	env.Logger.Info("serving MCP", "addr", addr, "needs_token", !tokens.Open())
	env.Host.Serving(service.Serving{Addr: addr, Open: tokens.Open(), Status: hubtools.Status(f.catalog, f.storageProblems(ctx))})
	return nil
}

func (f *front) serveHTTP(w http.ResponseWriter, r *http.Request) {
	defer f.env.Host.TrackClient()()
	f.gate.ServeHTTP(w, r)
}

// ready returns why the front cannot yet serve all that it should.
func (f *front) ready() error {
	select {
	case <-f.catalog.Loaded():
	default:
		return errors.New("waiting for the hub")
	}
	if !f.env.Conn.IsConnected() {
		return errors.New("not connected to the hub")
	}
	spokes := f.catalog.Spokes()
	for _, name := range append([]string{wire.FrontService}, f.env.Host.Spokes()...) {
		if !slices.ContainsFunc(spokes, func(s rpc.Spoke) bool { return s.Service == name && !s.LastSeen.IsZero() }) {
			return fmt.Errorf("waiting for %s to announce itself", name)
		}
	}
	return nil
}

// awaitReady returns when the front is ready, the limit has passed, or either context has ended.
func (f *front) awaitReady(ctx, lifetime context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for f.ready() != nil && lifetime.Err() == nil {
		if pause.For(ctx, 5*time.Millisecond) != nil {
			return
		}
	}
}
