package bus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/retry"
)

const (
	// StoreTimeout is how long the hub may take to answer from its storage.
	StoreTimeout = 5 * time.Second

	breakCheckInterval = 250 * time.Millisecond
	repeatInterval     = time.Second
)

// ErrConnectionLost is the error of a request whose connection broke before the answer came.
var ErrConnectionLost = errors.New("the connection to the hub broke")

// ConnWatch tells whether a connection has broken since a given moment.
type ConnWatch struct {
	conn       *nats.Conn
	reconnects uint64
}

// WatchConn starts to watch a connection. Call it just before sending a request.
func WatchConn(conn *nats.Conn) ConnWatch { return ConnWatch{conn, conn.Stats().Reconnects} }

// Broke reports whether the connection is down or has reconnected since WatchConn.
// An answer that was on its way is lost in either case.
func (w ConnWatch) Broke() bool {
	return !w.conn.IsConnected() || w.conn.Stats().Reconnects != w.reconnects
}

// Await calls request, and stops waiting after timeout or as soon as the connection breaks. A break loses
// the answer, but nats.go alone would still wait for the whole timeout.
func Await[T any](ctx context.Context, conn *nats.Conn, timeout time.Duration, request func(context.Context) (T, error)) (T, error) {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// The check for a broken connection starts after a delay, so that a quick answer costs only a timer.
	sent := WatchConn(conn)
	defer time.AfterFunc(breakCheckInterval, func() {
		for ; ctx.Err() == nil; time.Sleep(breakCheckInterval) {
			if sent.Broke() {
				abandon(ErrConnectionLost)
			}
		}
	}).Stop()

	answer, err := request(limited)
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), ErrConnectionLost) {
		err = ErrConnectionLost
	}
	return answer, err
}

// RequestWithRetry sends an idempotent JetStream request, and sends it again each second
// until one is answered or StoreTimeout has passed. A cluster drops requests while it
// elects a leader. The earlier requests stay open, in case the hub is only slow.
func RequestWithRetry[T any](ctx context.Context, conn *nats.Conn, request func(context.Context) (T, error)) (T, error) {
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
		_ = conn.FlushTimeout(timeout) // It fails only if the hub has just gone.
	}
}

// RetryUntilAnswered repeats a read until the hub answers it, with a result or an error, or
// until ctx ends. A service uses it at start-up, so that a restart of the hub does not end it.
func RetryUntilAnswered[T any](ctx context.Context, conn *nats.Conn, read func() (T, error)) (result T, err error) {
	err = retry.Policy{First: breakCheckInterval}.Do(ctx, func() (err error) {
		sent := WatchConn(conn)
		result, err = read()
		if sent.Broke() || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, nats.ErrNoResponders) {
			return err
		}
		return retry.Permanent(err)
	})
	if err != nil && ctx.Err() != nil {
		return result, ctx.Err() // Callers recognise a normal stop by this error, and not by its cause.
	}
	return result, err
}
