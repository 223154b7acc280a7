package spoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
)

// Config describes a spoke. Only Game is required.
type Config struct {
	// Game is the game's id, and the prefix of its tools: [a-z][a-z0-9]*.
	Game string
	// Instance tells apart several servers of one game. Empty means the instance
	// that the hub user was made for, or else "default".
	Instance string
	// Service tells apart spokes that share an instance. Empty means Game.
	Service string
	// Version is shown in the hub's status.
	Version string

	// Conn is the connection to the hub. [Spoke.Main] makes one from NATS_URL.
	Conn *nats.Conn
	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// Metrics, if set, gets the spoke's metrics while it runs.
	Metrics prometheus.Registerer

	// MaxConcurrent is how many handlers run at once. Zero means 16. Up to 256
	// more calls wait their turn, and the rest are refused as Busy. A quarter of the
	// handlers, rounded down, is reserved, so that one caller cannot hold them all.
	MaxConcurrent int
	// AuditBytesPerDay is how much of the audit log one caller's writes may fill in
	// a day. Further ones are refused as Busy. Zero means 32 MiB, about 70,000 short calls.
	AuditBytesPerDay int
	// Replicated lets several processes serve this address and share its calls.
	// Otherwise a second one is refused.
	Replicated bool
}

// Spoke serves one game instance. Add handlers and background tasks before calling
// Run or Main; all its other methods are safe for concurrent use.
type Spoke struct {
	cfg     Config
	addr    wire.Address
	log     *slog.Logger
	js      jetstream.JetStream
	metrics *metrics
	quota   *quota
	slots   *slots

	auditLog    auditLog
	auditQuotas *auditQuotas

	process string
	started time.Time
	// dispatcher is nil until Run takes calls.
	dispatcher atomic.Pointer[dispatcher]

	manifest  wire.Manifest
	endpoints map[endpointKey]*endpoint
	tasks     []func(context.Context) error
	mistakes  []error // These are the errors in registering handlers, for Run to report.

	mu            sync.Mutex
	health        Health
	detail        string
	statusChanged chan struct{}
}

// New returns a spoke that offers nothing yet. Run reports mistakes in cfg.
func New(cfg Config) *Spoke {
	s := &Spoke{
		quota:         newQuota(eventBytesADay, eventByteBurst),
		process:       wire.NewID(),
		started:       time.Now(),
		manifest:      wire.Manifest{V: wire.ManifestVersion, Version: cfg.Version, Tools: []wire.Tool{}},
		endpoints:     map[endpointKey]*endpoint{},
		health:        Ready,
		statusChanged: make(chan struct{}, 1),
	}
	s.configure(cfg)
	return s
}

func (s *Spoke) configure(cfg Config) {
	var user bus.Identity
	if cfg.Conn != nil {
		user = bus.IdentityOf(cfg.Conn)
		s.js, _ = jetstream.New(cfg.Conn) // New fails only on an invalid option.
	}
	s.cfg = cfg
	s.addr = wire.Address{
		Game:     cfg.Game,
		Instance: cmp.Or(cfg.Instance, user.Instance, wire.DefaultInstance),
		Service:  cmp.Or(cfg.Service, cfg.Game),
	}
	s.log = cmp.Or(cfg.Logger, slog.Default()).With("game", s.addr.Game, "instance", s.addr.Instance)
	s.metrics = newMetrics(s.addr)
	s.slots = newSlots(cmp.Or(cfg.MaxConcurrent, defaultConcurrency))
	s.auditQuotas = newAuditQuotas(cmp.Or(cfg.AuditBytesPerDay, defaultAuditBytes))
}

// Run serves calls until ctx ends. It then takes no new ones, gives those that
// it has taken a few seconds to finish, and returns nil. Call it once.
//
// It waits for a hub that is down. It returns an error only for a mistake in
// the spoke's definition, from a background task, when another live process
// has the same address, or when the hub has closed the connection for good.
func (s *Spoke) Run(ctx context.Context) error {
	if err := s.check(); err != nil {
		return fmt.Errorf("spoke %s: %w", s.addr, err)
	}
	if s.cfg.Metrics != nil {
		if err := s.cfg.Metrics.Register(s.metrics.all); err != nil {
			return fmt.Errorf("spoke %s: %w", s.addr, err)
		}
		defer s.cfg.Metrics.Unregister(s.metrics.all)
	}

	// The audit log outlives ctx, because the last calls' records are written after ctx has ended.
	auditing, stopAuditing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopAuditing()
	s.auditLog.log = s.log
	s.auditLog.publish = func(message []byte) error { return hubstore.Store(auditing, s.js, wire.Audits.Of(s.addr), message) }

	return bus.WhileOpen(ctx, s.cfg.Conn, s.serveOrStandAside)
}

func (s *Spoke) serveOrStandAside(ctx context.Context) error {
	err := s.serve(ctx)
	if health, _ := s.status(); errors.Is(err, errTaken) && health == NeedsSetup {
		// The game is set up on another machine, which is no fault of this one.
		s.log.Info("another process serves this instance, so this one stands aside")
		<-ctx.Done()
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // being told to stop is the normal end
	}
	return err
}

// Background adds a task, such as watching the game and emitting its events.
// Run starts it once this process has the address to itself, ends its context
// when that is no longer so, and waits for it. An error from it ends Run.
func (s *Spoke) Background(task func(ctx context.Context) error) {
	s.tasks = append(s.tasks, task)
}

func (s *Spoke) check() error {
	if err := errors.Join(s.mistakes...); err != nil {
		return err
	}
	manifest, err := wire.Marshal(s.manifest)
	if err != nil {
		return err
	}
	if _, err := wire.DecodeManifest(s.addr, manifest); err != nil {
		return err
	}
	if s.cfg.MaxConcurrent < 0 {
		return errors.New("Config.MaxConcurrent is negative")
	}
	if s.cfg.AuditBytesPerDay < 0 {
		return errors.New("Config.AuditBytesPerDay is negative")
	}
	if s.cfg.Conn == nil {
		return errors.New("Config.Conn is nil: set it, or call Main instead of Run")
	}
	// A login for another service is reported here, because the hub would deny its messages with no clear error.
	user := bus.IdentityOf(s.cfg.Conn)
	if user != (bus.Identity{}) && (user.Service != s.addr.Service || user.Instance != s.addr.Instance) {
		return fmt.Errorf("NATS_URL was made for %s, instance %q; get the right one with `waygate join %s --instance %s`",
			user.Service, user.Instance, s.addr.Service, s.addr.Instance)
	}
	return nil
}

func (s *Spoke) serve(ctx context.Context) error {
	p := s.newPresence()
	defer p.close()
	if err := p.claim(ctx); err != nil {
		return err
	}
	d, err := s.startDispatcher()
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tasks, ctx := errgroup.WithContext(ctx)
	for _, task := range s.tasks {
		tasks.Go(func() error { return task(ctx) })
	}

	// Heartbeats go on through the drain, or callers would give up on the last calls.
	beating, stopBeating := context.WithCancel(context.WithoutCancel(ctx))
	defer stopBeating()
	drain := sync.OnceFunc(func() {
		d.drain()
		stopBeating()
	})
	defer context.AfterFunc(ctx, drain)()

	displaced := p.maintain(beating)
	stop()
	drain()
	err = tasks.Wait()
	p.leave()
	return cmp.Or(displaced, err)
}

func (s *Spoke) uptime() time.Duration { return time.Since(s.started) }
