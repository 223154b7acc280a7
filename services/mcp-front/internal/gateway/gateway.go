// Package gateway turns MCP requests into calls on the hub.
package gateway

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
)

// allGames is the key of the endpoint that serves every game.
const allGames = ""

// Config holds the dependencies of a Gateway.
type Config struct {
	Conn    *nats.Conn
	Catalog *rpc.Catalog
	// Sessions keeps clients' resource subscriptions across a restart.
	Sessions jetstream.KeyValue
	// Notice, if set, is put before the MCP instructions.
	Notice  string
	Audit   *audit.Log
	Logger  *slog.Logger
	Metrics prometheus.Registerer
}

// Gateway serves /mcp and /mcp/<game>. Requests must carry an access.Principal.
type Gateway struct {
	Config
	metrics *metrics
	notices *notices
	changes *nats.Subscription

	// largeBodies counts the large requests that are under way, by caller.
	largeBodies *web.ConcurrencyLimiter

	// streaming is the parent context of all notification streams. StopStreams ends it, so that
	// they do not hold up a shutdown.
	streaming   context.Context
	stopStreams context.CancelFunc

	mu        sync.RWMutex
	endpoints map[string]*endpoint // The key is the game's id.
}

// New returns a gateway that serves what the catalog has now, and passes on
// every later change of a resource. Run releases what it holds.
func New(cfg Config) (_ *Gateway, err error) {
	g := &Gateway{
		Config:    cfg,
		metrics:   newMetrics(cfg.Metrics, cfg.Catalog),
		notices:   newNotices(cfg.Sessions, cfg.Logger),
		endpoints: map[string]*endpoint{},

		largeBodies: web.NewConcurrencyLimiter(maxLargeBodiesPerCaller, maxLargeBodies),
	}
	g.streaming, g.stopStreams = context.WithCancel(context.Background())
	g.endpoints[allGames] = newEndpoint(g, allGames)
	g.Refresh()
	if g.changes, err = g.Conn.Subscribe(wire.Changes.All(), g.resourceChanged); err != nil {
		return nil, fmt.Errorf("subscribe to changes of resources: %w", err)
	}
	bus.AwaitSubscriptions(g.Conn)
	return g, nil
}

// Run follows the catalog until ctx ends.
func (g *Gateway) Run(ctx context.Context) error {
	defer g.changes.Unsubscribe() //nolint:errcheck // fails only once the connection is closed
	for {
		select {
		case <-g.Catalog.Changed():
			g.Refresh()
		case <-ctx.Done():
			g.mu.RLock()
			defer g.mu.RUnlock()
			for _, e := range g.endpoints {
				e.close()
			}
			return nil
		}
	}
}

// StopStreams ends the notification streams. Running calls continue.
func (g *Gateway) StopStreams() { g.stopStreams() }

// Refresh brings the endpoints up to date with the catalog.
func (g *Gateway) Refresh() {
	g.mu.Lock()
	defer g.mu.Unlock()
	spokes := g.Catalog.Spokes()
	for _, spoke := range spokes {
		if spoke.State != wire.Rejected && g.endpoints[spoke.Game] == nil {
			g.endpoints[spoke.Game] = newEndpoint(g, spoke.Game)
		}
	}
	for game, e := range g.endpoints {
		if game == allGames || slices.ContainsFunc(spokes, func(s rpc.Spoke) bool { return s.Game == game }) {
			e.offer(newListing(game, spokes))
			continue
		}
		// The game has no instance left, because the operator has run `waygate forget`.
		delete(g.endpoints, game)
		e.close()
		g.metrics.forget(game)
	}
}

// ServeMCP serves one game's endpoint, or with an empty game the one for all.
// The error is for the caller to write.
func (g *Gateway) ServeMCP(w http.ResponseWriter, r *http.Request, game string) error {
	if game != allGames {
		if err := g.authorize(r.Context(), rpc.Request{Game: game}, proto.Read); err != nil {
			return err
		}
	}
	g.mu.RLock()
	e := g.endpoints[game]
	g.mu.RUnlock()
	if e == nil {
		return proto.Errorf(proto.NotFound, "no game called %.40q has connected; use /mcp, or one of: %s", game, g.routes(access.From(r.Context())))
	}
	e.ServeHTTP(w, r)
	return nil
}

func (g *Gateway) routes(caller access.Principal) string {
	g.mu.RLock()
	defer g.mu.RUnlock()
	var routes []string
	for _, game := range slices.Sorted(maps.Keys(g.endpoints)) {
		if game != allGames && caller.Check(game, "", proto.Read) == nil {
			routes = append(routes, "/mcp/"+game)
		}
	}
	return strings.Join(routes, ", ")
}

func (g *Gateway) listing() *listing {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.endpoints[allGames].listing.Load()
}

// authorize checks the caller in ctx, and audits a refusal.
func (g *Gateway) authorize(ctx context.Context, req rpc.Request, needed proto.Role) error {
	caller := access.From(ctx)
	err := caller.Check(req.Game, req.Instance, needed)
	if err != nil {
		g.Audit.Refused(audit.Entry{Game: req.Game, Instance: req.Instance, Audit: wire.Audit{
			Tool: req.Name, Caller: caller.Name, Owner: caller.Owner, Role: caller.Role, Needed: needed,
			Outcome: string(proto.Forbidden), Detail: err.Error(),
		}})
	}
	return err
}

// request returns a request on behalf of the caller in ctx. An empty instance defaults to the one
// that the caller's token is limited to.
func request(ctx context.Context, game, instance, name string) rpc.Request {
	caller := access.From(ctx)
	return rpc.Request{Game: game, Instance: cmp.Or(instance, caller.Instance), Name: name, Principal: caller.ForSpokes()}
}
