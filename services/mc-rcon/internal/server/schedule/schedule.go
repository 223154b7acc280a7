// Package schedule runs the background work behind snapshots: it takes one every
// MC_SNAPSHOT_EVERY, and samples where players are, so that diff_area can say who was near.
package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/restore"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/instance"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/status"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
)

// KindFailed is the kind of the event about a scheduled snapshot that failed.
const KindFailed = "snapshot_failed"

const (
	// startDelay lets a server that starts together with Waygate open its world first.
	startDelay = time.Minute
	// retryDelay is the longest wait after a failure.
	retryDelay = 15 * time.Minute
	// reminderInterval is how often the event is repeated while snapshots keep failing.
	reminderInterval = 24 * time.Hour
	// clockCheck is the longest single wait, because timers stand still while a machine sleeps.
	clockCheck = 10 * time.Minute
)

// failedEvent is the data of KindFailed.
type failedEvent struct {
	Error        string    `json:"error"`
	Failures     int       `json:"failures"`
	LastSnapshot time.Time `json:"last_snapshot,omitzero"`
}

// Register adds the background tasks to a spoke, and connects them to its monitor.
func Register(s *spoke.Spoke, server *instance.Instance, monitor *status.Monitor, log *slog.Logger) {
	s.DeclareEvents(KindFailed)
	s.DeclareNotifications(spoke.Notification{Event: KindFailed, Title: "A scheduled snapshot failed", Text: "{error}", Default: true})
	if server.Setup.WorldDir() == "" {
		return
	}
	snapshots := server.Snapshots()
	scheduler := &scheduler{snapshots: snapshots, worldDir: server.Setup.WorldDir, emit: s.Emit, changed: monitor.Refresh, log: log}
	scheduler.take = func(ctx context.Context) (*restore.Taken, error) {
		return restore.Take(ctx, server.Env(nil), snapshot.Scheduled, nil)
	}
	monitor.Notice = scheduler.notice
	if snapshots.Every > 0 {
		s.Background(scheduler.run)
	}
	sampler := &sampler{server: server.Game, snapshots: snapshots, log: log}
	if server.Setup.Snapshots.SamplePositions {
		monitor.SawPlayers = sampler.online.Store
	}
	s.Background(sampler.run)
}

// scheduler takes the scheduled snapshots of one server.
type scheduler struct {
	snapshots toolbox.Snapshots
	worldDir  func() string
	take      func(context.Context) (*restore.Taken, error)
	emit      func(context.Context, spoke.Event) error
	changed   func() // changed is called when notice may return something new.
	log       *slog.Logger

	failure  atomic.Pointer[string] // failure says why the last attempt failed.
	failures int                    // failures counts the failed attempts in a row.
	toldAt   time.Time              // toldAt is when the event was last published for them.
}

// run takes snapshots until ctx ends. The interval counts from the world's last snapshot, so
// restarting Waygate neither adds one nor puts one off.
func (s *scheduler) run(ctx context.Context) error {
	for wait := min(startDelay, s.snapshots.Every); pause.For(ctx, wait) == nil; {
		if left := time.Until(s.lastTime().Add(s.snapshots.Every)); left > 0 {
			wait = min(left, clockCheck)
			continue
		}
		if wait = 0; !s.attempt(ctx) {
			wait = min(retryDelay, s.snapshots.Every)
		}
		// There is always a pause, so that the server gets time to save even if a snapshot outlasts
		// the interval.
		wait = max(wait, min(s.snapshots.Every/2, clockCheck))
	}
	return nil
}

// lastTime returns the time of the world's last snapshot, or the zero time. It ignores one that
// lies in the future, as after the clock was set back.
func (s *scheduler) lastTime() time.Time {
	infos, _ := s.snapshots.List() // Taking a snapshot reports the same error.
	worldDir := s.worldDir()
	for _, info := range slices.Backward(infos) {
		if info.World == worldDir && !info.Time.After(time.Now()) {
			return info.Time
		}
	}
	return time.Time{}
}

// attempt takes a snapshot, and reports whether one was stored.
func (s *scheduler) attempt(ctx context.Context) bool {
	defer s.changed()
	taken, err := s.take(ctx)
	switch {
	case ctx.Err() != nil: // Being told to stop is not a failure.
	case err != nil:
		s.reportFailure(ctx, err)
	case taken.Trouble != nil:
		s.reportFailure(ctx, fmt.Errorf("The snapshot was stored, but the rest failed. %w", taken.Trouble))
	default:
		s.log.Info("took a snapshot", "id", taken.Snapshot, "added", snapshot.Size(taken.AddedBytes), "removed", len(taken.Removed), "note", taken.Note)
		s.failure.Store(nil)
		s.failures, s.toldAt = 0, time.Time{}
	}
	return err == nil
}

func (s *scheduler) reportFailure(ctx context.Context, err error) {
	s.log.Error("a scheduled snapshot failed", "error", err)
	text := fmt.Sprintf("%.600s", err)
	s.failure.Store(&text)
	s.failures++
	if time.Since(s.toldAt) < reminderInterval {
		return
	}
	if s.emit(ctx, spoke.Event{Kind: KindFailed, Data: failedEvent{text, s.failures, s.lastTime()}}) == nil { // After an error, the next failure tries again.
		s.toldAt = time.Now()
	}
}

// notice returns what the status page should say about snapshots, or "".
func (s *scheduler) notice() string {
	if failure := s.failure.Load(); failure != nil {
		return "The last scheduled snapshot failed. " + *failure
	}
	_, found, err := s.snapshots.Latest(s.worldDir())
	switch {
	case err != nil:
		return err.Error()
	case found:
		return ""
	case s.snapshots.Every > 0:
		return "The world has no snapshot yet. The first is scheduled."
	}
	return "The world has no snapshot, so nothing that is lost can be put back. Set MC_SNAPSHOT_EVERY=1h."
}
