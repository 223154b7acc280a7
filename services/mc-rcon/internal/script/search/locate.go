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
	footer
}

// Locators has a search for each kind of thing that a map can mark.
var Locators = map[string]func(context.Context, *toolbox.Env, Lookup) (Located, error){
	"block": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		return locate(runFindBlocks(ctx, env, blocksArgs{query: l.query(), BlockID: l.What}))
	},
	"item": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		return locate(runFindItems(ctx, env, itemsArgs{query: l.query(), ItemID: l.What}))
	},
	"entity": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		return locate(runFindEntities(ctx, env, entitiesArgs{query: l.query(), Type: l.What}))
	},
	"sells": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		return locate(runFindEntities(ctx, env, entitiesArgs{query: l.query(), Sells: l.What}))
	},
	"text": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		return locate(runFindText(ctx, env, textArgs{query: l.query(), Query: l.What}))
	},
	"structure": func(ctx context.Context, env *toolbox.Env, l Lookup) (Located, error) {
		return locate(runFindPlaces(ctx, env, placesArgs{query: l.query(), Structure: l.What}))
	},
}

// locate turns the outcome of a search into that of a locator.
func locate(result interface{ located() Located }, err error) (Located, error) {
	if err != nil {
		return Located{}, err
	}
	return result.located(), nil
}

func (r *blocksResult) located() Located   { return Located{r.Total, positions(r.Blocks), r.footer} }
func (r *itemsResult) located() Located    { return Located{r.Total, positions(r.Containers), r.footer} }
func (r *entitiesResult) located() Located { return Located{r.Total, positions(r.Entities), r.footer} }
func (r *textResult) located() Located     { return Located{r.Total, positions(r.Texts), r.footer} }
func (r *placesResult) located() Located   { return Located{r.Total, positions(r.Places), r.footer} }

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
