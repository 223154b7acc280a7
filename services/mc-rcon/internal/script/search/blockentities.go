package search

import (
	"context"
	"fmt"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
)

func init() { toolbox.Register("find_block_entities", runFindBlockEntities) }

type blockEntitiesArgs struct {
	query
	BlockID           string `json:"block_id"`
	IncludeUnfinished bool   `json:"include_unfinished"`
}

type blocksResult struct {
	Total      int     `json:"total"`
	Blocks     []block `json:"blocks"`
	NextCursor string  `json:"next_cursor,omitempty"`
	footer
}

type block struct {
	ID string `json:"id"`
	world.Pos
}

func runFindBlockEntities(ctx context.Context, env *toolbox.Env, args blockEntitiesArgs) (*blocksResult, error) {
	search := &blockEntitySearch{}
	if id := asID(args.BlockID); id != "" {
		search.id = world.BlockEntityID(id)
	}
	var err error
	if search.page, err = newPage[block](args.query, fmt.Sprint("blocks ", search.id, args.IncludeUnfinished)); err != nil {
		return nil, err
	}
	dimension, files, err := env.FreshDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	coverage, err := env.Index.BlockEntities(ctx, dimension, index.BlockEntityQuery{
		Scan:        world.Scan{Area: search.page.area, Progress: env.Progress},
		Unfinished:  args.IncludeUnfinished,
		NeedsBlocks: search.needsBlocks(),
	}, search.visit)
	if err != nil {
		return nil, err
	}
	result := &blocksResult{Total: search.page.total, footer: footer{Damage: coverage.Damage, Files: files}}
	result.Blocks, result.NextCursor = search.page.finish()
	if result.Total == 0 && result.DamagedTotal == 0 {
		result.Note = search.emptyNote(coverage.Finished || args.IncludeUnfinished && coverage.Unfinished)
	}
	return result, nil
}

// blockEntitySearch is the state of one run of find_block_entities.
type blockEntitySearch struct {
	id         string // An empty id matches every block entity.
	page       *page[block]
	otherKinds suggestions
}

func (s *blockEntitySearch) visit(found index.Object) {
	// The id may also name the block, because many blocks share one block entity, as beds of every
	// colour do.
	isBlock := s.needsBlocks() && (found.Block == s.id || strings.Replace(found.Block, "_wall_", "_", 1) == s.id)
	if s.id == "" || s.id == found.ID || isBlock {
		s.page.add(key{pos: found.Pos}, block{found.ID, found.Pos})
	} else {
		s.otherKinds.add(found.ID)
	}
}

// needsBlocks reports whether the id may name a block rather than a block entity. Chests and spawners,
// the two commonest searches, are known to be block entities.
func (s *blockEntitySearch) needsBlocks() bool {
	return s.id != "" && s.id != "minecraft:chest" && s.id != "minecraft:mob_spawner"
}

// emptyNote explains why a search found nothing, or returns "".
func (s *blockEntitySearch) emptyNote(sawLand bool) string {
	switch {
	case !sawLand:
		return noLand
	case len(s.otherKinds) > 0:
		return fmt.Sprintf("Found no %s. This finds only blocks that store data; find_blocks finds any. Kinds in this area include: %s.", s.id, s.otherKinds.list())
	default:
		return ""
	}
}
