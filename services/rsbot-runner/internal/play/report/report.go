// Package report tells the hub and Prometheus what avatars do. Nothing in it
// waits for the hub, so that avatars play on without one.
package report

import (
	"context"
	"time"

	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// AvatarsResource is the name of the resource that lists the avatars.
const AvatarsResource = "avatars"

// These are the kinds of event.
const (
	kindState   = "state"
	kindTurn    = "turn"
	kindGoal    = "goal"
	kindLevelUp = "level_up"
)

// EventKinds lists every kind of event, for the spoke to declare.
var EventKinds = []string{kindState, kindTurn, kindGoal, kindLevelUp}

// backlog is how many reports wait for a hub that is down. Later ones are lost; the feed has them.
const backlog = 1024

// Reporter publishes events and updates the metrics. It is safe for concurrent use.
type Reporter struct {
	*Metrics
	spoke   *spoke.Spoke
	pending chan func(context.Context) error
}

// New returns a reporter that sends while the spoke runs.
func New(s *spoke.Spoke) *Reporter {
	r := &Reporter{Metrics: newMetrics(), spoke: s, pending: make(chan func(context.Context) error, backlog)}
	s.Background(r.run)
	return r
}

// run sends the queued reports in order, and waits while the hub is unreachable.
func (r *Reporter) run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case send := <-r.pending:
			_ = retry.Policy{First: time.Second}.Do(ctx, func() error { // Only an unreachable hub is retried.
				if err := send(ctx); proto.CodeOf(err) == proto.Unavailable {
					return err
				}
				return nil
			})
		}
	}
}

// queue adds a report to the backlog, or drops it if the backlog is full.
func (r *Reporter) queue(send func(context.Context) error) {
	select {
	case r.pending <- send:
	default:
	}
}

func (r *Reporter) emit(kind string, a avatar.Avatar, data any) {
	event := spoke.Event{Kind: kind, Owner: a.Owner, ID: wire.NewID(), Data: data}
	r.queue(func(ctx context.Context) error { return r.spoke.Emit(ctx, event) })
}

// Status reports that an avatar's state has changed.
func (r *Reporter) Status(a avatar.Avatar, status avatar.Status) {
	data := struct {
		Avatar string `json:"avatar"`
		avatar.Status
	}{a.Name, status}
	r.emit(kindState, a, data)
	r.queue(func(ctx context.Context) error {
		return r.spoke.SetState(ctx, spoke.State{Topic: "avatar-" + a.Name, Owner: a.Owner, Data: data})
	})
}

// Changed reports that the database now holds something new about an owner's avatars.
func (r *Reporter) Changed(owner string) { r.spoke.ResourceChanged(AvatarsResource, owner) }

// Turn reports a turn that has ended.
func (r *Reporter) Turn(a avatar.Avatar, outcome string, took time.Duration, toolCalls int, cost avatar.Money) {
	r.turns.WithLabelValues(string(a.Engine), outcome).Inc()
	r.turnDuration.Observe(took.Seconds())
	r.emit(kindTurn, a, struct {
		Avatar    string  `json:"avatar"`
		Outcome   string  `json:"outcome"`
		Seconds   int64   `json:"seconds"`
		ToolCalls int     `json:"tool_calls"`
		Cost      float64 `json:"cost_usd"`
	}{a.Name, outcome, int64(took.Seconds()), toolCalls, cost.Dollars()})
}

// Goal reports a goal that was chosen or has ended.
func (r *Reporter) Goal(a avatar.Avatar, goal string, outcome avatar.Outcome) {
	r.Changed(a.Owner)
	r.emit(kindGoal, a, struct {
		Avatar  string         `json:"avatar"`
		Goal    string         `json:"goal"`
		Outcome avatar.Outcome `json:"outcome"`
	}{a.Name, goal, outcome})
}

// Progress counts the XP gained between two readings of a character's skills, and reports each new level.
func (r *Reporter) Progress(a avatar.Avatar, before, after []avatar.Skill) {
	for i, skill := range after {
		if i >= len(before) || before[i].Name != skill.Name || skill.XP <= before[i].XP {
			continue
		}
		r.xp.Add(float64(skill.XP - before[i].XP))
		if skill.Level > before[i].Level {
			r.emit(kindLevelUp, a, struct {
				Avatar string `json:"avatar"`
				Skill  string `json:"skill"`
				Level  int    `json:"level"`
			}{a.Name, skill.Name, skill.Level})
		}
	}
}
