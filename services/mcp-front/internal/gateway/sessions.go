package gateway

import (
	"context"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// sessions tracks older clients' sessions, which mcp-go and the shortcut both serve. The shortcut
// is the fast path for tool calls, in shortcut.go.
type sessions struct {
	mu   sync.Mutex
	open map[string]*session
	// calls has the cancel function of each call that is running on the shortcut. A call can
	// outlive its session's entry in open.
	calls map[callKey]context.CancelFunc
}

type session struct {
	server.ClientSession
	// inLibrary counts the POSTs that mcp-go is serving, and shownAt is when it received the last
	// one.
	inLibrary int
	shownAt   time.Time
}

type callKey struct{ session, id string }

func newSessions(hooks *server.Hooks) *sessions {
	s := &sessions{open: map[string]*session{}, calls: map[callKey]context.CancelFunc{}}
	hooks.AddOnRegisterSession(func(_ context.Context, registered server.ClientSession) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open[registered.SessionID()] = &session{ClientSession: registered, shownAt: time.Now()}
	})
	hooks.AddOnUnregisterSession(func(_ context.Context, gone server.ClientSession) {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.open, gone.SessionID())
	})
	return s
}

// needsLibrary reports whether the next POST must go to mcp-go instead of the shortcut. Only
// mcp-go knows the ids of its own requests, delivers its notifications, and keeps the
// session from expiring.
func (s *session) needsLibrary() bool {
	return s.inLibrary > 0 || len(s.NotificationChannel()) > 0 || time.Since(s.shownAt) > sessionIdleTTL/10
}

// claim lets a call take the shortcut, if its session allows. The context ends when the client cancels the id.
func (s *sessions) claim(ctx context.Context, sessionID string, id mcp.RequestId) (_ context.Context, release func(), ok bool) {
	key := callKey{sessionID, id.String()}
	s.mu.Lock()
	defer s.mu.Unlock()
	if open := s.open[sessionID]; open == nil || open.needsLibrary() || s.calls[key] != nil {
		return nil, nil, false
	}
	ctx, cancel := context.WithCancel(ctx)
	s.calls[key] = cancel
	return ctx, func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.calls, key)
	}, true
}

// claimed returns the cancel function of the call that is running on the shortcut with an id, or
// nil if there is none.
func (s *sessions) claimed(sessionID string, id mcp.RequestId) context.CancelFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[callKey{sessionID, id.String()}]
}

// enterLibrary notes a POST that the library serves, until leave is called.
func (s *sessions) enterLibrary(sessionID string) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.open[sessionID]
	if open == nil {
		return func() {}
	}
	open.inLibrary++
	open.shownAt = time.Now()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		open.inLibrary--
	}
}
