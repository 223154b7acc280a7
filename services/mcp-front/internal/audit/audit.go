// Package audit writes the front's own entries in the audit log: what it
// refused, and what the operator changed.
package audit

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// A refusal is written at once, and its repeats are written as one count for each window. That way
// a client in a loop cannot push the real entries out of the log. Distinct refusals are
// rate-limited too, since a stranger can vary the host name that a refusal quotes.
const (
	window         = time.Minute
	maxKindsAtOnce = 64
	kindsPerWindow = 4 // This is the rate once the burst is used up.
)

// Log writes entries to the audit log. It is safe for concurrent use.
type Log struct {
	js  jetstream.JetStream
	log *slog.Logger

	mu      sync.Mutex
	repeats map[Entry]int
	kinds   *rate.Limiter
}

// Entry is a record, and where it belongs. An empty game is the hub itself.
type Entry struct {
	Game, Instance string
	wire.Audit
}

// New returns a log that writes through conn.
func New(conn *nats.Conn, logger *slog.Logger) *Log {
	js, _ := jetstream.New(conn) // It fails only for bad options.
	return &Log{js: js, log: logger, repeats: map[Entry]int{}, kinds: rate.NewLimiter(rate.Every(window/kindsPerWindow), maxKindsAtOnce)}
}

// Refused records a refusal. It does not wait for the hub.
func (l *Log) Refused(entry Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, seen := l.repeats[entry]; !seen && !l.kinds.Allow() {
		entry = Entry{Audit: wire.Audit{Outcome: entry.Outcome, Detail: "refusals of too many kinds to list"}}
	}
	if _, seen := l.repeats[entry]; seen {
		l.repeats[entry]++
		return
	}
	l.repeats[entry] = 0
	if err := l.js.Conn().Publish(entry.subject(), entry.Encode()); err != nil {
		l.log.Warn("cannot audit a refusal", "caller", entry.Caller, "detail", entry.Detail, "error", err)
	}
}

// Write records an entry, and returns once it is on the hub's disk.
func (l *Log) Write(ctx context.Context, entry Entry) error {
	return hubstore.Store(ctx, l.js, entry.subject(), entry.Encode())
}

// Run writes the counts of repeats, until ctx ends.
func (l *Log) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		_ = pause.For(ctx, window) // When ctx ends, the last window is still flushed.
		l.Flush(context.WithoutCancel(ctx))
	}
	return nil
}

// Flush writes the counts of repeats now, and starts a new window.
func (l *Log) Flush(ctx context.Context) {
	l.mu.Lock()
	repeats := l.repeats
	l.repeats = map[Entry]int{}
	l.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for entry, count := range repeats {
		if count == 0 {
			continue
		}
		entry.Count = count
		if err := l.Write(ctx, entry); err != nil {
			l.log.Warn("cannot audit repeated refusals", "caller", entry.Caller, "count", count, "error", err)
		}
	}
}

// subject returns the subject that the entry is published on. It uses the hub's own if the game or
// instance is not a valid name, since a caller can make those up.
func (e Entry) subject() string {
	addr := wire.Address{Game: cmp.Or(e.Game, wire.HubGame), Instance: cmp.Or(e.Instance, wire.DefaultInstance), Service: wire.FrontService}
	if addr.Check() != nil {
		addr.Game, addr.Instance = wire.HubGame, wire.DefaultInstance
	}
	return wire.Audits.Of(addr)
}

// Refusal returns the entry of a request to one of the front's routes that was refused with an error.
func Refusal(caller, route string, err error) Entry {
	return Entry{Audit: wire.Audit{Caller: caller, Tool: route, Outcome: wire.OutcomeOf(err), Detail: err.Error()}}
}

// Change returns the entry of a change that a caller is about to make at the front itself, such as "token create".
func Change(caller proto.Principal, command string, arguments any) Entry {
	text, _ := wire.Marshal(arguments) // The front's own types always encode.
	return Entry{Audit: wire.Audit{
		CallID: wire.NewID(), Tool: command, Caller: caller.Caller, Role: caller.Role, Owner: caller.Owner,
		Arguments: string(text), Outcome: wire.OutcomeStarted,
	}}
}

// Do records that a change has started, makes it, and records its outcome. If the first record
// cannot be written, the change is not made.
func Do[T any](ctx context.Context, l *Log, entry Entry, change func() (T, error)) (result T, err error) {
	if err := l.Write(ctx, entry); err != nil {
		return result, proto.Errorf(proto.Unavailable, "nothing was done, because the audit log cannot be written (%w); the hub's disk may be full: run `waygate doctor`", err)
	}
	result, err = change()
	l.Done(ctx, entry, err)
	return result, err
}

// Done records how a change has ended. A revocation is recorded with Done alone, so that a full log cannot prevent it.
func (l *Log) Done(ctx context.Context, entry Entry, outcome error) {
	entry.Outcome = wire.OutcomeOf(outcome)
	_ = l.Write(ctx, entry) // The change stands, and its caller is told of it.
}
