package spoke

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/wire"
)

// Event is something that happened in the game.
type Event struct {
	// Kind is a short name such as "chat": [a-z0-9_-]{1,64}.
	Kind string
	// Owner, if set, is whose event it is.
	Owner string
	// ID, if set, makes the hub ignore a repeat of the event within two minutes.
	// Use it to try again safely after an error.
	ID string
	// Cursor is stored with the event, for a spoke that resumes where it left off.
	Cursor string
	// Data must encode as a JSON object of at most 32 KiB. Nil is an empty one.
	Data any
}

// DeclareEvents names kinds of event that the spoke emits, so that a caller who
// asks for another kind is told which there are. Call it before Run, which reports
// a malformed kind. A spoke that declares any kind can emit no undeclared one.
func (s *Spoke) DeclareEvents(kinds ...string) {
	s.manifest.Events = append(s.manifest.Events, kinds...)
}

// Emit stores an event, and returns once it is on the hub's disk. The code is
// Unavailable if the hub did not confirm it.
//
// An event over the spoke's quota is not an error. It is left out, and counted
// in an event of the kind "dropped".
func (s *Spoke) Emit(ctx context.Context, event Event) error {
	if err := wire.CheckTopic("event kind", event.Kind); err != nil {
		return err
	}
	if !s.manifest.MayEmit(event.Kind) {
		return fmt.Errorf("event kind %q is not among those given to DeclareEvents", event.Kind)
	}
	body, err := encodeRecord(wire.Record{Owner: event.Owner, Cursor: event.Cursor}, event.Data, hubstore.MaxEventBytes)
	if err != nil {
		return fmt.Errorf("event %s: %w", event.Kind, err)
	}
	// The connection is checked before the quota, so that retries during an outage do not use the quota up.
	if err := s.checkConnected(); err != nil {
		return err
	}
	if !s.quota.allow(len(body)) {
		s.metrics.events.WithLabelValues("dropped").Inc()
		return nil
	}
	subject := wire.Events.Subject(s.addr.Game, s.addr.Instance, event.Kind)
	var options []jetstream.PublishOpt
	if event.ID != "" {
		// The id includes the subject and the owner, because the whole stream shares one set of ids.
		options = append(options, jetstream.WithMsgID(subject+"/"+event.Owner+"/"+event.ID))
	}
	if err := s.store(ctx, subject, body, options...); err != nil {
		return err
	}
	s.metrics.events.WithLabelValues("stored").Inc()
	return nil
}

// State is the latest value of something.
type State struct {
	// Topic is a short name such as "status": [a-z0-9_-]{1,64}. The hub keeps one value for each topic, and
	// not one for each owner.
	Topic string
	// Owner, if set, is whose state it is.
	Owner string
	// Data must encode as a JSON object of at most 1 MiB.
	Data any
}

// SetState replaces a topic's state on the hub. The code is Unavailable if the
// hub did not confirm it.
func (s *Spoke) SetState(ctx context.Context, state State) error {
	if err := wire.CheckTopic("state topic", state.Topic); err != nil {
		return err
	}
	body, err := encodeRecord(wire.Record{Owner: state.Owner}, state.Data, hubstore.MaxStateBytes)
	if err != nil {
		return fmt.Errorf("state %s: %w", state.Topic, err)
	}
	if err := s.checkConnected(); err != nil {
		return err
	}
	return s.store(ctx, wire.States.Subject(s.addr.Game, s.addr.Instance, state.Topic), body)
}

// ResourceChanged tells the clients that follow a resource to read it again.
// If the change is in an owner's data, other owners are not told.
func (s *Spoke) ResourceChanged(name, owner string) {
	if s.endpoints[endpointKey{wire.Reads, name}] == nil {
		s.log.Error("ResourceChanged names a resource that has no handler", "resource", name)
		return
	}
	notice := nats.NewMsg(wire.Changes.Subject(s.addr.Game, s.addr.Instance, name))
	if owner != "" {
		notice.Header.Set(wire.HeaderOwner, owner)
	}
	_ = s.cfg.Conn.PublishMsg(notice) // If the hub is down, there is nobody to tell.
}

func encodeRecord(record wire.Record, data any, maxBytes int) (body []byte, err error) {
	if data == nil {
		data = struct{}{}
	}
	record.V = wire.RecordVersion
	if record.Data, err = wire.Marshal(data); err != nil {
		return nil, err
	}
	if record.Data[0] != '{' {
		return nil, errors.New("the data is not a JSON object")
	}
	if body, err = wire.Marshal(record); len(body) > maxBytes {
		return nil, Errorf(TooLarge, "it has %d bytes, and the limit is %d", len(body), maxBytes)
	}
	return body, err
}

func (s *Spoke) checkConnected() error {
	if s.cfg.Conn == nil || !s.cfg.Conn.IsConnected() {
		return Errorf(Unavailable, "not connected to the hub")
	}
	return nil
}

func (s *Spoke) store(ctx context.Context, subject string, body []byte, options ...jetstream.PublishOpt) error {
	if err := hubstore.Store(ctx, s.js, subject, body, options...); err != nil {
		return Errorf(Unavailable, "the hub did not confirm %s: %w", subject, err)
	}
	return nil
}

// reportDropped publishes the count of dropped events, if one is due.
func (s *Spoke) reportDropped() {
	if s.checkConnected() != nil {
		return
	}
	count := s.quota.takeDropped()
	if count == 0 {
		return
	}
	s.log.Warn("events were over the quota and were dropped", "count", count)
	body, _ := encodeRecord(wire.Record{}, struct { // A number always encodes.
		Count int `json:"count"`
	}{count}, hubstore.MaxEventBytes)
	// The count was also logged above.
	_ = s.cfg.Conn.Publish(wire.Events.Subject(s.addr.Game, s.addr.Instance, wire.DroppedKind), body)
}
