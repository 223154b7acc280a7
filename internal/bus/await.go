package bus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/pause"
)

const (
	// StoreTimeout is how long the hub may take to answer from its storage.
	StoreTimeout = 5 * time.Second

	breakCheckInterval = 250 * time.Millisecond
	repeatInterval     = time.Second
)

var errBroke = errors.New("the connection to the hub broke")

// mark is a moment in the life of a connection.
type mark struct {
	conn       *nats.Conn
	reconnects uint64
}

func markNow(conn *nats.Conn) mark { return mark{conn, conn.Stats().Reconnects} }

// brokeSince reports whether a request made at the mark may have lost its answer.
func (m mark) brokeSince() bool {
	return !m.conn.IsConnected() || m.conn.Stats().Reconnects != m.reconnects
}

// Await makes a request, and stops waiting after timeout, or when the connection
// breaks. The answer is lost then, and NATS on its own would wait out the time.
func Await[T any](ctx context.Context, conn *nats.Conn, timeout time.Duration, request func(context.Context) (T, error)) (T, error) {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// The watch starts late, so that a quick answer costs only a timer.
	sent := markNow(conn)
	defer time.AfterFunc(breakCheckInterval, func() {
		for ; ctx.Err() == nil; time.Sleep(breakCheckInterval) {
			if sent.brokeSince() {
				abandon(errBroke)
			}
		}
	}).Stop()

	answer, err := request(limited)
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), errBroke) {
		err = errBroke
	}
	return answer, err
}

// Insist is Await for a request to the hub's storage that is safe to repeat. A
// cluster drops such requests in silence while it elects a leader, so another is
// made each second. The earlier ones stay open, in case the hub is merely slow.
func Insist[T any](ctx context.Context, conn *nats.Conn, request func(context.Context) (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	return Await(ctx, conn, StoreTimeout, func(ctx context.Context) (T, error) {
		var asking sync.WaitGroup
		defer asking.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		first := make(chan answer, 1)
		for {
			asking.Go(func() {
				value, err := request(ctx)
				select {
				case first <- answer{value, err}:
				default:
				}
			})
			select {
			case a := <-first:
				return a.value, a.err
			case <-time.After(repeatInterval):
			}
		}
	})
}

// AwaitSubscriptions returns once the hub knows of the subscriptions made so far.
// If the hub is away, it learns of them when the connection is made again.
func AwaitSubscriptions(conn *nats.Conn) {
	const timeout = 10 * time.Second
	if conn.IsConnected() {
		_ = conn.FlushTimeout(timeout) // fails only if the hub has just gone
	}
}

// OpenStream returns a stream, with its present state in CachedInfo.
func OpenStream(ctx context.Context, js jetstream.JetStream, name string) (jetstream.Stream, error) {
	return Insist(ctx, js.Conn(), func(ctx context.Context) (jetstream.Stream, error) { return js.Stream(ctx, name) })
}

// Store publishes to a stream, and returns once the message is on the hub's disk.
func Store(ctx context.Context, js jetstream.JetStream, subject string, body []byte, options ...jetstream.PublishOpt) error {
	_, err := Await(ctx, js.Conn(), StoreTimeout, func(ctx context.Context) (*jetstream.PubAck, error) {
		return js.Publish(ctx, subject, body, options...)
	})
	return err
}

// Persist repeats a read until the hub answers it, or ctx ends. A service's first read
// needs this: the hub may go away just then, and that must not end the service.
func Persist[T any](ctx context.Context, conn *nats.Conn, read func() (T, error)) (T, error) {
	for {
		sent := markNow(conn)
		result, err := read()
		unanswered := sent.brokeSince() ||
			errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, nats.ErrNoResponders)
		if err == nil || !unanswered {
			return result, err
		}
		if err := pause.For(ctx, breakCheckInterval); err != nil {
			return result, err
		}
	}
}
