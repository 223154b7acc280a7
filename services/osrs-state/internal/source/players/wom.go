package players

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// WOMURL is Wise Old Man's public service.
const WOMURL = "https://api.wiseoldman.net/v2"

// WOMCredit goes with every result that uses Wise Old Man's data.
const WOMCredit = "Gains: Wise Old Man (wiseoldman.net)"

// overall is the metric of total XP, which is listed among the skills.
const overall = "overall"

// WOM reads from Wise Old Man. It never asks for an update, because that would start tracking the player in public.
// Periods are "day", "week", "month" and "year".
type WOM struct {
	source *fetch.Source
}

// NewWOM returns a client of source.
func NewWOM(source *fetch.Source) *WOM { return &WOM{source} }

// Gains is what a player gained between the first and the last snapshot inside a period.
type Gains struct {
	// Known is false when the period holds fewer than two snapshots. That
	// means unknown, not that nothing was gained.
	Known    bool
	From, To time.Time
	XP       int64 // It is the total of all skills.
	// List has the skills, then the bosses, then the activities. Each kind is sorted largest first, without zeros.
	List []Gain
}

// A Gain is the change in one metric.
type Gain struct {
	Metric string `json:"metric"` // It is in snake case, and Runecraft is "runecrafting".
	Kind   string `json:"kind"`   // It is "skill", "boss" or "activity".
	Gained int64  `json:"gained"`
	End    int64  `json:"end"`
	Levels int    `json:"levels,omitempty"` // It counts the levels gained, for a skill.
	// NewlyRanked means that the start is unknown, so Gained may be too high.
	NewlyRanked bool `json:"newlyRanked,omitempty"`
}

// A Sample is a metric's value at one snapshot.
type Sample struct {
	At    time.Time `json:"date"`
	Value int64     `json:"value"`
}

// Gains returns a player's gains in a period.
func (w *WOM) Gains(ctx context.Context, player, period string) (Gains, fetch.Freshness, error) {
	return askWOM(ctx, w, player, "/gained", url.Values{"period": {period}}, fetch.JSON(readGains))
}

// Timeline returns a metric, such as "overall", over a period, oldest first.
func (w *WOM) Timeline(ctx context.Context, player, metric, period string) ([]Sample, fetch.Freshness, error) {
	return askWOM(ctx, w, player, "/snapshots/timeline", url.Values{"metric": {metric}, "period": {period}}, fetch.JSON(readTimeline))
}

func askWOM[T any](ctx context.Context, w *WOM, player, route string, query url.Values, decode func([]byte) (T, int, error)) (T, fetch.Freshness, error) {
	const missingFrom = "on Wise Old Man; check the name, or start tracking it at wiseoldman.net"
	return get(ctx, w.source, player, missingFrom, func(name string) fetch.Request[T] {
		return fetch.Request[T]{Path: "/players/" + name + route, Query: query, MaxBytes: 1 << 20, Decode: decode}
	})
}

// A change is how one figure moved over a period. A Start or End of -1 means unranked.
type change struct {
	Gained int64 `json:"gained"`
	Start  int64 `json:"start"`
	End    int64 `json:"end"`
}

type metric struct {
	Experience change `json:"experience"`
	Level      change `json:"level"`
	Kills      change `json:"kills"`
	Score      change `json:"score"`
}

// Valid implements fetch.Entry. Any numbers will do, as gain keeps them from going below zero.
func (metric) Valid() bool { return true }

type gainsReply struct {
	StartsAt, EndsAt time.Time
	Data             struct{ Skills, Bosses, Activities map[string]json.RawMessage }
}

func readGains(reply gainsReply, count *fetch.Entries) (Gains, error) {
	if reply.Data.Skills == nil {
		return Gains{}, errors.New("it lists no skills")
	}
	if reply.StartsAt.IsZero() || !reply.EndsAt.After(reply.StartsAt) {
		return Gains{}, nil
	}
	skills := ranked(count, reply.Data.Skills, "skill")
	gains := Gains{
		Known: true, From: reply.StartsAt, To: reply.EndsAt,
		List: slices.Concat(skills, ranked(count, reply.Data.Bosses, "boss"), ranked(count, reply.Data.Activities, "activity")),
	}
	var total metric
	if json.Unmarshal(reply.Data.Skills[overall], &total) == nil {
		gains.XP = total.gain(overall, "skill").Gained
	} else {
		for _, skill := range skills {
			gains.XP += skill.Gained
		}
	}
	return gains, nil
}

func (m metric) gain(name, kind string) Gain {
	c := cmp.Or(m.Experience, m.Kills, m.Score) // Each kind of metric has only one of them.
	return Gain{
		Metric: name, Kind: kind, Gained: max(c.Gained, 0), End: max(c.End, 0),
		Levels: int(max(m.Level.Gained, 0)), NewlyRanked: c.Start < 0 && c.End >= 0,
	}
}

func ranked(count *fetch.Entries, metrics map[string]json.RawMessage, kind string) []Gain {
	var gains []Gain
	for name, raw := range metrics {
		m, ok := fetch.DecodeEntry[metric](count, raw)
		if gain := m.gain(name, kind); ok && gain.Gained > 0 && name != overall {
			gains = append(gains, gain)
		}
	}
	slices.SortFunc(gains, func(a, b Gain) int {
		return cmp.Or(cmp.Compare(b.Gained, a.Gained), cmp.Compare(a.Metric, b.Metric))
	})
	return gains
}

// Valid implements fetch.Entry.
func (s Sample) Valid() bool { return !s.At.IsZero() }

func readTimeline(list []json.RawMessage, count *fetch.Entries) ([]Sample, error) {
	samples := slices.DeleteFunc(fetch.DecodeList[Sample](count, list), func(s Sample) bool { return s.Value < 0 })
	slices.SortFunc(samples, func(a, b Sample) int { return a.At.Compare(b.At) })
	return samples, nil
}
