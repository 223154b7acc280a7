package gameclient

import (
	"context"
	"errors"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

var errSilent = errors.New("the gateway gets no state from the game client")

// session keeps the character in the game, from one login until no client is left there. It swaps the lite client
// for the browser while there are viewers, and back afterwards.
//
// Any login evicts the client before it, so one goroutine starts them all. Two clients exist only during a swap,
// when the old one plays on until the game evicts it, which keeps the pause short.
type session struct {
	*Client
	// server is the engine's address, in the form that the lite client needs.
	server string

	lite *child.Task
	page *child.Task
	// leaving is set once a lite client was started to replace the page.
	leaving bool

	// since is when the newest client started. Any earlier state is from another client.
	since time.Time
	// confirmed is true once the newest client has sent a state.
	confirmed bool
	// deadline is when the next state is due.
	deadline time.Time

	firstState, lastState time.Time
}

// run returns why the session ended.
func (s *session) run(ctx context.Context) error {
	defer s.close()
	s.logIn(ctx)
	poll := time.NewTicker(s.timing.poll)
	defer poll.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.lite.Ended():
			err = s.liteEnded()
		case <-s.page.Ended():
			err = s.pageEnded(ctx)
		case <-poll.C:
			err = s.checkState(ctx)
		case <-s.wakeup:
		}
		if err != nil {
			return err
		}
		s.followViewers(ctx)
	}
}

func (s *session) logIn(ctx context.Context) {
	s.lite = child.Go(ctx, func(ctx context.Context) error { return runLite(ctx, s.cfg, s.server) })
	s.expectNewClient()
}

func (s *session) expectNewClient() {
	s.since, s.confirmed = time.Now(), false
	s.deadline = s.since.Add(s.timing.login)
}

// liteEnded handles the end of the lite client. An error ends the session.
func (s *session) liteEnded() error {
	err := s.lite.Stop()
	s.lite = nil
	if s.page != nil && !s.leaving && !errors.Is(err, ErrRevision) {
		// This is expected: the page evicted the lite client. Another login would evict the page.
		return nil
	}
	return err
}

// pageEnded handles the end of the browser, and makes sure that a lite client takes over.
func (s *session) pageEnded(ctx context.Context) error {
	err := s.page.Stop()
	if s.leaving || s.stopping.Load() {
		s.endBroadcast(nil)
	} else {
		s.cfg.Logger.Warn("the botclient ended, so the lite client takes over", "reason", err)
		s.endBroadcast(errBrowser(err))
	}
	s.page, s.leaving = nil, false
	switch {
	case s.lite != nil:
		s.expectNewClient()
	case s.stopping.Load():
		return err
	default:
		s.logIn(ctx)
	}
	return nil
}

// checkState asks the gateway for the time of the last state, and fails if that is overdue.
func (s *session) checkState(ctx context.Context) error {
	if at := lastState(ctx, s.cfg.Gateway, s.cfg.Name); at.After(s.since) {
		s.confirmed, s.lastState, s.deadline = true, at, at.Add(s.timing.stale)
		if s.setOnline(true) {
			s.firstState = at
			s.cfg.OnChange(true, "")
		}
	}
	if time.Now().After(s.deadline) {
		return errSilent
	}
	return nil
}

// followViewers starts, finishes or cancels a swap of clients, according to whether anyone is watching.
func (s *session) followViewers(ctx context.Context) {
	if s.stopping.Load() {
		s.cancelSwap()
		return
	}
	current, wanted := s.currentBroadcast()
	switch {
	case current == nil || s.leaving:
	case s.page == nil && !wanted:
		s.endBroadcast(nil)
	case s.page == nil && s.confirmed:
		s.page = child.Go(ctx, func(ctx context.Context) error { return runBrowser(ctx, s.cfg, s.timing.load, current) })
	case s.page == nil:
		// The lite client is still logging in, and would evict the page.
	case !wanted && current.isLive():
		_ = s.lite.Stop()
		s.leaving = true
		s.logIn(ctx)
	case !wanted:
		s.leaving = true
		_ = s.page.Stop()
	case current.isLive():
		// Stop the lite client, in case it did not notice its eviction.
		_ = s.lite.Stop()
		s.lite = nil
	}
}

// cancelSwap stops one of the two clients that exist during a swap. It keeps the page if that is
// already live, and otherwise the lite client.
func (s *session) cancelSwap() {
	if s.lite == nil || s.page == nil {
		return
	}
	if current, _ := s.currentBroadcast(); current.isLive() && !isClosed(s.page.Ended()) {
		_ = s.lite.Stop()
		s.lite = nil
		return
	}
	_ = s.page.Stop()
}

// played returns how long the character was in the game.
func (s *session) played() time.Duration { return s.lastState.Sub(s.firstState) }

func (s *session) close() {
	s.setOnline(false)
	_, _ = s.lite.Stop(), s.page.Stop()
	s.endBroadcast(nil)
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
