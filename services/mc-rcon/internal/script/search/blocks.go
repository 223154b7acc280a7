package search

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	blocktable "github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
)

func init() { toolbox.Register("find_blocks", runFindBlocks) }

type blocksArgs struct {
	query
	BlockID string              `json:"block_id"`
	MinY    *toolbox.Coordinate `json:"min_y"`
	MaxY    *toolbox.Coordinate `json:"max_y"`
}

func runFindBlocks(ctx context.Context, env *toolbox.Env, args blocksArgs) (*blocksResult, error) {
	ids, err := parseBlockIDs(args.BlockID)
	if err != nil {
		return nil, err
	}
	q := index.BlockQuery{Matches: ids.matcher(), Key: strings.Join(ids, ","), MinY: math.MinInt32, MaxY: math.MaxInt32}
	if args.MinY != nil {
		q.MinY = int(*args.MinY)
	}
	if args.MaxY != nil {
		q.MaxY = int(*args.MaxY)
	}
	if q.MinY > q.MaxY {
		return nil, proto.Errorf(proto.InvalidArguments, "min_y (%d) is above max_y (%d).", q.MinY, q.MaxY)
	}
	page, err := newPage[block](args.query, fmt.Sprint("any block ", q.Key, q.MinY, q.MaxY))
	if err != nil {
		return nil, err
	}
	q.Scan = world.Scan{Area: page.area, Progress: env.Progress}
	dimension, files, err := env.FreshDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	found, err := env.Index.Blocks(ctx, dimension, q)
	if err != nil {
		return nil, err
	}
	if found.Outdated > 0 && len(found.Names) == 0 {
		return nil, proto.Errorf(proto.Failed, "This land was last saved before Minecraft 1.13, and find_blocks needs 1.13 or later. find_block_entities still works here.")
	}
	reader := candidateReader{dimension.ChunkReader(), &found.Damage}
	defer reader.Close()
	if err := fillWithBlocks(ctx, page, reader, q, found.Candidates); err != nil {
		return nil, err
	}
	result := &blocksResult{Total: found.Total, footer: footer{ids.note(found, dimension.ID), found.Damage, files}}
	result.Blocks, result.NextCursor = page.finish()
	return result, nil
}

// fillWithBlocks adds the nearest blocks of the candidates to a page.
func fillWithBlocks(ctx context.Context, p *page[block], reader candidateReader, q index.BlockQuery, candidates []index.Candidates) error {
	regionBox := func(c index.Candidates) world.Box { return c.Region.Box().WithHeights(c.MinY, c.MaxY) }
	for _, region := range sortByDistance(p, candidates, regionBox) {
		if p.excludes(regionBox(region)) {
			continue
		}
		chunkBox := func(pos world.ChunkPos) world.Box { return pos.Box().WithHeights(region.MinY, region.MaxY) }
		for _, pos := range sortByDistance(p, slices.Collect(region.Chunks()), chunkBox) {
			if p.excludes(chunkBox(pos)) {
				continue
			}
			_, sections, err := reader.read(ctx, pos)
			if err != nil {
				return err
			}
			for at, name := range q.In(pos, sections) {
				p.add(key{pos: at}, block{name, at})
			}
			p.trim()
		}
	}
	return nil
}

// blockIDs are the namespaced ids that a search is for. In an id, * stands for any text.
type blockIDs []string

// parseBlockIDs reads ids that are separated by commas.
func parseBlockIDs(text string) (ids blockIDs, err error) {
	if strings.ContainsAny(text, `[]{}#\?`) {
		return nil, proto.Errorf(proto.InvalidArguments, "block_id takes ids without properties or tags, such as oak_stairs, or *_log for all logs.")
	}
	for part := range strings.SplitSeq(text, ",") {
		switch id := world.Namespaced(asID(part)); id {
		case "minecraft:":
		case "minecraft:mob_spawner": // Other scripts return this id, which is the block entity's.
			ids = append(ids, "minecraft:spawner")
		default:
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil, proto.Errorf(proto.InvalidArguments, "Give a block_id, such as diamond_ore.")
	}
	return ids, nil
}

// matcher returns a function that reports whether a block's present or former name is among the ids.
func (ids blockIDs) matcher() func(name string) bool {
	known := map[string]bool{}
	return func(name string) bool {
		matches, isKnown := known[name]
		if !isKnown {
			other := world.OtherBlockName(name)
			matches = slices.ContainsFunc(ids, func(id string) bool { return world.MatchID(id, name) || id == other })
			known[name] = matches
		}
		return matches
	}
}

// note explains what a search left out, and what the caller may have meant.
func (ids blockIDs) note(found index.Blocks, dimension string) string {
	if found.NoLand() {
		return noLand
	}
	var notes []string
	names, matches := slices.Sorted(maps.Keys(found.Names)), ids.matcher()
	for _, id := range ids {
		deepslate := "minecraft:deepslate_" + world.ShortName(id)
		switch {
		case strings.HasSuffix(id, "_ore") && found.Names[deepslate] && !matches(deepslate):
			notes = append(notes, fmt.Sprintf("This leaves out %s, which is another block. *%s finds both.", deepslate, world.ShortName(id)))
		case !slices.ContainsFunc(names, blockIDs{id}.matcher()):
			notes = append(notes, fmt.Sprintf("Found no %s in %s.", id, dimension), nearMissOfBlock(id, names))
		case found.Total == 0:
			notes = append(notes, fmt.Sprintf("There is some %s outside this radius or these heights.", id))
		}
	}
	if found.Outdated > 0 {
		notes = append(notes, fmt.Sprintf("%d chunks were last saved before 1.13 and could not be searched.", found.Outdated))
	}
	const mostNotes = 12
	return sentences(notes[max(0, len(notes)-mostNotes):]...)
}

// nearMissOfBlock suggests blocks of the area, and failing that, blocks of the game.
func nearMissOfBlock(id string, names []string) string {
	if suggestion := nearMiss(id, names); suggestion != "" || strings.Contains(id, "*") || !strings.HasPrefix(id, "minecraft:") {
		return suggestion
	}
	if _, err := blocktable.Check(world.State{Name: id}, 0); err != nil {
		return fmt.Sprintf("As far as Waygate knows, %s.", err)
	}
	return ""
}
