package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/restore"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot/presence"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

var discard = slog.New(slog.DiscardHandler)

func TestTheScheduleSurvivesRestartsAndTellsOfFailures(t *testing.T) {
	env := &toolbox.Env{Paths: toolbox.Paths{World: worldtest.New(t)}, Snapshots: toolbox.Snapshots{Store: snapshot.Store{Dir: t.TempDir()}, Every: time.Hour}}
	synctest.Test(t, func(t *testing.T) {
		var events []failedEvent
		var fault error
		s := &scheduler{snapshots: env.Snapshots, worldDir: func() string { return env.Paths.World }, changed: func() {}, log: discard}
		s.emit = func(_ context.Context, event spoke.Event) error {
			events = append(events, event.Data.(failedEvent))
			return nil
		}
		s.take = func(ctx context.Context) (*restore.Taken, error) {
			if fault != nil {
				return nil, fault
			}
			return restore.Take(ctx, env, snapshot.Scheduled, nil)
		}
		expectAfter := func(running time.Duration, snapshots, told int, notice string) {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), running)
			defer cancel()
			err := s.run(ctx)
			infos, _ := env.Snapshots.List()
			if got := s.notice(); err != nil || len(infos) != snapshots || len(events) != told || !strings.Contains(got, notice) || notice == "" && got != "" {
				t.Fatalf("got %d snapshots, the events %v and the notice %q: %v", len(infos), events, got, err)
			}
		}
		expectAfter(30*time.Second, 0, 0, "no snapshot yet")
		expectAfter(30*time.Minute, 1, 0, "")
		expectAfter(20*time.Minute, 1, 0, "")
		expectAfter(20*time.Minute, 2, 0, "")

		fault = errors.New("The disk is full.")
		expectAfter(5*time.Hour, 2, 1, "failed. The disk is full.")
		expectAfter(24*time.Hour, 2, 2, "failed")
		if first := events[0]; first.Error != fault.Error() || first.Failures != 1 || first.LastSnapshot.IsZero() {
			t.Errorf("got %+v", first)
		}
		fault = nil
		expectAfter(5*time.Minute, 3, 2, "")

		// A cap that keeps no history is told of, and does not make the snapshots more frequent.
		env.Snapshots.MaxBytes = 1
		expectAfter(110*time.Minute, 1, 3, "Raise MC_SNAPSHOT_MAX_GB")
		if s.failures != 1 {
			t.Errorf("it took %d snapshots where one was due", s.failures)
		}
	})
}

func TestPositionsAreSampledByAccountInFewCommands(t *testing.T) {
	t.Parallel()
	minecraft.RunEach(t, func(t *testing.T, config minecraft.Config) {
		sim, err := minecraft.Start(config)
		if err != nil {
			t.Fatal(err)
		}
		defer sim.Stop()
		client := rcon.New(func() (rcon.Target, error) { return rcon.Target{Addr: sim.Addr(), Password: sim.Password()}, nil })
		defer client.Close()
		for n := range 19 {
			sim.Join(fmt.Sprint("Guest", n))
		}
		sim.JoinTeam("[Mod] ", "Eve")
		s := &sampler{server: game.NewConsole(client).Run, snapshots: toolbox.Snapshots{Store: snapshot.Store{Dir: t.TempDir()}}, log: discard}
		var before int
		for _, x := range []float64{-500.5, -510.5} {
			sim.Do(func(g *minecraft.Game) {
				g.Player("Eve").Pos, g.Player("Eve").Dimension = minecraft.Vec{x, 70, 0}, minecraft.Nether
			})
			before = len(sim.Commands())
			if err := s.sample(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		at := world.Pos{X: -511, Y: 70}
		got, err := s.snapshots.Positions().Near(t.Context(), presence.Query{Dimension: world.Nether, Box: world.Box{Min: at, Max: at}, Radius: 16, To: time.Now()})
		// Those who stood still are recorded once.
		if err != nil || got.Sampled != 21 || len(got.Visitors) != 1 || got.Visitors[0].Player != "Eve" || got.Visitors[0].Closest != 0 {
			t.Errorf("got %+v, %v", got, err)
		}
		if sent := sim.Commands()[before:]; len(sent) > 5 {
			t.Errorf("one sample took %q", sent)
		}
	})
}

func TestNothingIsSentWhileNobodyIsOnline(t *testing.T) {
	snapshots := toolbox.Snapshots{Store: snapshot.Store{Dir: t.TempDir()}}
	synctest.Test(t, func(t *testing.T) {
		sent := 0
		s := &sampler{snapshots: snapshots, log: discard, server: func(context.Context, string) (string, error) {
			sent++
			return "There are 0 of a max of 20 players online: ", nil
		}}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Hour)
		defer cancel()
		var running sync.WaitGroup
		running.Go(func() { _ = s.run(ctx) })
		time.Sleep(90*time.Minute + time.Second)
		s.online.Store(true)
		time.Sleep(55 * time.Second)
		s.online.Store(false)
		if running.Wait(); sent != 5 {
			t.Errorf("sent %d commands", sent)
		}
	})
}
