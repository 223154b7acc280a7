package chat

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

// lossy drops the next message, as a broken route in a cluster would.
type lossy struct {
	jetstream.MessagesContext
	// then is what the reader gets in its place; nil is the message after it.
	then error
}

func (l lossy) Next(options ...jetstream.NextOpt) (jetstream.Msg, error) {
	if _, err := l.MessagesContext.Next(options...); err != nil {
		return nil, err
	}
	if l.then != nil {
		return nil, l.then
	}
	return l.MessagesContext.Next(options...)
}

func TestChatThatWasLostOnTheWayIsReadAgainFromThere(t *testing.T) {
	hub := hubtest.Start(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	server, _ := jetstream.New(hub.Connect(bus.Identity{Service: "mc-rcon"}))
	conn := hub.Connect(bus.Identity{Service: "mc-chat-agent"})
	questions := []string{"one", "two", "three"}
	for _, text := range questions {
		event := `{"v":1,"data":{"player":"Sam","message":"ai ` + text + `"}}`
		if _, err := server.Publish(ctx, wire.Events.Subject(setup.Game, wire.DefaultInstance, "chat"), []byte(event)); err != nil {
			t.Fatal(err)
		}
	}

	for _, c := range []struct {
		lost string
		then error
	}{{"one", nil}, {"two", nil}, {"three", jetstream.ErrNoHeartbeat}} {
		s := &setup.Setup{}
		s.Instance, s.Prefix = wire.DefaultInstance, "ai "
		inbox, err := OpenInbox(ctx, conn, s, time.Now().Add(-time.Hour))
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range questions {
			if want == c.lost {
				inbox.messages = lossy{inbox.messages, c.then}
			}
			if q, err := inbox.Next(ctx); err != nil || q.Text != want {
				t.Fatalf("with %q lost, got %q and %v in place of %q", c.lost, q.Text, err, want)
			}
		}
		inbox.Close()
	}
}
