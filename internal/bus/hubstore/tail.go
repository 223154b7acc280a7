package hubstore

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/wire"
)

// Stored is one message of a stream.
type Stored struct {
	wire.Route
	Sequence uint64
	At       time.Time
	Data     []byte
}

// TailQuery selects the end of a stream.
type TailQuery struct {
	Stream string
	Filter string
	Limit  int
	// Before, if set, leaves out this sequence and all later ones.
	Before uint64
}

// Tail returns the last messages that match a query, oldest first, and whether
// there are older ones. It needs the front's permissions.
func Tail(ctx context.Context, js jetstream.JetStream, query TailQuery) (page []Stored, more bool, err error) {
	stream, err := OpenStream(ctx, js, query.Stream)
	if err != nil {
		return nil, false, fmt.Errorf("open %s: %w", query.Stream, err)
	}
	t := tail{conn: js.Conn(), stream: stream, filter: query.Filter}
	state := stream.CachedInfo().State
	first, end := max(state.FirstSeq, 1), state.LastSeq+1
	if query.Before != 0 {
		end = min(end, query.Before)
	}
	if first >= end {
		return nil, false, nil
	}
	want := uint64(query.Limit) + 1 // One extra message shows whether there are more.
	start, err := t.findStart(ctx, first, end, want)
	if err != nil {
		return nil, false, err
	}
	err = t.scan(ctx, start, func(msg Stored) bool {
		if msg.Sequence < end {
			page = append(page, msg)
		}
		return msg.Sequence < end
	})
	if err != nil {
		return nil, false, err
	}
	extra := max(len(page)-query.Limit, 0)
	return page[extra:], extra > 0, nil
}

// Scan visits the messages that match a filter, from the sequence start on, until
// visit returns false. It needs the front's permissions.
func Scan(ctx context.Context, js jetstream.JetStream, stream, filter string, start uint64, visit func(Stored) bool) error {
	opened, err := OpenStream(ctx, js, stream)
	if err != nil {
		return fmt.Errorf("open %s: %w", stream, err)
	}
	return tail{conn: js.Conn(), stream: opened, filter: filter}.scan(ctx, start, visit)
}

// tail finds the last matches of a stream. JetStream cannot read backwards, but it can count
// the matches after a sequence, so tail finds its starting point by a binary search on that count.
type tail struct {
	conn   *nats.Conn
	stream jetstream.Stream
	filter string
}

// findStart returns a sequence that has between want and 2*want matches from it up to end. It returns first
// if there are fewer than want.
func (t tail) findStart(ctx context.Context, first, end, want uint64) (uint64, error) {
	// Enough matches follow low, unless it is first, and too few follow high.
	low, high := first, end
	guess := end - min(want, end-first)
	for high-low > 1 {
		// The matches beyond end are counted in every round, and after those from guess. Messages that
		// arrive in between can then only move the start earlier, so none is missed.
		from, err := t.countFrom(ctx, guess)
		if err != nil {
			return 0, err
		}
		beyond, err := t.countFrom(ctx, end)
		if err != nil {
			return 0, err
		}
		switch {
		case from < beyond+want:
			high = guess
		case from <= beyond+2*want:
			return guess, nil
		default:
			low = guess
		}
		guess = low + (high-low)/2
	}
	return low, nil
}

func (t tail) countFrom(ctx context.Context, start uint64) (count uint64, err error) {
	err = t.withConsumer(ctx, start, func(consumer jetstream.Consumer) error {
		count = consumer.CachedInfo().NumPending
		return nil
	})
	return count, err
}

// scan calls visit for each match from the sequence start on. It fails rather than skip one.
func (t tail) scan(ctx context.Context, start uint64, visit func(Stored) bool) error {
	const batchSize = 128 // Each message has at most 33 KiB.
	return t.withConsumer(ctx, start, func(consumer jetstream.Consumer) error {
		var received uint64
		for left := consumer.CachedInfo().NumPending; left > 0; {
			batch, err := bus.Await(ctx, t.conn, wire.DefaultTimeout, func(ctx context.Context) ([]jetstream.Msg, error) {
				return Fetch(ctx, consumer, int(min(left, batchSize)))
			})
			if err != nil {
				return err
			}
			for _, msg := range batch {
				meta, err := msg.Metadata()
				if err != nil {
					return err
				}
				if received++; meta.Sequence.Consumer != received {
					return errTooSlow // Some messages were missed, because they came after their batch had timed out.
				}
				route, _ := wire.ParseSubject(msg.Subject()) // The hub's permissions allow no malformed subject.
				if !visit(Stored{route, meta.Sequence.Stream, meta.Timestamp, msg.Data()}) {
					return nil
				}
				left = meta.NumPending
			}
		}
		return nil
	})
}

func (t tail) withConsumer(ctx context.Context, start uint64, use func(jetstream.Consumer) error) error {
	// A retried request may create a second consumer. The unused one expires.
	consumer, err := bus.RequestWithRetry(ctx, t.conn, func(ctx context.Context) (jetstream.Consumer, error) {
		return t.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			FilterSubject: t.filter, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: start,
			AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: 30 * time.Second,
		})
	})
	if err != nil {
		return fmt.Errorf("read %s: %w", t.stream.CachedInfo().Config.Name, err)
	}
	defer t.stream.DeleteConsumer(ctx, consumer.CachedInfo().Name) //nolint:errcheck // it expires otherwise
	return use(consumer)
}
