package local

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// rig is a real hub, on which each test plays the front. Its Waygate has no
// timeout with a hub that runs alone, and starts no other.
type rig struct {
	Waygate
	t       *testing.T
	hub     *hub.Hub
	front   *nats.Conn
	stopHub func()
}

func newRig(t *testing.T) rig {
	t.Helper()
	settings := config.Settings{"WAYGATE_DATA": testenv.TempDir(t), "WAYGATE_HUB_ADDR": "127.0.0.1:0"}
	running, err := hub.Start(settings, slog.New(slog.DiscardHandler))
	must(t, err)
	stop := sync.OnceFunc(running.Close)
	t.Cleanup(stop)
	front, err := running.Connect(t.Context(), bus.Identity{Service: wire.FrontService, Instance: wire.DefaultInstance})
	must(t, err)
	t.Cleanup(front.Close)
	return rig{Waygate{settings: settings, NoStart: true}, t, running, front, stop}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve has the front call first before each answer, and counts the requests.
func serve[In, Out any](r rig, op admin.Op[In, Out], first func()) *atomic.Int32 {
	r.t.Helper()
	var heard atomic.Int32
	must(r.t, op.Serve(r.t.Context(), r.front, func(context.Context, In) (out Out, _ error) {
		heard.Add(1)
		first()
		return out, nil
	}))
	return &heard
}

func TestACommandWaitsOnlyForAFrontThatIsComing(t *testing.T) {
	ctx, r := t.Context(), newRig(t)
	if _, err := Ask(ctx, r.Waygate, admin.Locate, admin.None{}); err == nil || !strings.Contains(err.Error(), "start mcp-front") {
		t.Errorf("with a hub alone, got %v", err)
	}
	if _, err := Ask(ctx, r.Waygate, admin.Join, admin.User{Service: "dice"}); err != nil {
		t.Errorf("joining a hub alone: %v", err)
	}

	must(t, r.hub.ExpectFront())
	slowStart := time.AfterFunc(20*pollInterval, func() {
		_ = admin.Locate.Serve(ctx, r.front, func(context.Context, admin.None) (admin.Front, error) { return admin.Front{Token: "late"}, nil })
	})
	defer slowStart.Stop()
	if found, err := Ask(ctx, r.Waygate, admin.Locate, admin.None{}); err != nil || found.Token != "late" {
		t.Errorf("with a front on its way, got %+v, %v", found, err)
	}
}

func TestAQuestionThatOutlivesItsHubIsToldWhy(t *testing.T) {
	r := newRig(t)
	serve(r, admin.Locate, r.stopHub)
	if _, err := Ask(t.Context(), r.Waygate, admin.Locate, admin.None{}); !errors.Is(err, ErrNotRunning) {
		t.Errorf("got %v", err)
	}
}

func TestAChangeIsHeldBackFromAStartThatFails(t *testing.T) {
	t.Run("the front's", func(t *testing.T) {
		r := newRig(t)
		serve(r, admin.Locate, r.stopHub)
		heard := serve(r, admin.CreateToken, r.stopHub)
		if _, err := Ask(t.Context(), r.Waygate, admin.CreateToken, admin.Token{}); !errors.Is(err, ErrNotRunning) || heard.Load() != 0 {
			t.Errorf("got %v, and the front heard it %d times", err, heard.Load())
		}
	})
	t.Run("the hub's", func(t *testing.T) {
		r := newRig(t)
		must(t, r.hub.ExpectFront())
		serve(r, admin.Locate, r.stopHub)
		if _, err := Ask(t.Context(), r.Waygate, admin.Join, admin.User{Service: "dice"}); !errors.Is(err, ErrNotRunning) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAChangeThatWasHeardIsNeverRepeated(t *testing.T) {
	r := newRig(t)
	serve(r, admin.Locate, func() {})
	heard := serve(r, admin.CreateToken, r.stopHub)
	// Another round would have ended in ErrNotRunning.
	if _, err := Ask(t.Context(), r.Waygate, admin.CreateToken, admin.Token{}); proto.CodeOf(err) != proto.OutcomeUnknown || heard.Load() != 1 {
		t.Errorf("got %v, and the front heard it %d times", err, heard.Load())
	}
}
