// Package quests reads the OSRS Wiki's table of quest requirements, and works
// out what stands between an account and a quest.
package quests

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yuin/gopher-lua/ast"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// DefaultURL is the wiki's table.
const DefaultURL = "https://oldschool.runescape.wiki/w/Module:Questreq/data?action=raw"

// Credit goes with every result that uses the table.
const Credit = "Requirements: OSRS Wiki (oldschool.runescape.wiki/w/Module:Questreq/data), CC BY-NC-SA 3.0"

// maxQuests caps the table's entries, at about five times the number that it has today.
const maxQuests = 1000

// A Client loads the table.
type Client struct {
	source *fetch.Source
}

// New returns a client of source.
func New(source *fetch.Source) *Client { return &Client{source} }

// Table returns the requirements of all quests that the wiki lists.
func (c *Client) Table(ctx context.Context) (*Table, fetch.Freshness, error) {
	return fetch.Get(ctx, c.source, fetch.Request[*Table]{
		MaxAge: 7 * 24 * time.Hour, MaxBytes: 1 << 20, Keep: "quests.cache", Decode: decode,
	})
}

// A Table holds quests, miniquests and a few diary tiers. It is immutable.
type Table struct {
	quests []*Quest // They are in the wiki's order.
	byID   map[id]*Quest
	// skipped has the name of each entry that could not be read, or "" if the name could not be either.
	skipped []string
}

// A Quest is one entry's direct requirements.
type Quest struct {
	Name   string
	Quests []Prerequisite
	Skills []Level
}

// A Mode says how far a prerequisite must be taken.
type Mode string

// The modes.
const (
	Full    Mode = "full"
	Started Mode = "started"
)

// A Prerequisite is a quest that another one needs.
type Prerequisite struct {
	Name string `json:"name"`
	Mode Mode   `json:"mode"`
}

// A Level is a required level in a skill, or an amount of something else, such
// as "Quest point".
type Level struct {
	Skill       string `json:"skill"`
	Level       int    `json:"level"`
	Boostable   bool   `json:"boostable"`
	IronmanOnly bool   `json:"ironmanOnly"`
}

func decode(source []byte) (_ *Table, skipped int, _ error) {
	table, err := Parse(source)
	if err != nil {
		return nil, 0, err
	}
	count := fetch.Entries{Read: table.Len(), Skipped: len(table.skipped)}
	return table, count.Skipped, count.Err()
}

// Parse reads the Lua source of the wiki's module. It skips each entry that it
// cannot read in full, since half an entry would pass for a quest with few requirements.
func Parse(source []byte) (*Table, error) {
	entries, err := parseEntries(string(source))
	if err != nil {
		return nil, err
	}
	if len(entries) > maxQuests {
		return nil, fmt.Errorf("it has more than %d entries", maxQuests)
	}
	t := &Table{byID: map[id]*Quest{}}
	for _, entry := range entries {
		quest, ok := readQuest(entry)
		if !ok {
			t.skipped = append(t.skipped, quest.Name)
			continue
		}
		if earlier := t.byID[idOf(quest.Name)]; earlier != nil {
			*earlier = quest
			continue
		}
		t.byID[idOf(quest.Name)] = &quest
		t.quests = append(t.quests, &quest)
	}
	if len(t.quests) == 0 {
		return nil, errors.New("it lists no quests that can be read")
	}
	return t, nil
}

// Len returns the number of entries.
func (t *Table) Len() int { return len(t.quests) }

// Quest returns the entry under the wiki's or RuneLite's name, or nil.
func (t *Table) Quest(name string) *Quest { return t.byID[idOf(name)] }

// Skipped reports whether the table has an entry for a quest, which could not be read.
func (t *Table) Skipped(name string) bool {
	return slices.ContainsFunc(t.skipped, func(skipped string) bool { return idOf(skipped) == idOf(name) })
}

// readQuest converts an entry, and reports whether all of it could be read. The name is set either way.
func readQuest(entry *ast.Field) (Quest, bool) {
	quest := Quest{Name: textOf(entry.Key), Quests: []Prerequisite{}, Skills: []Level{}}
	quests, skills := fieldOf(entry.Value, "quests"), fieldOf(entry.Value, "skills")
	questRows, questsOK := listOf(quests)
	skillRows, skillsOK := listOf(skills)
	if idOf(quest.Name) == "" || quests == nil && skills == nil || !questsOK || !skillsOK {
		return quest, false
	}
	for _, row := range questRows {
		name, onlyStarted := strings.CutPrefix(textOf(row), "Started:")
		prerequisite := Prerequisite{strings.TrimSpace(strings.TrimPrefix(name, "Full:")), Full}
		if onlyStarted {
			prerequisite.Mode = Started
		}
		if idOf(prerequisite.Name) == "" {
			return quest, false
		}
		quest.Quests = append(quest.Quests, prerequisite)
	}
	for _, row := range skillRows {
		level, ok := readLevel(row)
		if !ok {
			return quest, false
		}
		quest.Skills = append(quest.Skills, level)
	}
	return quest, true
}

// readLevel converts a row such as {'Mining', 5, 'boostable'}.
func readLevel(expr ast.Expr) (Level, bool) {
	row, _ := listOf(expr)
	if len(row) < 2 {
		return Level{}, false
	}
	digits := textOf(row[1])
	if number, ok := row[1].(*ast.NumberExpr); ok {
		digits = number.Value
	}
	amount, err := strconv.Atoi(digits)
	level := Level{Skill: textOf(row[0]), Level: amount}
	for _, flag := range row[2:] {
		switch strings.ToLower(textOf(flag)) {
		case "ironman":
			level.IronmanOnly = true
		case "boostable", "boosted": // The wiki uses both words.
			level.Boostable = true
		}
	}
	return level, err == nil && amount >= 0 && level.Skill != ""
}
