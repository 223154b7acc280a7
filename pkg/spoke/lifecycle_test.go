package spoke_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
)

func nextBeat(t *testing.T, front *nats.Conn) (beat wire.Beat) {
	t.Helper()
	beats := make(chan *nats.Msg, 100)
	if _, err := front.ChanSubscribe(wire.Beats.Of(address), beats); err != nil {
		t.Fatal(err)
	}
	if err := front.Publish(wire.RollCall, nil); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(testenv.Receive(t, "a heartbeat", beats).Data, &beat); err != nil {
		t.Fatal(err)
	}
	return beat
}

func TestStoppingFinishesTheCallsAlreadyTaken(t *testing.T) {
	g := start(t, spoke.Config{MaxConcurrent: 1})
	front := g.front()
	running := send(t, front, "hold", wire.CallHeader{})
	testenv.Receive(t, "the first call", g.Waiting)
	queued := send(t, front, "poke", wire.CallHeader{})
	if err := front.Flush(); err != nil {
		t.Fatal(err)
	}

	go g.stop()
	testenv.Eventually(t, "new calls are turned away", func() bool {
		_, err := g.As(spoke.Read).Call(t.Context(), "purge", nil) // refused without a slot while it is up
		return proto.CodeOf(err) != proto.Forbidden
	})
	g.Release <- struct{}{}
	for _, result := range []<-chan error{running, queued} {
		if err := testenv.Receive(t, "a reply", result); err != nil {
			t.Error(err)
		}
	}

	testenv.Eventually(t, "it has said goodbye", func() bool { return !g.hub.Spoke(address).Online() })
	_, err := g.Call(t.Context(), "poke", nil)
	wantError(t, err, proto.Unavailable, "offline since 20", "nothing was done")
	if tools := g.hub.Spoke(address).Manifest.Tools; len(tools) != 5 {
		t.Errorf("%d tools stay listed, want 5", len(tools))
	}
}

func TestASpokeThatDiesMidCallGivesAnUnknownOutcome(t *testing.T) {
	t.Parallel() // three heartbeats must be missed
	g := start(t, spoke.Config{})
	write, read := g.later(t.Context(), "hold"), g.later(t.Context(), "wait")
	testenv.Receive(t, "one call", g.Waiting)
	testenv.Receive(t, "the other", g.Waiting)
	g.conn.Close()
	wantError(t, testenv.Receive(t, "the write", write), proto.OutcomeUnknown, "went offline", "may or may not have run")
	wantError(t, testenv.Receive(t, "the read", read), proto.Unavailable, "safe to try again")
	close(g.Release)
}

func TestACallThatWasLostWithItsSpokesConnectionDoesNotWaitForItsDeadline(t *testing.T) {
	t.Parallel()
	g := start(t, spoke.Config{})
	result := g.later(t.Context(), "hold")
	testenv.Receive(t, "the call to start", g.Waiting)
	if err := g.conn.ForceReconnect(); err != nil {
		t.Fatal(err)
	}
	wantError(t, testenv.Receive(t, "the result", result), proto.OutcomeUnknown, "went offline")
}

func TestNothingIsBufferedAcrossAHubRestart(t *testing.T) {
	t.Parallel()
	g := start(t, spoke.Config{})
	interrupted := g.later(t.Context(), "hold")
	testenv.Receive(t, "the call", g.Waiting)
	g.hub.Stop()
	wantError(t, testenv.Receive(t, "the reply", interrupted), proto.OutcomeUnknown, "connection to the hub broke")
	close(g.Release)
	_, err := g.Call(t.Context(), "poke", nil)
	wantError(t, err, proto.Unavailable, "hub cannot be reached", "nothing was done")
	wantError(t, g.Emit(t.Context(), spoke.Event{Kind: "lost"}), proto.Unavailable)

	g.hub.Resume()
	testenv.Eventually(t, "calls work again", func() bool {
		_, err := g.Call(t.Context(), "echo", nil)
		return err == nil
	})
	if pokes, events := g.Pokes.Load(), g.Events("*"); pokes != 0 || len(events) != 0 {
		t.Errorf("%d calls and %d events were delivered late", pokes, len(events))
	}
}

func TestASpokeWaitsForAHubThatIsNotUpYet(t *testing.T) {
	t.Parallel()
	hub := hubtest.Start(t)
	url := hub.Join(bus.Identity{Service: "test"})
	hub.Stop()
	conn, err := bus.DialWithRetry(url, hub.Logger)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	hubtest.Go(t, testgame.New(spoke.Config{Game: "test", Conn: conn, Logger: hub.Logger}).Run)
	hub.Resume()
	hub.Client(address).MustCall("poke", nil, nil)
}

func TestASecondProcessIsRefused(t *testing.T) {
	g := start(t, spoke.Config{})
	second, _ := newGame(g.hub, spoke.Config{})
	task := watchTask(second)
	if err := second.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "already running") || len(task) > 0 {
		t.Errorf("the second got %v, and started %d tasks", err, len(task))
	}
	g.MustCall("poke", nil, nil)
	if g.Pokes.Load() != 1 {
		t.Error("the first was disturbed")
	}
}

func TestASpokeWithoutAGameGivesWay(t *testing.T) {
	t.Parallel()
	g := start(t, spoke.Config{})
	g.SetStatus(spoke.NeedsSetup, "set TEST_DIR")
	testenv.Eventually(t, "the status shows", func() bool {
		s := g.hub.Spoke(address)
		return s.State == wire.NeedsSetup && s.Detail == "set TEST_DIR" && s.Manifest.Placeholder
	})
	second, _ := newGame(g.hub, spoke.Config{})
	hubtest.Go(t, second.Run)
	testenv.Eventually(t, "only the second answers", func() bool {
		before := g.Pokes.Load()
		for range 20 {
			_, _ = g.Call(t.Context(), "poke", nil)
		}
		s := g.hub.Spoke(address)
		return g.Pokes.Load() == before && second.Pokes.Load() >= 20 && s.State == wire.Ready && !s.Manifest.Placeholder
	})
}

func TestBackgroundTasksEndWhenTheirSpokeGivesWay(t *testing.T) {
	t.Parallel()
	hub := hubtest.Start(t)
	first, _ := newGame(hub, spoke.Config{})
	first.SetStatus(spoke.NeedsSetup, "set TEST_DIR")
	started := watchTask(first)
	hubtest.Go(t, first.Run)
	task := testenv.Receive(t, "the task", started)

	second, _ := newGame(hub, spoke.Config{})
	hubtest.Go(t, second.Run)
	testenv.Receive(t, "the end of the task", task.Done())
}

func TestAFailedBackgroundTaskEndsRun(t *testing.T) {
	game, _ := newGame(hubtest.Start(t), spoke.Config{})
	game.Background(func(context.Context) error { return io.ErrUnexpectedEOF })
	if err := game.Run(t.Context()); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("Run gave %v", err)
	}
}

func TestARivalsManifestDoesNotOutliveIt(t *testing.T) {
	hub := hubtest.Start(t)
	hub.Catalog() // first, so that its roll call cannot be what repairs the manifest
	game, _ := newGame(hub, spoke.Config{})
	hubtest.Go(t, game.Run)
	hub.Client(address)
	rival := hub.Connect(bus.Identity{Service: "test"})
	if _, err := rival.Request(wire.Catalog.Of(address), []byte(`{"v":1,"placeholder":true}`), wire.DefaultTimeout); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the rival's manifest shows", func() bool { return hub.Spoke(address).Manifest.Placeholder })
	if err := rival.Publish(wire.Beats.Of(address), []byte(`{"process":"rival","state":"offline"}`)); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the tools are back", func() bool { return len(hub.Spoke(address).Manifest.Tools) == 5 })
}

func TestReplicasShareCallsAndNoneRunsTwice(t *testing.T) {
	g := start(t, spoke.Config{Replicated: true})
	second, _ := newGame(g.hub, spoke.Config{Replicated: true})
	hubtest.Go(t, second.Run)
	var calls int64
	testenv.Eventually(t, "both have answered", func() bool {
		calls++
		g.MustCall("poke", nil, nil)
		return g.Pokes.Load() > 0 && second.Pokes.Load() > 0
	})
	if ran := g.Pokes.Load() + second.Pokes.Load(); ran != calls {
		t.Errorf("%d calls ran %d times", calls, ran)
	}
}

func TestOnlyTheCallsOfAReplicaThatDiesAreGivenUp(t *testing.T) {
	t.Parallel() // Three heartbeats must be missed.
	g := start(t, spoke.Config{Replicated: true})
	survivor, _ := newGame(g.hub, spoke.Config{Replicated: true})
	hubtest.Go(t, survivor.Run)
	testenv.Eventually(t, "both answer", func() bool {
		g.MustCall("poke", nil, nil)
		return g.Pokes.Load() > 0 && survivor.Pokes.Load() > 0
	})
	var doomed, safe <-chan error
	for doomed == nil || safe == nil {
		result := g.later(t.Context(), "hold")
		select {
		case <-g.Waiting:
			doomed = result
		case <-survivor.Waiting:
			safe = result
		}
	}
	g.conn.Close()
	wantError(t, testenv.Receive(t, "the dead replica's call", doomed), proto.OutcomeUnknown, "went offline")
	select {
	case err := <-safe:
		t.Errorf("the other replica's call ended with %v", err)
	case <-time.After(wire.BeatInterval):
	}
	close(g.Release)
	close(survivor.Release)
	if err := testenv.Receive(t, "the other replica's call", safe); err != nil {
		t.Error(err)
	}
}

func TestARollCallRepeatsTheManifest(t *testing.T) {
	g := start(t, spoke.Config{})
	front := g.front()
	manifests := make(chan *nats.Msg, 10)
	if _, err := front.ChanSubscribe(wire.Catalog.Of(address), manifests); err != nil {
		t.Fatal(err)
	}
	nextBeat(t, front)
	if _, err := wire.DecodeManifest(address, testenv.Receive(t, "the manifest", manifests).Data); err != nil {
		t.Error(err)
	}
}

func TestRunNamesMistakesInTheDefinition(t *testing.T) {
	hub := hubtest.Start(t)
	conn := hub.Connect(bus.Identity{Service: "test"})
	good := string(testgame.Contract("echo", spoke.Read, true))
	for want, c := range map[string]struct {
		cfg       spoke.Config
		contracts []string
	}{
		`game id "Test" is not valid`:        {cfg: spoke.Config{Game: "Test", Conn: conn}},
		`taken by one of the front's routes`: {cfg: spoke.Config{Game: "metrics", Conn: conn}},
		`taken by Waygate's own tools`:       {cfg: spoke.Config{Game: "hub", Conn: conn}},
		`Config.Conn is nil`:                 {cfg: spoke.Config{Game: "test"}},
		`waygate join test --instance two`:   {cfg: spoke.Config{Game: "test", Instance: "two", Conn: conn}},
		`declared twice`:                     {spoke.Config{Game: "test", Conn: conn}, []string{good, "\ufeff" + good}},
		`unknown field "rôle"`:               {spoke.Config{Game: "test", Conn: conn}, []string{strings.Replace(good, "role", "rôle", 1)}},
	} {
		s := spoke.New(c.cfg)
		for _, contract := range c.contracts {
			spoke.Handle(s, []byte(contract), func(context.Context, *spoke.Call, struct{}) (struct{}, error) { return struct{}{}, nil })
		}
		if err := s.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
