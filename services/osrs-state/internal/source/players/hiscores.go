package players

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// HiscoresURL is the public service.
const HiscoresURL = "https://secure.runescape.com"

// HiscoresCredit goes with every result that uses the hiscores.
const HiscoresCredit = "Official Old School RuneScape hiscores, © Jagex"

const tablePrefix = "/m=hiscore_oldschool"

// tableSuffixes lists the tables.
var tableSuffixes = map[string]string{
	"main":             "",
	"ironman":          "_ironman",
	"hardcore_ironman": "_hardcore_ironman",
	"ultimate":         "_ultimate",
	"deadman":          "_deadman",
	"seasonal":         "_seasonal",
}

// HiscoresBase returns the part of an address that all tables share, so that a
// setting may hold either that or the main table's whole address.
func HiscoresBase(address string) string {
	base, _, _ := strings.Cut(address, tablePrefix)
	return base
}

// Hiscores reads the official hiscores.
type Hiscores struct {
	source *fetch.Source
}

// NewHiscores returns a client of source.
func NewHiscores(source *fetch.Source) *Hiscores { return &Hiscores{source} }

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
// "hardcore_ironman", "ultimate", "deadman" or "seasonal".
func (h *Hiscores) Lookup(ctx context.Context, player, table string) (Standing, fetch.Freshness, error) {
	suffix, ok := tableSuffixes[table]
	if !ok {
		return Standing{}, fetch.Freshness{}, fmt.Errorf("there is no hiscores table %q", table)
	}
	missingFrom := "in the " + table + " hiscores; check the name and the table, and note that low levels are not ranked"
	return get(ctx, h.source, player, missingFrom, func(name string) fetch.Request[Standing] {
		return fetch.Request[Standing]{
			Path: tablePrefix + suffix + "/index_lite.json", Query: url.Values{"player": {name}}, MaxBytes: 256 << 10, Decode: decodeStanding,
		}
	})
}

// Valid implements fetch.Entry.
func (s Skill) Valid() bool { return s.Name != "" }

// Valid implements fetch.Entry.
func (a Activity) Valid() bool { return a.Name != "" }

func decodeStanding(body []byte) (_ Standing, skipped int, _ error) {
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
	s.Activities = slices.DeleteFunc(s.Activities, func(a Activity) bool { return a.Score <= 0 })
	for i, activity := range s.Activities {
		s.Activities[i].Rank = max(activity.Rank, 0)
	}
	return s, count.Skipped, count.Err()
}
