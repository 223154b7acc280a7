package players

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/history"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
)

// sessionsBesideEvents is the most sessions that are listed with a page of events.
const sessionsBesideEvents = 50

type session struct {
	Player string    `json:"player"`
	Joined time.Time `json:"joined"`
	// Left is zero while the player is online.
	Left    time.Time `json:"left,omitzero"`
	Minutes int       `json:"minutes"`
	Address string    `json:"address,omitempty"`
}

// listSessions returns the sessions that were found, oldest first. One that the logs leave open
// ends at their last line if the server is down or does not have the player online.
func listSessions(ctx context.Context, env *toolbox.Env, found history.Result, query history.Query) []session {
	isOnline := func(string) bool { return true }
	if slices.ContainsFunc(found.Sessions, func(s history.Session) bool { return s.Left.IsZero() }) {
		if online, err := whoIsOnline(ctx, env); err == nil || proto.CodeOf(err) == proto.Unavailable {
			isOnline = func(player string) bool { return slices.Contains(online.Names, player) }
		}
	}
	var all []session
	for _, s := range found.Sessions {
		if s.Left.IsZero() && !isOnline(s.Player) {
			s.Left = found.To
		}
		end := cmp.Or(s.Left, time.Now())
		if query.HideAddresses {
			s.Address = ""
		}
		if !end.Before(query.Since) {
			all = append(all, session{s.Player, s.Joined, s.Left, int(math.Round(max(0, end.Sub(s.Joined).Minutes()))), s.Address})
		}
	}
	return all
}

// addSessions puts the newest sessions beside a first page of events.
func (r *historyResult) addSessions(all []session, budget *wire.Budget) {
	slices.Reverse(all)
	if r.SessionsTotal, r.Sessions = len(all), fitting(all, sessionsBesideEvents, budget); len(r.Sessions) < len(all) {
		r.AddNote("Only the newest sessions are listed. Pass kind=session for all of them.")
	}
}

// pageSessions fills in the sessions that follow a cursor, newest first.
func (r *historyResult) pageSessions(all []session, from cursor, limit int, budget *wire.Budget) (err error) {
	r.Total, r.SessionsTotal = len(all), len(all)
	all, _ = lists.First(all, cmp.Or(from.last, len(all)))
	slices.Reverse(all)
	r.Sessions, r.NextCursor, err = pageBack(all, 0, from, limit, budget)
	return err
}
