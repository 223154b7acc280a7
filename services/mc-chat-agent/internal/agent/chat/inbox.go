package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/player"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
)

// heartbeat is the interval of the consumer's heartbeats. It is short, so that a lost consumer is
// noticed within seconds, as when a cluster loses a node.
const heartbeat = time.Second

var errLostPlace = errors.New("some chat may have been lost on the way")

// Inbox reads a server's chat events through a JetStream consumer.
type Inbox struct {
	prefix string
	js     jetstream.JetStream
	// place describes a consumer that would start after the last message read.
	place    jetstream.ConsumerConfig
	messages jetstream.MessagesContext
	received uint64 // This counts the messages from the current consumer.
}

// OpenInbox starts to read at a time on the hub's clock. Nothing is acknowledged: the
// store knows which questions have been seen, and weeks of chat from while the
// agent was off are skipped without being read.
func OpenInbox(ctx context.Context, conn *nats.Conn, s *setup.Setup, since time.Time) (*Inbox, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	i := &Inbox{prefix: s.Prefix, js: js, place: jetstream.ConsumerConfig{
		Name:          bus.PrivateName("mc-chat-agent", s.Instance),
		FilterSubject: wire.Events.Subject(setup.Game, s.Instance, "chat"),
		DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &since,
	}}
	if err := i.consume(ctx); err != nil {
		return nil, fmt.Errorf("read chat: %w", err)
	}
	return i, nil
}

func (i *Inbox) consume(ctx context.Context) error {
	consumer, err := hubstore.ReadEvents(ctx, i.js, i.place)
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(64), jetstream.PullHeartbeat(heartbeat))
	if err != nil {
		return err
	}
	i.messages, i.received = messages, 0
	return nil
}

// Close stops reading.
func (i *Inbox) Close() { i.messages.Stop() }

// Next waits for a question. After an error, open a new inbox.
func (i *Inbox) Next(ctx context.Context) (store.Question, error) {
	for {
		data, meta, err := i.receive(ctx)
		if errors.Is(err, errLostPlace) {
			i.messages.Stop()
			if err = i.consume(ctx); err == nil {
				continue
			}
		}
		if err != nil {
			return store.Question{}, fmt.Errorf("read chat: %w", err)
		}
		if q, ok := decode(data, i.prefix, meta.Timestamp); ok {
			q.Sequence = meta.Sequence.Stream
			return q, nil
		}
	}
}

// receive returns the next line of chat, and moves the place past it.
func (i *Inbox) receive(ctx context.Context) ([]byte, *jetstream.MsgMetadata, error) {
	msg, err := i.messages.Next(jetstream.NextContext(ctx))
	if errors.Is(err, jetstream.ErrNoHeartbeat) {
		return nil, nil, errLostPlace
	}
	if err != nil {
		return nil, nil, err
	}
	meta, err := msg.Metadata()
	if err != nil {
		return nil, nil, err
	}
	if i.received++; meta.Sequence.Consumer != i.received {
		return nil, nil, errLostPlace // A message was missed, and is never redelivered.
	}
	i.place.DeliverPolicy, i.place.OptStartTime, i.place.OptStartSeq = jetstream.DeliverByStartSequencePolicy, nil, meta.Sequence.Stream+1
	return msg.Data(), meta, nil
}

type chatEvent struct {
	Player   string `json:"player"`
	Message  string `json:"message"`
	Operator bool   `json:"operator"`
	Trusted  bool   `json:"trusted"`
	// LateSeconds is used instead of logged_at, which is on a third machine's clock.
	LateSeconds uint32 `json:"late_seconds"`
}

func decode(data []byte, prefix string, storedAt time.Time) (store.Question, bool) {
	var record wire.Record
	var event chatEvent
	if wire.DecodeVersioned(data, wire.RecordVersion, &record) != nil || json.Unmarshal(record.Data, &event) != nil {
		return store.Question{}, false
	}
	text, ok := Question(event.Message, prefix)
	return store.Question{
		StoredAt: storedAt, AskedAt: storedAt.Add(-time.Duration(event.LateSeconds) * time.Second),
		Player: player.New(event.Player, event.Trusted), Operator: event.Operator, Text: text,
	}, ok
}
