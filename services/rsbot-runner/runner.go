package rsbotrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/telemetry"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/rssdk"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/world"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/tools"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/relay"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/report"
	"github.com/waygate/waygate/services/rsbot-runner/internal/portal"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/egress"
	"github.com/waygate/waygate/services/rsbot-runner/internal/scheduler"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/database"
)

// runner is one running rsbot-runner: the state that its parts share.
type runner struct {
	env    service.Env
	setup  setup.Setup
	id     string
	db     *database.Database
	fleet  *fleet.Fleet
	report *report.Reporter
	health *health
	// prepared is closed once the database is ready for use.
	prepared chan struct{}
}

// run starts the runner's parts, and stops them in an order that loses nothing. It fails only for a wrong setting,
// or a folder or an address that is taken. It waits out any other fault, and shows it in the spoke's status.
func run(ctx context.Context, env service.Env, s setup.Setup, hub *spoke.Spoke) error {
	checkout, err := rssdk.Open(s.Checkout)
	if err != nil {
		return err
	}
	id, leave, err := scheduler.LockDataDir(ctx, s.Live)
	if err != nil {
		return err
	}
	defer leave() //nolint:errcheck // The lock is released when the process exits in any case.
	listener, err := telemetry.Listen("RSBOT_ADDR", s.Portal.Addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	s.Portal.Addr, s.SavesDir = listener.Addr().String(), cmp.Or(s.SavesDir, checkout.SavesDir())

	r := &runner{env: env, setup: s, id: id, report: report.New(hub), prepared: make(chan struct{})}
	if err := env.Metrics.Register(r.report); err != nil {
		return err
	}
	defer env.Metrics.Unregister(r.report)
	if r.db, err = database.Open(s, env.Logger); err != nil {
		return err
	}
	defer r.db.Close()
	r.fleet = &fleet.Fleet{Store: r.db.Store, Relay: relay.Relay{Conn: env.Conn}, AvatarsPerOwner: s.AvatarsPerOwner, OnChange: r.report.Changed, FindProgram: s.Program}
	public, _ := s.Portal.URL() // setup.Parse has checked it.
	r.health = newHealth(hub, r.report.Metrics, env.Logger, public.String())
	tools.Register(hub, r.fleet, r.usable)

	// The world and the hub connection outlive ctx, because a stopping avatar must still log out of
	// the world and report that on the hub.
	lasting, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return hub.Run(lasting) })
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { r.runWorld(lasting, checkout) })
	watching.Go(func() { r.awaitSandbox(ctx) })
	parts.Go(func() error {
		defer end()
		return r.serve(ctx, listener)
	})
	return parts.Wait()
}

// usable returns why the tools cannot use the database yet, or nil once they can.
func (r *runner) usable() error {
	select {
	case <-r.prepared:
		return nil
	default:
		return cmp.Or(r.health.of(databasePart), errStarting[databasePart])
	}
}

// serve runs the portal at once, and the scheduler once the database is ready.
func (r *runner) serve(ctx context.Context, listener net.Listener) error {

	site, err := portal.New(portal.Config{Settings: r.setup.Portal, Fleet: r.fleet, Ready: r.prepared, Logger: r.env.Logger})
	if err != nil {
		return err
	}
	public, _ := r.setup.Portal.URL() // portal.New has checked it.
	avatars, err := scheduler.New(scheduler.Config{
		ID: r.id, CheckHealth: r.checkHealth,
		OnReconcile: func(playing, capacity int, err error) {
			r.health.describe(fmt.Sprintf("Running %d of at most %d avatars", playing, capacity))
			r.health.set(databasePart, err)
		},
		Config: play.Config{
			Setup: r.setup, World: cmp.Or(r.setup.World, world.Supervised), Store: r.db.Store, Relay: r.fleet.Relay, Report: r.report,
			Logger:         r.env.Logger,
			OwnerTransport: &http.Transport{DialContext: egress.Dialer(r.setup.Trusted), ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: 15 * time.Second},
		},
	})
	if err != nil {
		return err
	}
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return site.Run(ctx, listener) })
	parts.Go(func() error {
		if !r.retryUntilHealthy(ctx, databasePart, time.Second, r.db.Prepare) {
			return nil
		}
		close(r.prepared)
		r.env.Logger.Info("serving the portal", "addr", r.setup.Portal.Addr, "url", public)
		return avatars.Run(ctx)
	})
	return parts.Wait()
}

// checkHealth returns why no avatar can start on this runner now.
// Owners see the error, so the cause and its fix stay in the spoke's status and the log.
func (r *runner) checkHealth() error {
	switch {
	case r.health.of(sandboxPart) != nil:
		return errors.New("the runner cannot make sandboxes just now; if that lasts, tell the operator")
	case r.health.of(worldPart) != nil:
		return errors.New("the world is not running; if that lasts, tell the operator")
	}
	return nil
}
