package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

func init() { toolbox.Register("find_items", runFindItems) }

type itemsArgs struct {
	query
	ItemID      string `json:"item_id"`
	Enchantment string `json:"enchantment"`
	Name        string `json:"name"`
}

type itemsResult struct {
	ItemID     string      `json:"item_id,omitempty"`
	MatchedBy  string      `json:"matched_by,omitempty"`
	Total      int         `json:"total"` // Total counts containers.
	TotalItems int         `json:"total_items"`
	Containers []container `json:"containers"`
	NextCursor string      `json:"next_cursor,omitempty"`
	// Elsewhere is what players in another dimension or past the radius have. The totals leave it out.
	Elsewhere []container `json:"players_elsewhere,omitempty"`
	footer
}

func runFindItems(ctx context.Context, env *toolbox.Env, args itemsArgs) (*itemsResult, error) {
	search, err := newItemSearch(args)
	if err != nil {
		return nil, err
	}
	dimension, files, err := env.FreshDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	coverage, err := eachHolder(ctx, env, dimension, search.tallies[0].page.area, search.open, search.visitStorage)
	if err != nil {
		return nil, err
	}

	result := &itemsResult{footer: footer{Damage: coverage.Damage, Files: files}}
	if id := asID(args.ItemID); id != "" {
		result.ItemID = world.Namespaced(id)
	}
	found := search.tallies[0]
	if at := slices.IndexFunc(search.tallies, func(t *tally) bool { return !t.isEmpty() }); at >= 0 {
		found = search.tallies[at]
		result.MatchedBy = found.matchedBy
	}
	result.Total, result.TotalItems, result.Elsewhere = found.page.total, found.items, found.elsewhere
	result.Containers, result.NextCursor = found.page.finish()
	result.Note = search.note(found, coverage)
	return result, nil
}

// itemSearch is the state of one find_items scan.
type itemSearch struct {
	args    itemsArgs
	tallies []*tally // There is one for each interpretation, in the same order.

	unopened int
	similar  similarItems
}

// newItemSearch starts a tally for each interpretation of the arguments. A cursor is valid
// only for the interpretation that its first page used, so later pages keep to that one.
func newItemSearch(args itemsArgs) (*itemSearch, error) {
	if strings.TrimSpace(args.ItemID+args.Enchantment+args.Name) == "" {
		return nil, proto.Errorf(proto.InvalidArguments, "Give an item_id, such as diamond, or an enchantment or a name.")
	}
	search := &itemSearch{args: args, similar: newSimilarItems(args)}
	var refusal error
	for _, interpretation := range args.interpretations() {
		q := args.query
		if !interpretation.isIDAlone() {
			q.Limit = cmp.Or(q.Limit, describedLimit)
		}
		page, err := newPage[container](q, fmt.Sprintf("items %#v", interpretation.filter))
		if err != nil {
			refusal = err
			continue
		}
		search.tallies = append(search.tallies, &tally{interpretation: interpretation, page: page})
	}
	if len(search.tallies) == 0 {
		return nil, refusal
	}
	return search, nil
}

// open counts the items in one block entity or entity.
func (s *itemSearch) open(holder index.Object) {
	data := holder.Data()
	if data.Get("LootTable").Exists() {
		s.unopened++
	}
	stacks := item.HeldBy(data)
	s.similar.add(stacks)
	c, tiebreak := container{block: block{holder.ID, holder.Pos}, Entity: holder.IsEntity}, tiebreakOf(holder, data)
	for _, t := range s.tallies {
		t.add(c, tiebreak, stacks)
	}
}

// visitStorage treats a player's inventory or ender chest as a container at the player's position.
func (s *itemSearch) visitStorage(held storage) {
	c := container{block: block{"minecraft:player", held.player.Pos}, Entity: true, Player: held.name(), EnderChest: held.enderChest}
	s.similar.add(held.stacks)
	for _, t := range s.tallies {
		if held.here {
			t.add(c, held.tiebreak(), held.stacks)
		} else {
			c.Dimension = held.player.Dimension
			t.addElsewhere(c, held.stacks)
		}
	}
}

func (s *itemSearch) note(found *tally, coverage index.Coverage) string {
	var notes []string
	if coverage.NoLand() {
		notes = append(notes, noLand)
	}
	if found.isEmpty() {
		notes = append(notes, s.similar.notes()...)
	} else {
		notes = append(notes, s.interpretationNotes(found)...)
	}
	if found.elsewhereTotal > 0 {
		notes = append(notes, fmt.Sprintf("Inventories and ender chests of players outside this search that have some: %d. players_elsewhere lists up to %d, and the totals leave them out.",
			found.elsewhereTotal, maxElsewhere))
	}
	if s.unopened > 0 {
		notes = append(notes, fmt.Sprintf("Loot containers never opened: %d. The game has not yet decided what is in them.", s.unopened))
	}
	return strings.Join(notes, " ")
}

// interpretationNotes warns if the result matched only a custom name, and mentions any matches
// for the other interpretations of item_id.
func (s *itemSearch) interpretationNotes(found *tally) []string {
	var notes []string
	wanted := strconv.Quote(strings.TrimSpace(s.args.ItemID))
	if found.matchedBy == byName {
		notes = append(notes, fmt.Sprintf("Nothing has the id or enchantment %s. These are items with that custom name.", wanted))
	}
	for _, other := range s.tallies {
		if other != found && !other.isEmpty() {
			notes = append(notes, fmt.Sprintf("Items also have the %s %s; pass it as %[1]s to find those.", other.matchedBy, wanted))
		}
	}
	return notes
}
