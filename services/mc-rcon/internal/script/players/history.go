package players

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/spelling"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/privacy"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/history"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func init() { toolbox.Register("history", withoutHostDetails(runHistory)) }

const (
	// kindSession asks for sessions alone, in pages.
	kindSession = "session"
	// eventCursor is the format of a cursor. It holds a hash of the question; the time when it was
	// first asked, so that "2h" means the same on every page; and the number and time of the last
	// event given.
	eventCursor = "1_%x_%d_%d_%d"
)

type historyArgs struct {
	Kind   string `json:"kind"`
	Player string `json:"player"`
	Text   string `json:"text"`
	Since  string `json:"since"`
	Until  string `json:"until"`
	paging
}

type historyResult struct {
	Total         int              `json:"total"`
	Events        []event          `json:"events"`
	SessionsTotal int              `json:"sessions_total,omitempty"`
	Sessions      []session        `json:"sessions,omitzero"`
	NextCursor    string           `json:"next_cursor,omitempty"`
	Since         time.Time        `json:"since,omitzero"`
	Until         time.Time        `json:"until,omitzero"`
	Logs          history.Coverage `json:"logs"`
	toolbox.Notes
}

// event has the fields of the hub's event of the same kind.
type event struct {
	At          time.Time `json:"at"`
	Kind        string    `json:"kind"`
	Player      string    `json:"player,omitempty"`
	Message     string    `json:"message,omitempty"`
	Advancement string    `json:"advancement,omitempty"`
	Version     string    `json:"version,omitempty"`
	BehindMS    int64     `json:"behind_ms,omitempty"`
	Reason      string    `json:"reason,omitempty"`
	Report      string    `json:"report,omitempty"`
	*world.GlobalPos
}

// cursor is a decoded eventCursor.
type cursor struct {
	question    uint32
	asked       int64
	last        int
	lastEventAt int64
}

func runHistory(ctx context.Context, env *toolbox.Env, args historyArgs) (*historyResult, error) {
	if err := args.check(ctx, env); err != nil {
		return nil, err
	}
	logs, err := env.Logs()
	if err != nil {
		return nil, err
	}
	from, err := args.decodeCursor()
	if err != nil {
		return nil, err
	}
	query, err := args.query(env.Who().Role.Allows(proto.Admin), time.Unix(from.asked, 0).In(logs.Zone))
	if err != nil {
		return nil, err
	}
	if query.Before = from.last; from.last > 0 {
		query.Limit++ // The last event of the previous page is read again, to check that it is still in its place.
	}
	result := &historyResult{Events: []event{}, Since: query.Since, Until: query.Until}
	var deaths recordedDeaths
	if slices.Contains(query.Kinds, gamelog.EventDeath) {
		if deaths, err = readDeaths(env.Paths.Data); err != nil {
			result.Note = "Waygate's record of deaths cannot be read, so they have no positions."
		}
		query.Victim = func(at time.Time, message string) string { return deaths.find(at, message).Player }
	}
	found, err := logs.Search(ctx, query)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), gamelog.Unreadable(err))
	}
	result.Total, result.Logs = found.Total, found.Coverage
	budget := &wire.Budget{}
	if args.Kind == kindSession {
		return result, result.pageSessions(listSessions(ctx, env, found, query), from, args.limit(), budget)
	}
	if args.Cursor == "" && args.Text == "" && slices.Contains([]string{"", gamelog.EventJoin, gamelog.EventLeave}, args.Kind) {
		result.addSessions(listSessions(ctx, env, found, query), budget)
	}
	if found.Total == 0 && len(found.Sessions) == 0 && args.Player != "" && !env.Privacy.Limits(env.Who()) {
		result.suggestPlayer(args.Player, found.Names)
	}
	var events []event
	for _, e := range found.Events {
		events = append(events, newEvent(e, deaths))
	}
	result.Events, result.NextCursor, err = pageBack(events, found.Older, from, args.limit(), budget)
	return result, err
}

// check tidies the arguments, and applies the rules on who may learn what.
func (args *historyArgs) check(ctx context.Context, env *toolbox.Env) error {
	who := env.Who()
	if args.Player = strings.TrimSpace(args.Player); args.Player == "" && env.Privacy.Limits(who) {
		args.Player = who.Player.Name // A player who is not an operator asks about themselves by default.
	}
	if err := env.Privacy.Check(env, proto.Read, privacy.OfPlayer(who, args.Player)); err != nil {
		return err
	}
	kinds := append(slices.Clone(gamelog.EventKinds), kindSession, gamelog.EventCommand)
	switch args.Kind = strings.ToLower(strings.TrimSpace(args.Kind)); {
	case args.Kind == gamelog.EventCommand:
		return env.Require(ctx, proto.Admin)
	case args.Kind == kindSession && args.Text != "":
		return proto.Errorf(proto.InvalidArguments, "Sessions have no text. Leave out text, or use player.")
	case args.Kind != "" && !slices.Contains(kinds, args.Kind):
		hint := ""
		if nearest := spelling.Nearest(args.Kind, kinds); nearest != "" {
			hint = " Did you mean " + nearest + "?"
		}
		return proto.Errorf(proto.InvalidArguments, "There is no kind %.40q.%s The kinds are: %s.", args.Kind, hint, strings.Join(kinds, ", "))
	}
	return nil
}

func (args *historyArgs) decodeCursor() (cursor, error) {
	question := hashOf(args.Kind, strings.ToLower(args.Player), args.Text, args.Since, args.Until)
	if args.Cursor == "" {
		return cursor{question: question, asked: time.Now().Unix()}, nil
	}
	var c cursor
	if _, err := fmt.Sscanf(args.Cursor, eventCursor, &c.question, &c.asked, &c.last, &c.lastEventAt); err != nil || c.question != question || c.last < 1 {
		return c, errCursor
	}
	return c, nil
}

// query converts the arguments. Commands can hold private messages, so only an admin's
// question finds them, and only if it names their kind or a text.
func (args *historyArgs) query(isAdmin bool, now time.Time) (history.Query, error) {
	query := history.Query{Kinds: []string{args.Kind}, Player: args.Player, Text: args.Text, Limit: args.limit(), HideAddresses: !isAdmin}
	switch {
	case args.Kind == kindSession:
		query.Kinds = nil
	case args.Kind == "" && args.Text != "" && isAdmin:
		query.Kinds = append(slices.Clone(gamelog.EventKinds), gamelog.EventCommand)
	case args.Kind == "":
		query.Kinds = gamelog.EventKinds
	}
	if args.Since != "" {
		period, err := toolbox.ParseTime("since", args.Since, now)
		if err != nil {
			return query, err
		}
		query.Since = period.First
	}
	if args.Until != "" {
		period, err := toolbox.ParseTime("until", args.Until, now)
		if err != nil {
			return query, err
		}
		if query.Until = period.Last.Truncate(time.Second); query.Until.Before(query.Since) {
			return query, proto.Errorf(proto.InvalidArguments, "until (%s) is before since (%s). Swap them.", query.Until.Format(time.RFC3339), query.Since.Format(time.RFC3339))
		}
	}
	return query, nil
}

var errLogsChanged = proto.Errorf(proto.InvalidArguments, "Old logs have been removed or changed since that cursor was given. Leave it out to start again.")

// pageBack returns a page of events or sessions, and the cursor of the next if there is one. The entries
// in newest are latest first, and start at the cursor's entry if there is one. older counts the
// entries that come before all of them.
func pageBack[T interface{ when() time.Time }](newest []T, older int, from cursor, limit int, budget *wire.Budget) (page []T, next string, err error) {
	if from.last > 0 {
		if older+len(newest) != from.last || newest[0].when().Unix() != from.lastEventAt {
			return nil, "", errLogsChanged
		}
		newest = newest[1:]
	}
	page = fitting(newest, limit, budget)
	if rest := older + len(newest) - len(page); rest > 0 && len(page) > 0 {
		next = fmt.Sprintf(eventCursor, from.question, from.asked, rest+1, page[len(page)-1].when().Unix())
	}
	return page, next, nil
}

func (e event) when() time.Time   { return e.At }
func (s session) when() time.Time { return s.Joined }

func newEvent(e history.Event, deaths recordedDeaths) event {
	shown := event{At: e.At, Kind: e.Kind, Player: e.Player}
	switch e.Kind {
	case gamelog.EventAdvancement:
		shown.Advancement = e.Text
	case gamelog.EventStart:
		shown.Version = e.Text
	case gamelog.EventLag:
		shown.BehindMS, _ = strconv.ParseInt(e.Detail, 10, 64) // The parser has matched digits.
	case gamelog.EventCrash:
		shown.Message, shown.Reason, shown.Report = e.Text, e.Detail, e.Report
	case gamelog.EventDeath:
		shown.Message, shown.GlobalPos = e.Text, deaths.find(e.At, e.Text).GlobalPos
	default:
		shown.Message = e.Text
	}
	return shown
}

func (r *historyResult) suggestPlayer(player string, namesByUUID map[string]string) {
	if nearest := spelling.Nearest(player, slices.Sorted(maps.Values(namesByUUID))); nearest != "" && !strings.EqualFold(nearest, player) {
		r.AddNote("Did you mean the player " + nearest + "?")
	}
}
