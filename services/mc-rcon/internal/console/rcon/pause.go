package rcon

import (
	"context"
	"errors"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/proto"
)

const (
	// wakeTimeout is how long a paused server has to answer a login. Its memory may
	// have been swapped out while it slept.
	wakeTimeout = time.Minute
	// pausePoll is how often a command that has no answer yet looks for a pause.
	pausePoll = 250 * time.Millisecond
)

// Pause tells whether the server's process is paused. A paused server answers
// nothing on an open connection, and any new connection wakes it.
type Pause interface {
	// Paused reports whether the server is paused now.
	Paused() bool
	// WakeTried is called once a connection has woken the server, or failed to.
	WakeTried()
}

// ErrPaused is returned instead of waking a server, under a context from WithoutWaking.
var ErrPaused = proto.Errorf(proto.Unavailable, "The Minecraft server is paused, so the command was not sent.")

// errPausedMeanwhile is why a command that was sent has no answer.
var errPausedMeanwhile = errors.New("it was paused")

// IsPaused reports whether a command failed because the server is paused, whether or not it was sent.
func IsPaused(err error) bool { return errors.Is(err, ErrPaused) || errors.Is(err, errPausedMeanwhile) }

type withoutWakingKey struct{}

// WithoutWaking returns a context whose commands leave a paused server asleep.
// It is for work that no caller is waiting for.
func WithoutWaking(ctx context.Context) context.Context {
	return context.WithValue(ctx, withoutWakingKey{}, true)
}

func (c *Client) paused() bool { return c.Pause != nil && c.Pause.Paused() }

// connect logs in, which wakes a paused server unless ctx forbids that. It checks for a pause
// itself, because one may have begun since the caller checked.
func (c *Client) connect(ctx context.Context, target Target) (*conn, error) {
	timeout, waking := connectTimeout, c.paused()
	if waking {
		if ctx.Value(withoutWakingKey{}) != nil {
			return nil, ErrPaused
		}
		timeout = wakeTimeout
	}
	conn, err := dial(ctx, target, timeout)
	if waking && !expired(ctx) {
		c.Pause.WakeTried()
	}
	if err != nil {
		return nil, unreachable(target, err)
	}
	return conn, nil
}

// send runs a command on the open connection. A pause that begins before the answer would hold up
// every caller until the command timed out, so send then wakes the server with a second connection.
// If ctx forbids that, it stops waiting.
func (c *Client) send(ctx context.Context, command string) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	target := c.target
	go func() {
		for pause.For(ctx, pausePoll) == nil {
			if !c.paused() {
				continue
			}
			if second, err := c.connect(ctx, target); err != nil {
				stop(errPausedMeanwhile)
			} else {
				second.Close()
			}
		}
	}()
	output, err := c.conn.run(ctx, command)
	if err != nil && errors.Is(context.Cause(ctx), errPausedMeanwhile) {
		err = errPausedMeanwhile
	}
	return output, err
}
