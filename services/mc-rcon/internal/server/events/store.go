package events

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

const (
	positionKey = "log-position"
	fetchBatch  = 256
)

// store keeps the log position in two places. Each event carries its own position, stored in the same
// write, so that a crash cannot make it be published twice. The key-value bucket also has a position,
// which covers lines that give no event and outlasts events that expire.
type store struct {
	js     jetstream.JetStream
	bucket jetstream.KeyValue
	addr   wire.Address
}

func (s store) save(ctx context.Context, position gamelog.Position) error {
	_, err := s.bucket.PutString(ctx, positionKey, position.Encode())
	return err
}

// load returns the furthest position that was stored, or nil if none ever was. crashed reports
// that a crash was published at that very position.
func (s store) load(ctx context.Context) (furthest *gamelog.Position, crashed bool, err error) {
	cursors, err := s.lastCursors(ctx)
	if err != nil {
		return nil, false, err
	}
	entry, err := s.bucket.Get(ctx, positionKey)
	if err == nil {
		cursors = append(cursors, storedCursor{text: string(entry.Value())})
	} else if !errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, false, err
	}
	var lastCrash *gamelog.Position
	for _, cursor := range cursors {
		position, err := gamelog.DecodePosition(cursor.text)
		if errors.Is(err, gamelog.ErrNewerPosition) {
			return nil, false, err
		} else if err != nil {
			continue
		}
		if furthest == nil || furthest.Before(position) {
			furthest = &position
		}
		if cursor.ofCrash {
			lastCrash = &position
		}
	}
	return furthest, lastCrash != nil && *lastCrash == *furthest, nil
}

// storedCursor is an encoded position, from the bucket or from an event.
type storedCursor struct {
	text    string
	ofCrash bool
}

// lastCursors returns the cursor of the last event of each kind.
func (s store) lastCursors(ctx context.Context) ([]storedCursor, error) {
	consumer, err := hubstore.ReadEvents(ctx, s.js, jetstream.ConsumerConfig{
		Name:          bus.PrivateName(s.addr.Service, s.addr.Instance),
		FilterSubject: wire.Events.Subject(s.addr.Game, s.addr.Instance, "*"),
		DeliverPolicy: jetstream.DeliverLastPerSubjectPolicy,
	})
	if err != nil {
		return nil, err
	}
	pending := int(min(consumer.CachedInfo().NumPending, fetchBatch))
	if pending == 0 {
		return nil, nil
	}
	return bus.Await(ctx, s.js.Conn(), bus.StoreTimeout, func(ctx context.Context) ([]storedCursor, error) {
		return fetchCursors(ctx, consumer, pending)
	})
}

func fetchCursors(ctx context.Context, consumer jetstream.Consumer, pending int) ([]storedCursor, error) {
	msgs, err := hubstore.Fetch(ctx, consumer, pending)
	if len(msgs) < pending {
		return nil, errors.Join(errors.New("the hub did not send the last events"), err)
	}
	var cursors []storedCursor
	for _, msg := range msgs {
		var record wire.Record
		_ = json.Unmarshal(msg.Data(), &record) // A malformed record has no cursor.
		cursors = append(cursors, storedCursor{record.Cursor, strings.HasSuffix(msg.Subject(), "."+gamelog.EventCrash)})
	}
	return cursors, nil
}
