package spoke_test

import (
	"context"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
)

func TestMain(m *testing.M) {
	testenv.OverlapWaits()
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/nats-io/nats-server/v2/server/ats.Register.func1"))
}

var address = wire.Address{Game: "test", Instance: "default", Service: "test"}

// table is a hub with the test game running on it.
type table struct {
	hubtest.Client
	*testgame.Game
	hub  *hubtest.Hub
	conn *nats.Conn
	stop func()
}

func newGame(hub *hubtest.Hub, cfg spoke.Config) (*testgame.Game, *nats.Conn) {
	cfg.Game, cfg.Logger = "test", hub.Logger
	cfg.Conn = hub.Connect(bus.Identity{Service: "test"})
	return testgame.New(cfg), cfg.Conn
}

func start(t *testing.T, cfg spoke.Config) table {
	t.Helper()
	hub := hubtest.Start(t)
	game, conn := newGame(hub, cfg)
	stop := hubtest.Go(t, game.Run)
	return table{hub.Client(address), game, hub, conn, stop}
}

// watchTask adds a background task, which sends its context once it has started.
func watchTask(game *testgame.Game) <-chan context.Context {
	started := make(chan context.Context, 1)
	game.Background(func(ctx context.Context) error {
		started <- ctx
		<-ctx.Done()
		return nil
	})
	return started
}

// later makes a call in the background.
func (g table) later(ctx context.Context, tool string) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := g.Call(ctx, tool, nil)
		result <- err
	}()
	return result
}

func wantError(t *testing.T, err error, code proto.Code, parts ...string) {
	t.Helper()
	if proto.CodeOf(err) != code {
		t.Fatalf("got %q (%v), want %q", proto.CodeOf(err), err, code)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("want %q in: %v", part, err)
		}
	}
}
