package events

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/waygate/waygate/internal/mcname"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/setup"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// kindGap is the one kind of event that is about the log itself.
const kindGap = "gap"

// Kinds lists every kind of event, for the spoke to declare.
var Kinds = append(slices.Clone(gamelog.EventKinds), kindGap)

// data is an event's content. Each kind uses some of the fields.
type data struct {
	Player  string  `json:"player,omitempty"`
	Message *string `json:"message,omitempty"` // A chat message may be empty.
	*chatFields
	*world.GlobalPos
	lagFields
	Advancement string    `json:"advancement,omitempty"`
	Version     string    `json:"version,omitempty"`
	Reason      string    `json:"reason,omitempty"`
	Report      string    `json:"report,omitempty"`
	LoggedAt    time.Time `json:"logged_at"`
	// LateSeconds is how long after its line the event was published. Unlike a comparison of
	// LoggedAt with the hub's time, it does not depend on two clocks agreeing.
	LateSeconds int64 `json:"late_seconds,omitempty"`
}

// chatFields are the fields that only a chat event has.
type chatFields struct {
	Operator bool `json:"operator"`
	Trusted  bool `json:"trusted"`
}

// lagFields are the fields of a lag event: BehindMS from the log, and the others from measurements.
type lagFields struct {
	BehindMS  int64    `json:"behind_ms,omitempty"`
	Sustained bool     `json:"sustained,omitempty"`
	TPS       *float64 `json:"tps,omitempty"`
	MSPT      float64  `json:"mspt,omitempty"`
	Seconds   int      `json:"seconds,omitempty"`
}

func loggedAt(at time.Time) data { return data{LoggedAt: at.UTC().Truncate(time.Millisecond)} }

// translator turns lines into events. It must see each line once, in order.
type translator struct {
	setup *setup.Setup
	// env gives the server's files and console as they are now.
	env     func() *toolbox.Env
	tracker gamelog.Tracker
	roster  *roster
	log     *slog.Logger

	// startedAt is when the translator last read that the server is starting or has started.
	startedAt time.Time
}

func newTranslator(s *setup.Setup, env func() *toolbox.Env, log *slog.Logger) *translator {
	t := &translator{setup: s, env: env, log: log}
	t.roster = newRoster(env().Command, &t.tracker.State)
	return t
}

// prime learns who is online at a position in the log, and whether the server is running.
func (t *translator) prime(position gamelog.Position) {
	t.tracker = gamelog.Tracker{Parser: t.env().ReloadLogParser()}
	gamelog.Replay(t.setup.LogPath, position, func(line string) { t.tracker.Read(line) })
}

// translate returns the event for a line. kind is empty if the line gives no event.
func (t *translator) translate(ctx context.Context, line gamelog.Line) (kind string, d data) {
	d = loggedAt(line.Written)
	if line.Gap {
		t.tracker.State = gamelog.State{}
		t.roster.reset()
		d.Reason = "The log that Waygate was reading has gone, so events before this one may be missing."
		return kindGap, d
	}
	event := t.tracker.Read(line.Text)
	if t.tracker.Phase == gamelog.PhaseStarting || event.Kind == gamelog.EventStart {
		t.startedAt = time.Now()
	}
	switch event.Kind {
	case gamelog.EventChat:
		d.Player, d.chatFields = t.chat(ctx, event.Display)
		d.Message = &event.Text
	case gamelog.EventUUID:
		t.roster.noteUUID(event.Player, event.Detail)
	case gamelog.EventJoin:
		t.roster.join()
		d.Player = event.Player
	case gamelog.EventLeave:
		t.roster.leave(event.Player)
		d.Player = event.Player
	case gamelog.EventAdvancement:
		player, certain := t.roster.resolve(ctx, event.Display)
		if !certain && !mcname.IsAccount(event.Display) {
			return "", d
		}
		d.Player, d.Advancement = player, event.Text
	case gamelog.EventDeath:
		if d.Player = event.Player; event.Unconfirmed {
			d.Player = t.roster.victim(ctx, event.Display)
		}
		if d.Player == "" {
			return "", d
		}
		d.Message, d.GlobalPos = &event.Text, t.recordDeath(ctx, d.Player, event.Text, d.LoggedAt)
	case gamelog.EventLag:
		d.BehindMS, _ = strconv.ParseInt(event.Detail, 10, 64) // The parser has matched digits.
	case gamelog.EventStart:
		t.roster.reset()
		t.tracker.Parser = t.env().ReloadLogParser() // The server may have been upgraded.
		d.Version = event.Text
	case gamelog.EventCrash:
		d = crashData(event, line.Written)
	}
	if !slices.Contains(Kinds, event.Kind) {
		return "", d
	}
	return event.Kind, d
}

func crashData(event gamelog.Event, at time.Time) data {
	d := loggedAt(at)
	d.Reason, d.Report, d.Message = event.Detail, event.Report, new(gamelog.WithoutAddresses(event.Text))
	return d
}

func (t *translator) chat(ctx context.Context, display string) (player string, _ *chatFields) {
	player, certain := t.roster.resolve(ctx, display)
	operators, _, err := t.setup.Operators() // The doctor names malformed entries.
	if err != nil {
		t.log.Warn("cannot tell who is an operator, so nobody counts as one", "error", err)
	}
	uuid := t.roster.uuids[player]
	return player, &chatFields{
		Operator: slices.ContainsFunc(operators, func(o setup.Operator) bool { return o.Is(player, uuid) }),
		Trusted:  certain && t.setup.Trust().Verifies(player, uuid),
	}
}
