package maps

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/search"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/topdown"
)

const (
	// maxMarks is how many marks of one group a map draws.
	maxMarks = 500
	// maxListed is how many of those the result lists.
	maxListed = 20
)

// A markGroup is one entry of the argument mark, with what was found for it.
type markGroup struct {
	Mark   string `json:"mark"`
	Colour string `json:"colour"`
	// Total counts the group's marks within the map. Drawn is how many of them the map shows, and At
	// lists the first few.
	Total int            `json:"total"`
	Drawn int            `json:"drawn"`
	At    []topdown.Mark `json:"at"`
	Note  string         `json:"note,omitempty"`

	kind, what string
	marks      []topdown.Mark
}

// These kinds of group need no search of the world.
const (
	markPlayers = "players"
	markDeaths  = "deaths"
	markPoints  = "positions"
)

// parseMarks reads the argument mark: entries such as players, block:diamond_ore or "100 -40",
// separated by commas. All positions form one group.
func parseMarks(text string) ([]*markGroup, error) {
	var groups []*markGroup
	var points *markGroup
	for entry := range strings.SplitSeq(text, ",") {
		entry = strings.TrimSpace(entry)
		kind, what, _ := strings.Cut(entry, ":")
		kind, what = strings.ToLower(strings.TrimSpace(kind)), strings.TrimSpace(what)
		switch point, isPoint := parsePoint(entry); {
		case entry == "":
		case isPoint:
			if points == nil {
				points = &markGroup{Mark: markPoints, kind: markPoints}
				groups = append(groups, points)
			}
			points.marks = append(points.marks, point)
		case kind == markPlayers || kind == markDeaths || search.Locators[kind] != nil && what != "":
			groups = append(groups, &markGroup{Mark: entry, kind: kind, what: what})
		default:
			return nil, proto.Errorf(proto.InvalidArguments,
				`mark has the entry %.80q. Each must be players, deaths, a position such as "100 -40", or a search such as block:diamond_ore. The searches are: %s.`,
				entry, strings.Join(slices.Sorted(maps.Keys(search.Locators)), ", "))
		}
	}
	if len(groups) > topdown.MaxGroups {
		return nil, proto.Errorf(proto.InvalidArguments, "mark has %d entries, and a map has colours for %d.", len(groups), topdown.MaxGroups)
	}
	return groups, nil
}

// parsePoint reads "x z" or "x y z".
func parsePoint(entry string) (point topdown.Mark, ok bool) {
	var numbers []int
	for field := range strings.FieldsSeq(entry) {
		const worldBorder = 30_000_000
		number, err := strconv.ParseFloat(field, 64)
		if err != nil || math.IsNaN(number) || math.Abs(number) > worldBorder {
			return point, false
		}
		numbers = append(numbers, int(math.Floor(number)))
	}
	switch len(numbers) {
	case 2:
		return topdown.Mark{X: numbers[0], Z: numbers[1], Label: entry}, true
	case 3:
		return topdown.Mark{X: numbers[0], Y: &numbers[1], Z: numbers[2], Label: entry}, true
	default:
		return point, false
	}
}

// locate finds the group's marks within a map. It fills in where.What itself.
func (g *markGroup) locate(ctx context.Context, env *toolbox.Env, where search.Lookup) (damage world.Damage, err error) {
	if locator := search.Locators[g.kind]; locator != nil {
		where.What = g.what
		found, err := locator(ctx, env, where)
		for _, pos := range found.Positions {
			g.marks = append(g.marks, topdown.MarkAt(pos, ""))
		}
		g.Total, g.Note = found.Total, found.Note
		return found.Damage, err
	}
	w, err := env.World()
	if err != nil {
		return damage, err
	}
	total := len(g.marks) // The positions that the caller gave are there already.
	visit := func(name, label string, at world.GlobalPos) {
		if g.what == "" || strings.EqualFold(g.what, name) {
			if total++; at.Dimension == where.Dimension {
				g.marks = append(g.marks, topdown.MarkAt(at.Position, label))
			}
		}
	}
	switch g.kind {
	case markPlayers:
		damage, err = eachPlayer(ctx, env, w, visit)
	case markDeaths:
		damage, err = eachDeath(ctx, env, w, visit)
	}
	g.marks = slices.DeleteFunc(g.marks, func(m topdown.Mark) bool { return !where.Box.Contains(world.Pos{X: m.X, Z: m.Z}) })
	if g.Total = len(g.marks); total > g.Total {
		g.Note = fmt.Sprintf("Outside this map: %d.", total-g.Total)
	}
	g.marks = g.marks[:min(g.Total, maxMarks)]
	return damage, err
}

// addMarks locates each group, and adds it to the map.
func addMarks(ctx context.Context, env *toolbox.Env, survey *topdown.Map, groups []*markGroup, where search.Lookup) error {
	for _, group := range groups {
		damage, err := group.locate(ctx, env, where)
		if err != nil {
			return err
		}
		// Damage gets only a note here, because the map's result already lists damaged terrain.
		if damage.DamagedTotal > 0 {
			group.Note = strings.TrimSpace(fmt.Sprintf("%s Some may be missing, because %d chunks or files could not be read.", group.Note, damage.DamagedTotal))
		}
		group.Colour = survey.AddMarks(group.Mark, group.marks, group.kind == markDeaths)
		group.Drawn, group.At = len(group.marks), append([]topdown.Mark{}, group.marks[:min(len(group.marks), maxListed)]...)
	}
	return nil
}
