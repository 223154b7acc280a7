package gameclient

import (
	"context"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

var (
	errOffline   = proto.Errorf(proto.Unavailable, "The avatar is not in the game, so there is no picture. Try again once it is playing.")
	errNoBrowser = proto.Errorf(proto.NotConfigured, "Pictures need Chromium. Ask the operator to install it on the runner.")
)

func errBrowser(cause error) error {
	return proto.Errorf(proto.Unavailable, "There is no picture, because %s. The avatar plays on. Try again in a minute.", avatar.HidePaths(cause.Error()))
}

// BrowserLimit caps the browsers of all the Clients that share it.
type BrowserLimit struct {
	// HasMemory, if set, reports whether the host has room for another browser.
	HasMemory func() bool
	taken     chan struct{}
}

// NewBrowserLimit allows n browsers at once.
func NewBrowserLimit(n int) *BrowserLimit {
	return &BrowserLimit{taken: make(chan struct{}, max(n, 0))}
}

func (s *BrowserLimit) take() error {
	if s.HasMemory != nil && !s.HasMemory() {
		return proto.Errorf(proto.Busy, "This runner has too little free memory to show an avatar just now. Try again later.")
	}
	select {
	case s.taken <- struct{}{}:
		return nil
	default:
		return proto.Errorf(proto.Busy, "This runner shows at most %d avatars at once. Try again later, or ask the operator to allow more.", cap(s.taken))
	}
}

func (s *BrowserLimit) release() { <-s.taken }

// Watch returns JPEG frames of the game once the botclient is in it, which can
// take a minute. A slow reader misses frames. The channel is closed when ctx
// ends or the browser is lost. Past the cap on browsers, the error is proto.Busy.
func (c *Client) Watch(ctx context.Context) (<-chan []byte, error) {
	_, frames, err := c.joinBroadcast(ctx)
	return frames, err
}

// Screenshot returns a PNG of the game. If ctx ends while the browser loads, it
// goes on loading for a while, so a second call is likely to succeed.
func (c *Client) Screenshot(ctx context.Context) ([]byte, error) {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	current, _, err := c.joinBroadcast(ctx)
	if err != nil {
		return nil, err
	}
	png, err := current.screenshot(ctx)
	if err != nil {
		return nil, proto.Errorf(proto.Unavailable, "The browser gave no picture (%v). Try again.", err)
	}
	return png, nil
}

// joinBroadcast becomes a viewer until ctx ends, and returns once there is a picture.
func (c *Client) joinBroadcast(ctx context.Context) (*broadcast, <-chan []byte, error) {
	for {
		current, err := c.requestBroadcast()
		if err != nil {
			return nil, nil, err
		}
		var live <-chan struct{}
		frames, admitted := current.join(ctx)
		if admitted {
			live = current.live
		}
		select {
		case <-live:
			return current, frames, nil
		case <-current.over:
			if current.failure != nil {
				return nil, nil, current.failure
			}
		case <-ctx.Done():
			return nil, nil, proto.Errorf(proto.Unavailable, "The picture is still loading, which can take a minute. Ask again now.")
		}
	}
}

// requestBroadcast returns the current broadcast, or makes one and asks the session to start a browser for it.
func (c *Client) requestBroadcast() (*broadcast, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.cfg.Chromium == "":
		return nil, errNoBrowser
	case !c.online || c.stopping.Load():
		return nil, errOffline
	case c.broadcast != nil:
		return c.broadcast, nil
	case time.Now().Before(c.retryAt):
		return nil, c.failure
	}
	if err := c.cfg.BrowserLimit.take(); err != nil {
		return nil, err
	}
	c.broadcast = newBroadcast(c.wakeup)
	pause.Wake(c.wakeup)
	return c.broadcast, nil
}

// currentBroadcast returns the current broadcast, if any, and whether it still has viewers.
func (c *Client) currentBroadcast() (current *broadcast, wanted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.broadcast, c.broadcast != nil && !c.broadcast.closeIfIdle(c.timing.linger)
}

// endBroadcast ends the current broadcast and frees its place under the BrowserLimit. After a
// failure, no new browser starts for timing.rest.
func (c *Client) endBroadcast(failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.broadcast == nil {
		return
	}
	if failure != nil {
		c.failure, c.retryAt = failure, time.Now().Add(c.timing.rest)
	}
	c.cfg.BrowserLimit.release()
	c.broadcast.end(failure)
	c.broadcast = nil
}
