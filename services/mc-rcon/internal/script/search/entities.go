package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

func init() { toolbox.Register("find_entities", runFindEntities) }

type entitiesArgs struct {
	query
	Type  string `json:"type"`
	Name  string `json:"name"`
	Owner string `json:"owner"`
	Sells string `json:"sells"`
}

type entitiesResult struct {
	Total      int      `json:"total"`
	Entities   []entity `json:"entities"`
	NextCursor string   `json:"next_cursor,omitempty"`
	footer
}

func runFindEntities(ctx context.Context, env *toolbox.Env, args entitiesArgs) (*entitiesResult, error) {
	search := newEntitySearch(args)
	page, err := newPage[entity](args.query, fmt.Sprintf("entities %q %q %q %q", search.kind, search.name, search.owner, foldName(args.Sells)))
	if err != nil {
		return nil, err
	}
	search.page = page
	dimension, files, err := env.FreshDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	result := &entitiesResult{footer: footer{Files: files}}
	var companions []index.Object
	search.players, err = eachPlayer(ctx, env, &result.Damage, func(player world.Player) {
		companions = append(companions, companionsOf(player, dimension, page.area)...)
	})
	if err != nil {
		return nil, err
	}
	coverage, err := env.Index.Entities(ctx, dimension, world.Scan{Area: page.area, Progress: env.Progress}, search.visit)
	if err != nil {
		return nil, err
	}
	for _, companion := range companions {
		search.visit(companion)
	}
	result.Total = page.total
	result.Merge(coverage.Damage)
	result.Entities, result.NextCursor = page.finishWithin(&wire.Budget{})
	result.Note = search.note(coverage.Finished || result.DamagedTotal > 0)
	return result, nil
}

// entitySearch is the state of one run of find_entities. An empty filter matches everything.
type entitySearch struct {
	args    entitiesArgs
	kind    string // kind is in the form that world.EntityKey returns.
	name    string
	owner   string
	sells   []interpretation
	players map[string]string
	page    *page[entity]

	// The fields below record what was seen, for the note of a search that finds nothing.
	isKind        map[string]bool // The keys are entity ids.
	names, owners suggestions
	wares         similarItems
	withoutOffers int
}

func newEntitySearch(args entitiesArgs) *entitySearch {
	wares := itemsArgs{ItemID: args.Sells}
	s := &entitySearch{
		args: args, kind: world.EntityKey(asID(args.Type)), name: foldName(args.Name), owner: foldName(args.Owner),
		isKind: map[string]bool{}, wares: newSimilarItems(wares),
	}
	if asID(args.Sells) != "" {
		s.sells = wares.interpretations()
		if enchantment, isBook := strings.CutSuffix(strings.ToLower(asID(args.Sells)), "_book"); isBook { // The caller wrote something like "mending book".
			s.sells = append(s.sells, itemsArgs{Enchantment: enchantment}.interpretations()...)
		}
	}
	return s
}

func (s *entitySearch) visit(found index.Object) {
	isKind, known := s.isKind[found.ID]
	if !known {
		isKind = s.kind == "" || s.kind == world.EntityKey(found.ID)
		s.isKind[found.ID] = isKind
	}
	if !isKind {
		return
	}
	data := found.Data()
	if !s.hasName(data) || !s.hasOwner(data) {
		return
	}
	var trades []item.Trade
	if s.sells != nil {
		if trades = s.matchingTrades(found, data); len(trades) == 0 {
			return
		}
	}
	s.page.addLazily(key{found.Pos, tiebreakOf(found, data)}, func() entity {
		if trades == nil {
			trades = item.Trades(data)
		}
		return describeEntity(found, trades, s.players)
	})
}

func (s *entitySearch) hasName(data nbt.Compound) bool {
	if s.name == "" {
		return true
	}
	name := item.PlainText(data.Get("CustomName"))
	if name != "" {
		s.names.add(fmt.Sprintf("%q", shorten(name)))
	}
	return name != "" && (s.name == "*" || strings.Contains(foldName(name), s.name))
}

func (s *entitySearch) hasOwner(data nbt.Compound) bool {
	if s.owner == "" {
		return true
	}
	uuid := ownerOf(data)
	if uuid != "" {
		s.owners.add(shorten(cmp.Or(s.players[uuid], uuid)))
	}
	return uuid != "" && (s.owner == "*" || s.owner == uuid || s.owner == foldName(s.players[uuid]))
}

// matchingTrades returns the trades in which an entity sells what is wanted.
func (s *entitySearch) matchingTrades(found index.Object, data nbt.Compound) []item.Trade {
	trades := item.Trades(data)
	if profession := professionOf(data); len(trades) == 0 && found.ID == "minecraft:villager" && profession != "" && profession != "nitwit" {
		s.withoutOffers++
	}
	return slices.DeleteFunc(trades, func(trade item.Trade) bool {
		s.wares.add([]item.Stack{trade.Sells})
		return !slices.ContainsFunc(s.sells, func(way interpretation) bool { return way.filter.matches(trade.Sells) })
	})
}

func (s *entitySearch) note(sawLand bool) string {
	var notes []string
	if s.page.total == 0 {
		notes = s.emptyNotes(sawLand)
	}
	if s.withoutOffers > 0 {
		notes = append(notes, fmt.Sprintf("Villagers with a profession but no offers yet: %d. The game decides those when a player first talks to them.", s.withoutOffers))
	}
	return sentences(notes...)
}

// emptyNotes explains why a search found nothing.
func (s *entitySearch) emptyNotes(sawLand bool) []string {
	var kinds suggestions
	var ids []string
	sawKind := false
	for id, isKind := range s.isKind {
		ids, sawKind = append(ids, world.Namespaced(id)), sawKind || isKind
		kinds.add(id)
	}
	switch id := world.Namespaced(asID(s.args.Type)); {
	case s.kind == "player":
		return []string{"Players are not stored with the other entities. Use list_players or player_info."}
	case !sawLand && len(ids) == 0:
		return []string{noLand}
	case !sawKind && len(ids) > 0:
		return []string{fmt.Sprintf("Found no %s.", id), cmp.Or(nearMiss(id, ids), fmt.Sprintf("Kinds in this area include: %s.", kinds.list()))}
	}
	var notes []string
	if len(s.names) > 0 {
		notes = append(notes, fmt.Sprintf("Names in this area include: %s.", s.names.list()))
	}
	if len(s.owners) > 0 {
		notes = append(notes, fmt.Sprintf("Owners in this area include: %s.", s.owners.list()))
	}
	return append(notes, s.wares.notes()...)
}
