// Package world supervises rs-sdk's four servers (engine, gateway, login and friend), or checks a world that
// someone else runs.
//
// A supervised server is restarted when it ends or hangs. The whole world is stopped if it listens beyond loopback
// or accepts a wrong password. The servers stop in an order that saves every player, even if the runner is killed.
package world

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/rssdk"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

// Config describes a supervised world.
type Config struct {
	Checkout *rssdk.Checkout
	// Bun is the program's absolute path.
	Bun string
	// StateDir is a folder for this world alone. It holds a lock, the preload script and Bun's
	// cache: nothing that needs a backup.
	StateDir string
	Logger   *slog.Logger
	// OnChange is called when the world comes up and whenever it is down
	// for a new reason, one call at a time. A reason never quotes a server's output.
	// It is required, as is Logger.
	OnChange func(up bool, reason string)
}

// timing holds the supervisor's intervals, which tests shorten.
type timing struct {
	// start and stop are how long a server may take to start and to stop.
	start, stop time.Duration
	// poll is the time between checks of a server that is starting, and recheck of one that is ready.
	poll, recheck time.Duration
	// The wait before a restart doubles from firstRetry to lastRetry.
	firstRetry, lastRetry time.Duration
}

var usualTiming = timing{
	start: 5 * time.Minute, stop: 30 * time.Second,
	poll: 250 * time.Millisecond, recheck: 30 * time.Second,
	firstRetry: time.Second, lastRetry: time.Minute,
}

var errStopped = proto.Errorf(proto.Unavailable, "the world has been stopped")

// World supervises rs-sdk's engine, login, friend and gateway processes.
type World struct {
	config Config
	timing timing
	status *status
}

// New returns a world that is not yet running.
func New(config Config) *World {
	return &World{config: config, timing: usualTiming, status: newStatus(func(up bool, reason string) {
		config.Logger.Info("the world changed", "up", up, "reason", reason)
		config.OnChange(up, reason)
	})}
}

// Run keeps the world running until ctx ends, then saves its players and returns
// nil. It returns an error for what a restart cannot mend: an incomplete checkout,
// a port in use, a listener beyond loopback, or passwords going unchecked. Call it once.
func (w *World) Run(ctx context.Context) error {
	var t orphanFiles
	defer t.close()
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	if err := w.prepare(ctx, &t); err != nil {
		abort(err)
	} else {
		defer w.startServers(ctx, &t, abort)()
	}
	<-running.Done()

	var err error
	if cause := context.Cause(running); !errors.Is(cause, context.Cause(ctx)) {
		err = cause
	}
	w.status.end(cmp.Or(err, errStopped))
	return err
}

// prepare does all that must come before any server starts.
func (w *World) prepare(ctx context.Context, t *orphanFiles) (err error) {
	// Make the path absolute, because the servers have their own working folders.
	if w.config.StateDir, err = filepath.Abs(w.config.StateDir); err != nil {
		return err
	}
	if err := w.lockStateDir(ctx, t); err != nil {
		return err
	}
	if err := checkPortsFree(); err != nil {
		return err
	}
	return w.config.Checkout.CheckWorld(ctx, w.config.Bun)
}

// startServers starts supervising every server, and returns a function that stops them one after another. Each is
// supervised until its turn, so a login server that has just crashed still comes back to take the engine's saves.
func (w *World) startServers(ctx context.Context, t *orphanFiles, abort func(error)) (stop func()) {
	var supervisors []*child.Task
	for _, p := range servers {
		supervisors = append(supervisors, child.Go(context.WithoutCancel(ctx), func(ctx context.Context) error { return w.supervise(ctx, p, t, abort) }))
	}
	return func() {
		for _, supervisor := range supervisors {
			_ = supervisor.Stop() // Its error only says that it was stopped.
		}
	}
}
