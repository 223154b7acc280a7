// Package sourcetest connects the outside clients to their simulator.
package sourcetest

import (
	"errors"
	"sync"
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
	w := start(tb, tb.TempDir())
	tb.Cleanup(w.Sim.Close)
	w.forbidWrites(tb)
	return w
}

var recorded struct {
	sync.Mutex
	world *World
}

// Recorded returns the world with the recorded prices, wiki tables, quests and combat data. All tests of a package
// share it, so that the data is decoded once. Do not advance its clock, restart it, change its data or make it fail.
func Recorded(tb testing.TB) *World {
	tb.Helper()
	dir := testenv.Shared(tb, "osrs")
	recorded.Lock()
	defer recorded.Unlock()
	if recorded.world == nil {
		w := start(tb, "")
		if err := errors.Join(w.Sim.UseRealData(dir), w.Sim.UseRealCombatData(dir), w.Sim.UseRealBuckets(dir)); err != nil {
			tb.Fatal(err)
		}
		recorded.world = w
	}
	recorded.world.forbidWrites(tb)
	return recorded.world
}

// start starts a world. If dataDir is empty, its clients keep no copies on disk.
func start(tb testing.TB, dataDir string) *World {
	tb.Helper()
	sim, err := osrsweb.Start()
	if err != nil {
		tb.Fatal(err)
	}
	w := &World{Sim: sim, Settings: sim.Settings()}
	w.Settings["WAYGATE_DATA"] = dataDir
	sim.SetClock(w.Now)
	w.Restart(tb)
	return w
}

func (w *World) forbidWrites(tb testing.TB) {
	tb.Cleanup(func() {
		if writes := w.Sim.Writes(); len(writes) > 0 {
			tb.Errorf("an outside service received %v", writes)
		}
	})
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
