package history

import (
	"slices"
	"time"

	"github.com/waygate/waygate/internal/times"
)

const (
	// sessionGap is the longest break that does not end a session.
	sessionGap  = 10 * time.Minute
	maxSessions = 200
)

// Session is a stretch of play.
type Session struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Saw notes that the player was logged in at a time, and returns that session. It ignores the zero time.
func (h *History) Saw(at time.Time) Session {
	if at.IsZero() {
		return Session{}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.addSession(Session{Start: at, End: at})
}

// RestoreSessions adds stored sessions.
func (h *History) RestoreSessions(sessions []Session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range sessions {
		h.addSession(s)
	}
}

// Sessions returns the sessions, oldest first.
func (h *History) Sessions() []Session {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Clone(h.sessions)
}

// addSession inserts s, joined with every session that it touches.
func (h *History) addSession(s Session) Session {
	from := 0
	for from < len(h.sessions) && s.Start.Sub(h.sessions[from].End) > sessionGap {
		from++
	}
	to := from
	for ; to < len(h.sessions) && h.sessions[to].Start.Sub(s.End) <= sessionGap; to++ {
		s.Start, s.End = times.Earlier(s.Start, h.sessions[to].Start), times.Later(s.End, h.sessions[to].End)
	}
	h.sessions = slices.Replace(h.sessions, from, to, s)
	h.sessions = h.sessions[max(0, len(h.sessions)-maxSessions):]
	return s
}
