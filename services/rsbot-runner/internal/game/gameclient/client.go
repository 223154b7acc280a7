// Package gameclient keeps one character logged in: with rs-sdk's lite client,
// or with its botclient in headless Chromium while someone is watching.
package gameclient

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/proto"
)

// ErrRevision means that the world refuses this copy of rs-sdk.
var ErrRevision = proto.Errorf(proto.NotConfigured, "The world runs another game revision than the client in RSSDK_DIR. Update both to the same rs-sdk, and restart the world.")

// Client owns a character's one game client. Its methods may be called concurrently.
type Client struct {
	cfg    Config
	timing timing
	// wakeup tells the session that viewers have come, or that it should stop reconnecting.
	wakeup chan struct{}
	// ended is closed when Run returns.
	ended chan struct{}
	// stopping is true once no new client may be started.
	stopping atomic.Bool

	mu     sync.Mutex
	online bool
	// arrived is closed while the character is online.
	arrived  chan struct{}
	endError error
	// broadcast is nil unless a browser is running or wanted.
	broadcast *broadcast
	// failure is why the last browser failed. No other is started before retryAt.
	failure error
	retryAt time.Time
}

// New returns a Client that logs in once Run is called.
func New(cfg Config) *Client {
	return &Client{cfg: cfg, timing: realTiming, wakeup: make(chan struct{}, 1), ended: make(chan struct{}), arrived: make(chan struct{})}
}

// Run keeps the character in the game until ctx ends, and leaves no process
// behind. Its errors are those that no retry would fix: a bad Config, or
// ErrRevision. Call it once.
func (c *Client) Run(ctx context.Context) (err error) {
	defer func() {
		c.endError = cmp.Or(err, errOffline)
		close(c.ended)
	}()
	if err := c.cfg.check(); err != nil {
		return err
	}
	server, closeRelay, err := plainOrigin(c.cfg.Web)
	if err != nil {
		return err
	}
	defer closeRelay()

	// The backoff is reset only after a session that was in the game for long. A login that failed
	// slowly does not count.
	waits := backoff.ExponentialBackOff{InitialInterval: c.timing.firstRetry, MaxInterval: c.timing.longestRetry, Multiplier: 2}
	for !c.stopping.Load() {
		s := &session{Client: c, server: server}
		err := s.run(ctx)
		if ctx.Err() != nil || c.stopping.Load() {
			break
		}
		c.cfg.OnChange(false, err.Error())
		if errors.Is(err, ErrRevision) {
			return err
		}
		if s.played() >= c.timing.longestRetry {
			waits.Reset()
		}
		delay := waits.NextBackOff()
		c.cfg.Logger.Warn("the game client will log in again", "reason", err, "retry_in", delay)
		if pause.For(ctx, delay) != nil {
			break
		}
	}
	<-ctx.Done()
	return nil
}

// AwaitOnline returns once the gateway has fresh state from this client, or Run has ended.
func (c *Client) AwaitOnline(ctx context.Context) error {
	c.mu.Lock()
	arrived := c.arrived
	c.mu.Unlock()
	select {
	case <-arrived:
		return nil
	case <-c.ended:
		return c.endError
	case <-ctx.Done():
		return ctx.Err()
	}
}

// StopReconnecting leaves the client that is playing alone and starts no other, so that the character can be
// logged out for good.
func (c *Client) StopReconnecting() {
	c.stopping.Store(true)
	pause.Wake(c.wakeup)
}

// setOnline records whether the character is in the game, and reports whether that is a change.
func (c *Client) setOnline(online bool) (changed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case online == c.online:
		return false
	case online:
		close(c.arrived)
	default:
		c.arrived = make(chan struct{})
	}
	c.online = online
	return true
}
