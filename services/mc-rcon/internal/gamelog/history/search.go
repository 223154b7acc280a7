package history

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// A Query selects events. An empty field selects all, except for Kinds and Limit.
type Query struct {
	Kinds []string
	// Player and Text are matched in any letter case. Text is looked for in an event's text and player.
	Player, Text string
	Since, Until time.Time
	// HideAddresses takes IP addresses out of each text before it is searched.
	HideAddresses bool
	// Victim, if set, returns who is known to have died with a message at a time, or "". It is asked
	// about the deaths that the log alone cannot tell from forgeries, as after a change of team.
	Victim func(at time.Time, message string) string

	// Limit is how many events to return. They are the newest among the first Before matches, or among
	// all if that is 0. Counting from the oldest keeps pages stable while the log grows.
	Limit, Before int
}

// An Event is a gamelog.Event and its time.
type Event struct {
	At time.Time
	gamelog.Event
}

// A Result is the answer to a Query.
type Result struct {
	Total int
	// Events is newest first, and Older counts the matches before its last.
	Events []Event
	Older  int
	// Sessions has each of the Player's sessions that overlaps the period, in the order of their starts.
	Sessions []Session
	// Names has the name that each UUID last logged in with, and UUIDs the UUID that last had each name.
	Names, UUIDs map[string]string
	Coverage
}

// Search answers a query.
func (l Logs) Search(ctx context.Context, query Query) (Result, error) {
	query.Text = strings.ToLower(query.Text)
	var s *search
	err := gamelog.ReadUnrotated(l.Path, func(files []string) (err error) {
		s = &search{Query: query, Result: Result{Names: map[string]string{}, UUIDs: map[string]string{}}, open: map[string]Session{}}
		s.Coverage, err = l.scan(ctx, files, s.visit)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	slices.Reverse(s.Events)
	s.Older = s.eligible - len(s.Events)
	s.finishSessions()
	return s.Result, nil
}

// search is the state of one Search. Until it ends, Events is oldest first, and Sessions has
// only those that have ended.
type search struct {
	Query
	Result
	eligible int                // eligible counts the matches among the first Before.
	open     map[string]Session // open has the session of each player who is online.
	reader   recordReader
}

func (s *search) visit(d *digest) {
	for r := range s.reader.records(d.brief, "") {
		if r.Kind == gamelog.EventUUID {
			uuid, name := strings.Clone(r.Detail), strings.Clone(r.Player)
			s.Names[uuid], s.UUIDs[name] = name, uuid
		}
		s.trackSessions(d, r)
	}
	// The file's period is widened, because the clock may have gone back within the file, and a crash
	// may date from before it.
	before := d.timeOf(beforeFile)
	earliest, latest := times.Earlier(d.timeOf(d.First).Add(-maxStepBack*time.Second), before), times.Later(d.timeOf(d.Last), before)
	if len(s.Kinds) == 0 || !s.overlaps(earliest, latest) {
		return
	}
	list := d.brief
	if slices.ContainsFunc(s.Kinds, func(kind string) bool { return !isBrief(kind) }) {
		list = d.all
	}
	inPeriod := s.overlaps(earliest, earliest) && s.overlaps(latest, latest)

	// A ring holds the file's last matches, so that only those are dated and copied.
	ring, found := make([]record, s.Limit), 0
	for r := range s.reader.records(list, s.Text) {
		if r.Kind == unconfirmedDeath && s.Victim != nil {
			if r.Player = s.Victim(d.timeOf(r.second), r.Text); r.Player != "" {
				r.Kind = gamelog.EventDeath
			}
		}
		if !s.matches(r) || !inPeriod && !s.overlaps(d.timeOf(r.second), d.timeOf(r.second)) {
			continue
		}
		if s.Total++; s.Limit > 0 && (s.Before == 0 || s.Total <= s.Before) {
			ring[found%s.Limit] = *r
			found++
		}
	}
	s.eligible += found
	for i := max(0, found-s.Limit); i < found; i++ {
		s.Events = append(s.Events, s.eventOf(d, ring[i%s.Limit]))
	}
	s.Events = slices.Delete(s.Events, 0, max(0, len(s.Events)-s.Limit))
}

// eventOf converts a record to an Event. It copies the strings, which would otherwise keep the whole
// file's text in memory.
func (s *search) eventOf(d *digest, r record) Event {
	if s.HideAddresses {
		r.Player, r.Text = gamelog.WithoutAddresses(r.Player), gamelog.WithoutAddresses(r.Text)
	}
	for _, field := range []*string{&r.Kind, &r.Player, &r.Detail, &r.Report, &r.Text} {
		*field = strings.Clone(*field)
	}
	return Event{d.timeOf(r.second), r.Event}
}

// overlaps reports whether any time from first to last lies in the query's period.
func (q *Query) overlaps(first, last time.Time) bool {
	return !last.Before(q.Since) && (q.Until.IsZero() || !first.After(q.Until))
}

func (q *Query) isPlayer(name string) bool {
	return q.Player == "" || strings.EqualFold(name, q.Player)
}

func (q *Query) matches(r *record) bool {
	return slices.Contains(q.Kinds, r.Kind) && q.isPlayer(r.Player) && (q.Text == "" || q.isIn(r.Text) || q.isIn(r.Player))
}

func (q *Query) isIn(text string) bool {
	contains := func(text string) bool {
		return len(text) >= len(q.Text) && strings.Contains(strings.ToLower(text), q.Text)
	}
	return contains(text) && (!q.HideAddresses || contains(gamelog.WithoutAddresses(text)))
}
