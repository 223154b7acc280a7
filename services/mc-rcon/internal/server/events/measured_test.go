package events

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/service/servicetest"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/instance"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/status"
)

// toldMonitor reports what the test tells it. The real one needs minutes to find as much.
type toldMonitor struct {
	lag    atomic.Pointer[status.SustainedLag]
	goneAt atomic.Int64
}

func (*toldMonitor) Refresh()                        {}
func (*toldMonitor) CountEvent(string)               {}
func (m *toldMonitor) TakeLag() *status.SustainedLag { return m.lag.Swap(nil) }
func (m *toldMonitor) Gone(after time.Time) bool {
	return m.goneAt.Load() != 0 && time.Unix(0, m.goneAt.Load()).After(after)
}

func TestSustainedLagAndAKillAreEventsOnce(t *testing.T) {
	sim, err := minecraft.Start(minecraft.Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sim.Stop)
	monitor, hub := &toldMonitor{}, hubtest.Start(t)
	publishing := service.Definition{Name: "mc-rcon", Run: func(ctx context.Context, env service.Env) error {
		server, err := instance.Open(env)
		if err != nil {
			return err
		}
		defer server.Close()
		s := env.Spoke(server.Addr.Game, server.Addr.Instance)
		s.DeclareEvents(Kinds...)
		s.Background(New(env, server, s, monitor).Run)
		return s.Run(ctx)
	}}
	running := servicetest.Start(t, hub, publishing, bus.Identity{}, sim.Settings())
	client := hub.Client(wire.Address{Game: "mc", Instance: wire.DefaultInstance, Service: "mc-rcon"})
	count := 0
	expectNext := func(kind, text string) {
		t.Helper()
		testenv.Eventually(t, "the event arrives", func() bool { return len(client.Events("*")) > count })
		if got := client.Events("*")[count]; got.Kind != kind || !strings.Contains(string(got.Data), text) {
			t.Fatalf("got %s %s, want %s with %s", got.Kind, got.Data, kind, text)
		}
		count++
	}

	monitor.lag.Store(&status.SustainedLag{Ticks: game.Ticks{TPS: 8, MSPT: 125}, Duration: 2 * time.Minute})
	expectNext("lag", `"sustained":true,"tps":8,"mspt":125,"seconds":120`)
	sim.FallBehind(3 * time.Second)
	expectNext("lag", `"behind_ms":3000`)
	lags := client.Events("lag")
	if sustained, logged := lagNotification(t, lags[0].Data), lagNotification(t, lags[1].Data); sustained != "The server has been slow for 120 seconds[, at 8 ticks a second]." || logged != "" {
		t.Errorf("sustained lag is notified as %q, and one slow tick as %q", sustained, logged)
	}
	sim.Kill()
	monitor.goneAt.Store(time.Now().UnixNano())
	expectNext("crash", `"reason":"killed"`)

	// The next start shows the same crash to a Waygate that has restarted meanwhile.
	// A log is known by its content, which is the same for two starts within a second. No real server starts so fast.
	time.Sleep(time.Second)
	running.Stop()
	servicetest.Start(t, hub, publishing, bus.Identity{}, sim.Settings())
	if err := sim.Restart(); err != nil {
		t.Fatal(err)
	}
	expectNext("server_start", "")
	sim.Stop()
	monitor.goneAt.Store(time.Now().UnixNano())
	expectNext("server_stop", "")
	if err := sim.Restart(); err != nil {
		t.Fatal(err)
	}
	expectNext("server_start", "")
}

// lagNotification fills in the lag notification's text from an event's data, as the front does.
// It returns "" if the notification is not for that event.
func lagNotification(t *testing.T, data json.RawMessage) string {
	t.Helper()
	var fields map[string]any
	if err := json.Unmarshal(data, &fields); err != nil {
		t.Fatal(err)
	}
	lag := Notifications[slices.IndexFunc(Notifications, func(n spoke.Notification) bool { return n.Event == "lag" && n.Default })]
	for name, want := range lag.When {
		if fmt.Sprint(fields[name]) != want {
			return ""
		}
	}
	return regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(lag.Text, func(field string) string {
		return fmt.Sprint(fields[field[1:len(field)-1]])
	})
}
