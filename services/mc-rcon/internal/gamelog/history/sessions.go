package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// A Session is one stay of a player on the server.
type Session struct {
	Player string
	Joined time.Time
	// Left is zero if the logs end before the session does.
	Left    time.Time
	Address string
}

// trackSessions pairs arrivals with departures. Each is logged in two lines, of which a plugin may
// hide one, so the first of the two counts.
func (s *search) trackSessions(d *digest, r *record) {
	switch r.Kind {
	case gamelog.EventLogin, gamelog.EventJoin:
		if !s.isPlayer(r.Player) {
			return
		}
		session, isOpen := s.open[r.Player]
		if !isOpen {
			session = Session{Player: strings.Clone(r.Player), Joined: d.timeOf(r.second)}
		}
		session.Address = cmp.Or(strings.Clone(r.Detail), session.Address)
		s.open[session.Player] = session
	case gamelog.EventLogout, gamelog.EventLeave:
		s.endSession(r.Player, d, r.second)
	case gamelog.EventStop, gamelog.EventCrash, gamelog.EventStart, serverDown:
		for player := range s.open {
			s.endSession(player, d, r.second)
		}
	}
}

func (s *search) endSession(player string, d *digest, second int) {
	session, isOpen := s.open[player]
	if !isOpen {
		return
	}
	delete(s.open, player)
	session.Left = times.Later(d.timeOf(second), session.Joined) // The clock may have been set back.
	if s.overlaps(session.Joined, session.Left) {
		s.Sessions = append(s.Sessions, session)
	}
}

// finishSessions adds the sessions that are still open, and sorts them all.
func (s *search) finishSessions() {
	all := slices.AppendSeq(s.Sessions, maps.Values(s.open))
	s.Sessions = slices.DeleteFunc(all, func(session Session) bool { return !s.Until.IsZero() && session.Joined.After(s.Until) })
	slices.SortStableFunc(s.Sessions, func(a, b Session) int { return cmp.Or(a.Joined.Compare(b.Joined), strings.Compare(a.Player, b.Player)) })
}
