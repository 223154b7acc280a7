// Package live holds the scripts that ask or change a running server.
package live

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/privacy"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/history"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
)

func init() { toolbox.Register("server_health", runServerHealth) }

const (
	// lagHours is how far back recent lag goes. The server warns at most every 15 seconds, so
	// maxLagWarnings covers all of that time.
	lagHours       = 24
	maxLagWarnings = lagHours * 60 * 4
	crowdedChunks  = 5
	measureTimeout = 20 * time.Second
)

type healthResult struct {
	// State is running, lagging, paused or unreachable.
	State string `json:"state"`
	*game.Ticks
	RecentLag *recentLag         `json:"recent_lag,omitempty"`
	LastCrash *crash             `json:"last_crash,omitempty"`
	Disk      *diskUse           `json:"disk,omitempty"`
	Crowded   *index.Crowding    `json:"crowded_chunks,omitempty"`
	Files     *toolbox.Freshness `json:"files,omitempty"`
	// Notes says what could not be found out, and why.
	Notes []string `json:"notes,omitempty"`
}

// recentLag sums up the server's own warnings.
type recentLag struct {
	Hours         int       `json:"hours"`
	Warnings      int       `json:"warnings"`
	LastAt        time.Time `json:"last_at,omitzero"`
	WorstAt       time.Time `json:"worst_at,omitzero"`
	WorstBehindMS int64     `json:"worst_behind_ms,omitempty"`
}

func runServerHealth(ctx context.Context, env *toolbox.Env, _ struct{}) (*healthResult, error) {
	if env.RCON == nil && env.Paths.World == "" && env.Log.Path == "" {
		return nil, proto.Errorf(proto.NotConfigured, "This script needs a server. Set MC_DIR to its folder.")
	}
	health := &healthResult{}
	// The speed is measured first, because the save for the search of chunks would spoil it.
	unmeasured := health.measure(ctx, env)
	if env.Privacy.Limits(env.Who()) {
		health.Notes = append(health.Notes, "The causes of lag are for operators, because they show where players have built.")
		return health, ctx.Err()
	}
	if err := env.Privacy.Check(env, proto.Read, privacy.Hidden); err != nil {
		return nil, err
	}
	health.note("The tick rate", unmeasured)
	health.note("Recent lag", health.readLogs(ctx, env))
	if isBukkit := health.Ticks != nil && health.TPS5m > 0; isBukkit && health.RecentLag != nil && health.RecentLag.Warnings == 0 {
		health.Notes = append(health.Notes, "Paper logs no lag warnings from 1.21.9. tps_5m, tps_15m and the hub's lag events show recent lag too.")
	}
	health.note("The last crash's report", health.readCrashReport(env.Paths.Server, gamelog.Zone(env.Log.Path, time.Local)))
	if health.LastCrash != nil && !env.Who().Role.Allows(proto.Admin) {
		health.LastCrash.Cause = gamelog.WithoutAddresses(health.LastCrash.Cause)
	}
	health.note("The use of the disk and of chunks", health.readWorld(ctx, env))
	return health, ctx.Err()
}

func (h *healthResult) note(what string, err error) {
	if err != nil {
		h.Notes = append(h.Notes, fmt.Sprintf("%s is not known: %v", what, err))
	}
}

// measure fills in the server's speed. It leaves a paused server asleep.
func (h *healthResult) measure(ctx context.Context, env *toolbox.Env) error {
	ctx, cancel := context.WithTimeout(rcon.WithoutWaking(ctx), measureTimeout)
	defer cancel()
	meter := game.TickMeter{Server: env.Command}
	ticks, err := meter.Measure(ctx)
	if errors.Is(err, game.ErrTooSoon) && pause.For(ctx, game.ClockSpan) == nil {
		ticks, err = meter.Measure(ctx)
	}
	switch {
	case rcon.IsPaused(err), errors.Is(err, game.ErrClockStopped):
		h.State, err = "paused", nil
	case err != nil:
		h.State = "unreachable"
	case ticks.Lagging():
		h.State, h.Ticks = "lagging", &ticks
	default:
		h.State, h.Ticks = "running", &ticks
	}
	return err
}

// readLogs fills in recent lag and the last crash.
func (h *healthResult) readLogs(ctx context.Context, env *toolbox.Env) error {
	logs, err := env.Logs()
	if err != nil {
		return err
	}
	lag, err := logs.Search(ctx, history.Query{Kinds: []string{gamelog.EventLag}, Since: time.Now().Add(-lagHours * time.Hour), Limit: maxLagWarnings})
	if err != nil {
		return err
	}
	h.RecentLag = &recentLag{Hours: lagHours, Warnings: lag.Total}
	for i, warning := range lag.Events {
		if i == 0 {
			h.RecentLag.LastAt = warning.At
		}
		if behind, _ := strconv.ParseInt(warning.Detail, 10, 64); behind > h.RecentLag.WorstBehindMS {
			h.RecentLag.WorstAt, h.RecentLag.WorstBehindMS = warning.At, behind
		}
	}
	if lag.UnreadTotal > 0 {
		h.Notes = append(h.Notes, fmt.Sprintf("%d of the logs could not be read, such as %s.", lag.UnreadTotal, lag.Unread[0]))
	}
	crashes, err := logs.Search(ctx, history.Query{Kinds: []string{gamelog.EventCrash}, Limit: 1})
	for _, last := range crashes.Events {
		h.LastCrash = &crash{At: last.At, Reason: last.Detail, Cause: last.Text, Report: last.Report}
	}
	return err
}

// readWorld fills in the use of the disk, and the chunks that cost the most time.
func (h *healthResult) readWorld(ctx context.Context, env *toolbox.Env) error {
	ctx = rcon.WithoutWaking(ctx) // A paused server has nothing new to save.
	w, files, err := env.FreshWorld(ctx)
	if err != nil {
		return err
	}
	h.Files = &files
	if h.Disk, err = measureDisk(ctx, w, env.Log.Path); err != nil {
		return err
	}
	crowded, err := env.Index.Crowded(ctx, w, crowdedChunks, env.Progress)
	if err == nil {
		h.Crowded = &crowded
	}
	return err
}
