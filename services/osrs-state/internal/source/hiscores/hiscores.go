// Package hiscores reads the official Old School RuneScape hiscores.
package hiscores

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

// DefaultURL is the public service.
const DefaultURL = "https://secure.runescape.com"

// Credit goes with every result that uses this data.
const Credit = "Official Old School RuneScape hiscores, © Jagex"

const (
	tablePrefix = "/m=hiscore_oldschool"
	document    = "/index_lite.json"
)

// tableSuffixes lists the tables.
var tableSuffixes = map[string]string{
	"main":             "",
	"ironman":          "_ironman",
	"hardcore_ironman": "_hardcore_ironman",
	"ultimate":         "_ultimate",
	"deadman":          "_deadman",
	"seasonal":         "_seasonal",
}

// BaseURL returns the part of an address that all tables share, so that a
// setting may hold either that or the main table's whole address.
func BaseURL(address string) string {
	base, _, _ := strings.Cut(address, tablePrefix)
	return base
}

// A Client reads the hiscores.
type Client struct {
	source *fetch.Source
}

// New returns a client of source.
func New(source *fetch.Source) *Client { return &Client{source} }

// Standing is a player's rows in one hiscores table. A figure that the hiscores do not give is
// zero.
type Standing struct {
	Name       string     `json:"name"`
	Skills     []Skill    `json:"skills"`
	Activities []Activity `json:"activities"`
}

// Skill is a row for a skill, or for "Overall".
type Skill struct {
	Name  string `json:"name"`
	Rank  int64  `json:"rank,omitempty"`
	Level int    `json:"level,omitempty"`
	XP    int64  `json:"xp,omitempty"`
}

// Activity is a row for a boss, a clue tier or a minigame.
type Activity struct {
	Name  string `json:"name"`
	Rank  int64  `json:"rank,omitempty"`
	Score int64  `json:"score"`
}

// Lookup returns a player's standing in a table: "main", "ironman",
// "hardcore_ironman", "ultimate", "deadman" or "seasonal". For a player who is
// not in it, the error matches fetch.ErrNotFound.
func (c *Client) Lookup(ctx context.Context, player, table string) (Standing, fetch.Freshness, error) {
	name, err := lookup.Player(player)
	if err != nil {
		return Standing{}, fetch.Freshness{}, err
	}
	suffix, ok := tableSuffixes[table]
	if !ok {
		return Standing{}, fetch.Freshness{}, fmt.Errorf("there is no hiscores table %q", table)
	}
	standing, freshness, err := fetch.Get(ctx, c.source, fetch.Request[Standing]{
		Path: tablePrefix + suffix + document, Query: url.Values{"player": {name}},
		MaxAge: 5 * time.Minute, MaxBytes: 256 << 10, MayBeMissing: true, Decode: decode,
	})
	if errors.Is(err, fetch.ErrNotFound) {
		err = fmt.Errorf("player %q was %w in the %s hiscores; check the name and the table, and note that low levels are not ranked", player, err, table)
	}
	return standing, freshness, err
}

// Valid implements fetch.Entry.
func (s Skill) Valid() bool { return s.Name != "" }

// Valid implements fetch.Entry.
func (a Activity) Valid() bool { return a.Name != "" }

func decode(body []byte) (_ Standing, skipped int, _ error) {
	var reply struct {
		Name       string            `json:"name"`
		Skills     []json.RawMessage `json:"skills"`
		Activities []json.RawMessage `json:"activities"`
	}
	var count fetch.Entries
	err := json.Unmarshal(body, &reply)
	s := Standing{reply.Name, fetch.DecodeList[Skill](&count, reply.Skills), fetch.DecodeList[Activity](&count, reply.Activities)}
	if err != nil || len(s.Skills) == 0 {
		return Standing{}, 0, errors.New("it is not a hiscores table, as happens during maintenance")
	}
	for i, skill := range s.Skills {
		s.Skills[i] = Skill{skill.Name, max(skill.Rank, 0), max(skill.Level, 0), max(skill.XP, 0)}
		if skill.Rank < 0 && skill.XP <= 0 {
			// An unranked skill reads level 1, whatever the player has.
			s.Skills[i] = Skill{Name: skill.Name}
		}
	}
	scored := []Activity{}
	for _, activity := range s.Activities {
		if activity.Score > 0 {
			activity.Rank = max(activity.Rank, 0)
			scored = append(scored, activity)
		}
	}
	s.Activities = scored
	return s, count.Skipped, count.Err()
}
