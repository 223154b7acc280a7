package hub

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/testenv"
)

func TestClosedConnectionsDoNotPileUp(t *testing.T) {
	h, login := startAndJoin(t, loopbackSettings(t))
	defer h.Close()
	for range 5 {
		conn, err := bus.Dial(login, discard)
		if err != nil {
			t.Fatal(err)
		}
		id, _ := conn.GetClientID()
		conn.Close()
		testenv.Eventually(t, "the hub has seen it close", func() bool {
			seen, err := h.server.Connz(&server.ConnzOptions{State: server.ConnClosed, CID: id})
			return err == nil && len(seen.Conns) == 1
		})
	}
	if closed, err := h.server.Connz(&server.ConnzOptions{State: server.ConnClosed}); err != nil || len(closed.Conns) != 1 {
		t.Errorf("the hub remembers %+v, %v", closed, err)
	}
}
