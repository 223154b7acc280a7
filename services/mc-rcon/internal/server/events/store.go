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

// save stores a position in the bucket. It fails if a later release has stored one there, since
// such a release may have taken over while this process was frozen or cut off.
func (s store) save(ctx context.Context, position gamelog.Position) error {
	if _, err := s.saved(ctx); err != nil {
		return err
	}
	_, err := s.bucket.PutString(ctx, positionKey, position.Encode())
	return err
}

// saved returns the position in the bucket, or nil if there is none.
func (s store) saved(ctx context.Context) (*gamelog.Position, error) {
	entry, err := s.bucket.Get(ctx, positionKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return decodePosition(string(entry.Value()))
}

// decodePosition returns nil for a damaged position. It fails only for one of a later release.
func decodePosition(text string) (*gamelog.Position, error) {
	position, err := gamelog.DecodePosition(text)
	if err == nil {
		return &position, nil
	} else if errors.Is(err, gamelog.ErrNewerPosition) {
		return nil, err
	}
	return nil, nil
}

// load returns the furthest position that was stored, or nil if none ever was. crashed reports
// that a crash was published at that very position.
func (s store) load(ctx context.Context) (furthest *gamelog.Position, crashed bool, err error) {
	events, err := s.lastEvents(ctx)
	if err != nil {
		return nil, false, err
	}
	if furthest, err = s.saved(ctx); err != nil {
		return nil, false, err
	}
	var lastCrash *gamelog.Position
	for _, event := range events {
		var record wire.Record
		_ = json.Unmarshal(event.Data(), &record) // A malformed record has no cursor.
		position, err := decodePosition(record.Cursor)
		if err != nil {
			return nil, false, err
		}
		if position != nil && (furthest == nil || furthest.Before(*position)) {
			furthest = position
		}
		if strings.HasSuffix(event.Subject(), "."+gamelog.EventCrash) {
			lastCrash = position
		}
	}
	return furthest, lastCrash != nil && *lastCrash == *furthest, nil
}

// lastEvents returns the last event of each kind.
func (s store) lastEvents(ctx context.Context) ([]jetstream.Msg, error) {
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
	return bus.Await(ctx, s.js.Conn(), bus.StoreTimeout, func(ctx context.Context) ([]jetstream.Msg, error) {
		msgs, err := hubstore.Fetch(ctx, consumer, pending)
		if len(msgs) < pending {
			return nil, errors.Join(errors.New("the hub did not send the last events"), err)
		}
		return msgs, nil
	})
}
