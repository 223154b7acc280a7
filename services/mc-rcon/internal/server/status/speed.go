package status

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
)

const (
	// sustainedAfter is how long a server must lag for that to be an event. It must then run
	// well for recoveredAfter before there can be another.
	sustainedAfter = 2 * time.Minute
	recoveredAfter = time.Minute
	// refusalsForGone is how many checks in a row must find RCON closed for the server to count as gone.
	refusalsForGone = 2
)

// SustainedLag is a stretch in which every measurement found the server lagging.
type SustainedLag struct {
	game.Ticks // These are from the latest measurement.
	Duration   time.Duration
}

// faults finds what the log does not report: sustained lag, and a server that has vanished.
// The monitor feeds it, and the events' publisher reads it from another goroutine.
type faults struct {
	mu sync.Mutex

	laggingSince, wellSince time.Time
	announced               bool // announced is set once this stretch of lag has become an event.
	lag                     *SustainedLag

	answeredAt time.Time // answeredAt is the start of the last check that RCON answered.
	refusals   int
}

// noteTicks records a measurement of the server's speed. ticks is nil if there is none.
func (f *faults) noteTicks(ticks *game.Ticks, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if ticks == nil || !ticks.Lagging() {
		if f.laggingSince = (time.Time{}); f.wellSince.IsZero() {
			f.wellSince = now
		}
		f.announced = f.announced && now.Sub(f.wellSince) < recoveredAfter
		return
	}
	if f.wellSince = (time.Time{}); f.laggingSince.IsZero() {
		f.laggingSince = now
	}
	if lasted := now.Sub(f.laggingSince); lasted >= sustainedAfter && !f.announced {
		f.announced, f.lag = true, &SustainedLag{*ticks, lasted}
	}
}

// TakeLag returns the stretch of sustained lag that has not been reported yet, and clears it. It
// returns nil if there is none.
func (f *faults) TakeLag() (lag *SustainedLag) {
	f.mu.Lock()
	defer f.mu.Unlock()
	lag, f.lag = f.lag, nil
	return lag
}

// noteRCON records the outcome of a check, which started at began. A paused or busy server keeps its
// port open, so only a connection that fails at once counts as a refusal.
func (f *faults) noteRCON(status Status, began time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := status.RCON.err
	netErr, _ := errors.AsType[net.Error](err)
	switch {
	case status.RCON.Usable:
		f.answeredAt, f.refusals = began, 0
	case proto.CodeOf(err) == proto.Unavailable && netErr != nil && !netErr.Timeout():
		f.refusals++
	default:
		f.refusals = 0
	}
}

// Gone reports whether the server's port has closed, after it answered a check that began later than
// answeredAfter. It cannot tell a clean stop from a crash; the log does that.
func (f *faults) Gone(answeredAfter time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.refusals >= refusalsForGone && f.answeredAt.After(answeredAfter)
}

// measure returns the server's speed, or nil if it is not running or does not tell. before is
// the previous check's status.
func (m *Monitor) measure(ctx context.Context, status, before Status) *game.Ticks {
	if !status.RCON.Usable || status.Paused {
		m.meter = game.TickMeter{Server: m.server.Game}
		return nil
	}
	ctx, cancel := context.WithTimeout(rcon.WithoutWaking(ctx), checkTimeout)
	defer cancel()
	ticks, err := m.meter.Measure(ctx)
	if errors.Is(err, game.ErrTooSoon) {
		return m.ticks
	}
	// An idle server does not count as lagging. From 1.21.2 an empty server stops ticking, and goes on
	// reporting the speed of its last ticks.
	idle := status.Players != nil && status.Players.Online == 0 && status.Time != nil && before.Time != nil && *status.Time == *before.Time
	if err != nil || idle && ticks.Lagging() {
		return nil
	}
	return &ticks
}
