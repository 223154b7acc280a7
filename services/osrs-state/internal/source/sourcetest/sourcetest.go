// Package sourcetest connects the outside clients to their simulator.
package sourcetest

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/source"
)

// A World is a simulator, clients of it, and the clock that they share.
type World struct {
	*source.Sources
	Sim      *osrsweb.Server
	Settings config.Settings
	elapsed  atomic.Int64
}

// New starts a world with the made-up data. The test fails if anything but a
// GET reaches the simulator.
func New(tb testing.TB) *World {
	tb.Helper()
	sim, err := osrsweb.Start()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		sim.Close()
		if writes := sim.Writes(); len(writes) > 0 {
			tb.Errorf("an outside service received %v", writes)
		}
	})
	w := &World{Sim: sim, Settings: sim.Settings()}
	w.Settings["WAYGATE_DATA"] = tb.TempDir()
	sim.SetClock(w.Now)
	w.Restart(tb)
	return w
}

// NewReal starts a world with the recorded prices and quest table.
func NewReal(tb testing.TB) *World {
	tb.Helper()
	w := New(tb)
	if err := w.Sim.UseRealData(testenv.Shared(tb, "osrs")); err != nil {
		tb.Fatal(err)
	}
	return w
}

// Restart replaces the clients, as a new process with w.Settings would.
func (w *World) Restart(tb testing.TB) {
	tb.Helper()
	var err error
	if w.Sources, err = source.Open(w.Settings, nil, w.Now); err != nil {
		tb.Fatal(err)
	}
}

// Now returns the world's time. It starts on the day of the recordings, and moves only by Advance.
func (w *World) Now() time.Time {
	return time.Date(2026, time.June, 17, 18, 0, 0, 0, time.UTC).Add(time.Duration(w.elapsed.Load()))
}

// Advance moves the clock.
func (w *World) Advance(d time.Duration) { w.elapsed.Add(int64(d)) }
