// Package notify tells people's phones of approvals, of services that go offline, and of
// the events for which a game has declared a notification.
//
// All fronts share one outbox on the hub. It holds how far the events have been read, and what
// waits for each destination. A front takes notices out of it before it sends them, so nothing
// is sent twice, and a front that is killed during a send loses at most that message.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/wire"
)

const (
	pollInterval = 2 * time.Second
	// sendTimeout is within the ten seconds that the waygate command waits, and that Docker allows for a stop.
	sendTimeout = 8 * time.Second

	outboxKey     = "outbox"
	formatVersion = 1
)

// outbox is the stored state. It is one record, so that reading an event and queueing its notice are one write.
type outbox struct {
	// Read is the last event that has been dealt with.
	Read hubstore.Revision `json:"read"`
	// Faults holds the spokes that have been reported as offline or degraded, by address.
	Faults map[string]wire.Health `json:"faults,omitempty"`
	// Queues has each destination's queue, by the destination's key.
	Queues map[string]*queue `json:"queues,omitempty"`
}

func (o *outbox) queueOf(d Destination) *queue {
	if o.Queues == nil {
		o.Queues = map[string]*queue{}
	}
	if o.Queues[d.key] == nil {
		o.Queues[d.key] = &queue{}
	}
	return o.Queues[d.key]
}

// Config holds the dependencies of a Notifier.
type Config struct {
	Destinations []Destination
	Conn         *nats.Conn
	Bucket       jetstream.KeyValue
	// Spokes returns what the catalog knows.
	Spokes func() []rpc.Spoke
	Logger *slog.Logger
	// Now defaults to time.Now, and Transport to one that keeps no connections.
	Now       func() time.Time
	Transport http.RoundTripper
}

// Notifier queues and sends notifications. It is safe for concurrent use, and does nothing without
// destinations.
type Notifier struct {
	Config
	js      jetstream.JetStream
	records hubstore.Records[outbox]
	senders []*sender
	wake    chan struct{}
	sending sync.WaitGroup

	// Only Run's goroutine uses these.
	read    uint64 // This is the sequence of the last event that this front has read.
	watched map[wire.Address]watchedSpoke
}

// New returns a notifier that sends nothing until Run is called.
func New(cfg Config) *Notifier {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Transport == nil {
		cfg.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	}
	js, _ := jetstream.New(cfg.Conn) // It fails only for bad options.
	n := &Notifier{
		Config: cfg, js: js, wake: make(chan struct{}, 1),
		records: hubstore.Records[outbox]{Bucket: cfg.Bucket, Prefix: "notify.", Version: formatVersion},
	}
	for _, d := range cfg.Destinations {
		n.senders = append(n.senders, newSender(d, cfg.Transport))
	}
	return n
}

// Serve answers the waygate command until ctx ends. It returns once it is listening.
func (n *Notifier) Serve(ctx context.Context) error {
	return errors.Join(admin.TestNotifications.Serve(ctx, n.Conn, n.Test), admin.NotificationKinds.Serve(ctx, n.Conn, n.Kinds))
}

// Run sends notifications until ctx ends, and then waits for those that are on their way.
func (n *Notifier) Run(ctx context.Context) error {
	if len(n.senders) == 0 {
		return nil
	}
	defer n.sending.Wait()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for failing := false; ; {
		err := n.step(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			n.Logger.Warn("notifications are held up, and will be tried again", "error", err)
		}
		failing = err != nil
		select {
		case <-ticker.C:
		case <-n.wake:
		case <-ctx.Done():
			return nil
		}
	}
}

// step queues what is new, and starts to send what is due. It writes to the hub only if there is either.
func (n *Notifier) step(ctx context.Context) error {
	if !n.Conn.IsConnected() {
		n.watched = nil // Every spoke looks offline meanwhile.
		return nats.ErrDisconnected
	}
	stored, err := n.records.Get(ctx, outboxKey)
	if err != nil && !hubstore.IsUnusable(err) { // An outbox that is missing or damaged starts afresh, from the newest event.
		return err
	}
	spokes, now := n.Spokes(), n.Now()
	events, err := n.readEvents(ctx, stored.Value.Read, spokes)
	if err != nil {
		return err
	}
	n.watch(spokes, now)

	state := &stored.Value
	changed := events.worthStoring(state.Read) || stored.Revision.Number == 0
	state.Read = events.last
	for _, notice := range events.notices {
		n.enqueue(state, notice)
	}
	changed = n.noteFaults(state, spokes, now) || changed
	due := map[*sender]batch{}
	for _, s := range n.senders {
		if taken := state.queueOf(s.Destination).take(now, s.quiet.contains(now)); len(taken.notices) > 0 {
			due[s] = taken
		}
	}
	if changed || len(due) > 0 {
		maps.DeleteFunc(state.Queues, func(_ string, q *queue) bool { return q.isStale(now) })
		// The write outlasts ctx, or a stop could take notices out of the outbox and not send them.
		if _, err := n.records.Write(context.WithoutCancel(ctx), outboxKey, *state, stored.Revision.Number); errors.Is(err, hubstore.ErrConflict) {
			pause.Wake(n.wake) // Another writer came first, so nothing here has happened.
			return nil
		} else if err != nil {
			return err
		}
	}
	n.read = events.last.Number
	for s, taken := range due {
		n.sending.Go(func() { n.deliver(context.WithoutCancel(ctx), s, taken) })
	}
	return nil
}

// enqueue adds a notice to the queue of each destination that wants it.
func (n *Notifier) enqueue(state *outbox, item notice) {
	item.Title, item.Text, item.Queued = plainLine(item.Title), plainLine(item.Text), n.Now().UTC()
	if item.Expires.IsZero() {
		item.Expires = item.Queued.Add(maxAge)
	}
	for _, d := range n.Destinations {
		if d.wants(item) {
			state.queueOf(d).add(item)
		}
	}
}

// deliver sends a batch, and puts it back in the outbox if that fails.
func (n *Notifier) deliver(ctx context.Context, s *sender, taken batch) {
	m := merge(taken.notices, taken.dropped)
	if s.quiet.contains(n.Now()) {
		m.priority = low
	}
	limited, cancel := context.WithTimeout(ctx, sendTimeout)
	failure := s.send(limited, m)
	cancel()

	again := false
	_, err := n.records.Update(ctx, outboxKey, func(state *outbox, _ bool) error {
		switch q := state.queueOf(s.Destination); {
		case failure != nil:
			again = q.retry(taken, n.Now())
		case q.Failures > 0:
			q.Failures = 0
		default:
			return hubstore.ErrUnchanged
		}
		return nil
	})
	if failure != nil {
		n.Logger.Warn("cannot send a notification", "destination", s.String(), "error", failure, "will_retry", again && err == nil)
	}
}

// ApprovalAsked queues the notice of a new request for approval. It does not wait for any destination.
func (n *Notifier) ApprovalAsked(ctx context.Context, request admin.Approval, link string) {
	if len(n.senders) == 0 {
		return
	}
	_, err := n.records.Update(ctx, outboxKey, func(state *outbox, _ bool) error {
		n.enqueue(state, notice{
			Kind: kindApproval, byDefault: true, Title: approvalTitle, Link: link, Priority: high, Expires: request.Expires,
			Text: fmt.Sprintf("%s asks to run on %s: %s", request.Call.Asker(), wire.Place(request.Spoke.Game, request.Spoke.Instance), request.Call.Summary()),
		})
		return nil
	})
	if err != nil {
		n.Logger.Warn("cannot queue the notification of a request for approval", "request", request.ID, "error", err)
	}
	pause.Wake(n.wake)
}

// Test sends a message to every destination at once, whatever its kinds and quiet hours.
func (n *Notifier) Test(ctx context.Context, _ admin.None) (admin.NotificationTests, error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	tests := make([]admin.NotificationTest, len(n.senders))
	var running sync.WaitGroup
	for i, s := range n.senders {
		running.Go(func() {
			_ = s.send(ctx, message{title: "Waygate", body: "This is a test. Notifications will arrive here."}) // It records its error.
			tests[i] = *s.last.Load()
		})
	}
	running.Wait()
	return admin.NotificationTests{Tests: tests}, nil
}
