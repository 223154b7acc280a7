package search

import (
	"context"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A Lookup asks one of the searches for the positions of its results, so that a map can mark them.
type Lookup struct {
	// What is the search's main argument, such as a block's id.
	What      string
	Dimension string
	// Box is the part of the map to search. Results are nearest to Center first.
	Box    world.Box
	Center world.Pos
	Limit  int
}

// Located is the first page of a search.
type Located struct {
	Total     int
	Positions []world.Pos
	Note      string
	Damage    world.Damage
}

// Locators has a search for each kind of thing that a map can mark.
var Locators = map[string]func(context.Context, *toolbox.Env, Lookup) (Located, error){
	"block": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		found, err := runFindBlocks(ctx, env, blocksArgs{query: l.query(), BlockID: l.What})
		if err != nil {
			return Located{}, err
		}
		return Located{found.Total, positions(found.Blocks), found.Note, found.Damage}, nil
	},
	"item": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		found, err := runFindItems(ctx, env, itemsArgs{query: l.query(), ItemID: l.What})
		if err != nil {
			return Located{}, err
		}
		return Located{found.Total, positions(found.Containers), found.Note, found.Damage}, nil
	},
	"entity": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		return locateEntities(ctx, env, entitiesArgs{query: l.query(), Type: l.What})
	},
	"sells": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		return locateEntities(ctx, env, entitiesArgs{query: l.query(), Sells: l.What})
	},
	"text": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		found, err := runFindText(ctx, env, textArgs{query: l.query(), Query: l.What})
		if err != nil {
			return Located{}, err
		}
		return Located{found.Total, positions(found.Texts), found.Note, found.Damage}, nil
	},
	"structure": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		found, err := runFindPlaces(ctx, env, placesArgs{query: l.query(), Structure: l.What})
		if err != nil {
			return Located{}, err
		}
		return Located{found.Total, positions(found.Places), found.Note, found.Damage}, nil
	},
}

func locateEntities(ctx context.Context, env *toolbox.Env, args entitiesArgs) (Located, error) {
	found, err := runFindEntities(ctx, env, args)
	if err != nil {
		return Located{}, err
	}
	return Located{found.Total, positions(found.Entities), found.Note, found.Damage}, nil
}

func (l Lookup) query() query {
	return query{Dimension: l.Dimension, Limit: l.Limit, within: &l.Box}.centeredOn(l.Center)
}

func (b block) position() world.Pos { return b.Pos }

func positions[T interface{ position() world.Pos }](results []T) []world.Pos {
	all := make([]world.Pos, len(results))
	for i, result := range results {
		all[i] = result.position()
	}
	return all
}
