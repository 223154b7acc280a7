// Package wom reads players' gains from Wise Old Man. It never asks for an
// update, because that would start tracking the player in public.
package wom

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

// DefaultURL is the public service.
const DefaultURL = "https://api.wiseoldman.net/v2"

// Credit goes with every result that uses this data.
const Credit = "Gains: Wise Old Man (wiseoldman.net)"

const (
	lifetime = 5 * time.Minute
	maxBytes = 1 << 20
	// overall is the metric of total XP, which is listed among the skills.
	overall = "overall"
)

// A Client reads from Wise Old Man. Periods are "day", "week", "month" and
// "year". For a player whom it does not track, errors match fetch.ErrNotFound.
type Client struct {
	source *fetch.Source
}

// New returns a client of source.
func New(source *fetch.Source) *Client { return &Client{source} }

// Gains is what a player gained between the first and the last snapshot inside
// a period. Each list is in its own unit, largest first, without zeros.
type Gains struct {
	// Known is false when the period holds fewer than two snapshots. That
	// means unknown, not that nothing was gained.
	Known      bool
	From, To   time.Time
	Overall    Gain // It is the total XP, which is not repeated in Skills.
	Skills     []Gain
	Bosses     []Gain
	Activities []Gain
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
func (c *Client) Gains(ctx context.Context, player, period string) (Gains, fetch.Freshness, error) {
	return get(ctx, c, player, "/gained", url.Values{"period": {period}}, decodeGains)
}

// Timeline returns a metric, such as "overall", over a period, oldest first.
func (c *Client) Timeline(ctx context.Context, player, metric, period string) ([]Sample, fetch.Freshness, error) {
	return get(ctx, c, player, "/snapshots/timeline", url.Values{"metric": {metric}, "period": {period}}, decodeTimeline)
}

func get[T any](ctx context.Context, c *Client, player, route string, query url.Values, decode func([]byte) (T, int, error)) (T, fetch.Freshness, error) {
	name, err := lookup.Player(player)
	if err != nil {
		var none T
		return none, fetch.Freshness{}, err
	}
	value, freshness, err := fetch.Get(ctx, c.source, fetch.Request[T]{
		Path: "/players/" + name + route, Query: query,
		MaxAge: lifetime, MaxBytes: maxBytes, MayBeMissing: true, Decode: decode,
	})
	if errors.Is(err, fetch.ErrNotFound) {
		err = fmt.Errorf("player %q was %w on Wise Old Man; check the name, or start tracking it at wiseoldman.net", player, err)
	}
	return value, freshness, err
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

func decodeGains(body []byte) (_ Gains, skipped int, _ error) {
	var reply struct {
		StartsAt time.Time `json:"startsAt"`
		EndsAt   time.Time `json:"endsAt"`
		Data     struct {
			Skills     map[string]json.RawMessage `json:"skills"`
			Bosses     map[string]json.RawMessage `json:"bosses"`
			Activities map[string]json.RawMessage `json:"activities"`
		} `json:"data"`
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return Gains{}, 0, err
	}
	if reply.Data.Skills == nil {
		return Gains{}, 0, errors.New("it lists no skills")
	}
	if reply.StartsAt.IsZero() || !reply.EndsAt.After(reply.StartsAt) {
		return Gains{}, 0, nil
	}
	var count fetch.Entries
	gains := Gains{
		Known: true, From: reply.StartsAt, To: reply.EndsAt, Overall: Gain{Metric: overall, Kind: "skill"},
		Skills:     ranked(&count, reply.Data.Skills, "skill"),
		Bosses:     ranked(&count, reply.Data.Bosses, "boss"),
		Activities: ranked(&count, reply.Data.Activities, "activity"),
	}
	var total metric
	if json.Unmarshal(reply.Data.Skills[overall], &total) == nil {
		gains.Overall = total.gain(overall, "skill")
	} else {
		for _, skill := range gains.Skills {
			gains.Overall.Gained += skill.Gained
		}
	}
	return gains, count.Skipped, count.Err()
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

func decodeTimeline(body []byte) (_ []Sample, skipped int, _ error) {
	var list []json.RawMessage
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, 0, err
	}
	var count fetch.Entries
	samples := fetch.DecodeList[Sample](&count, list)
	samples = slices.DeleteFunc(samples, func(s Sample) bool { return s.Value < 0 })
	slices.SortFunc(samples, func(a, b Sample) int { return a.At.Compare(b.At) })
	return samples, count.Skipped, count.Err()
}
