package spoke_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/pkg/spoke"
)

func TestAProcessThatIsGivingWayDoesNotHideTheOneThatServes(t *testing.T) {
	hub := hubtest.Start(t)
	connect := func() *nats.Conn { return hub.Connect(bus.Identity{Service: "test"}) }
	answerProbes := func(beat string, after <-chan struct{}) <-chan struct{} {
		conn, answered := connect(), make(chan struct{})
		_, err := conn.Subscribe("wg.probe.test.default.test", func(probe *nats.Msg) {
			defer close(answered)
			if after != nil {
				<-after
			}
			_ = probe.Respond([]byte(beat))
			_ = conn.Flush()
		})
		if err != nil {
			t.Fatal(err)
		}
		bus.AwaitSubscriptions(conn)
		return answered
	}
	answerProbes(`{"process":"serving","state":"ready"}`, answerProbes(`{"process":"leaving","state":"needs_setup"}`, nil))

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	err := testgame.New(spoke.Config{Game: "test", Service: "test", Conn: connect(), Logger: hub.Logger}).Run(ctx)
	if err == nil || !strings.Contains(err.Error(), "already running") {
		t.Errorf("got %v", err)
	}
}
