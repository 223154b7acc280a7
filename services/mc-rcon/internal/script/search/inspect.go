package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

func init() { toolbox.Register("inspect_area", runInspectArea) }

const (
	// maxAreaSide is the most blocks that inspect_area takes along x or z.
	maxAreaSide = 512
	// maxCountBytes caps the block counts of a result. It has room for more kinds of block than the
	// game has.
	maxCountBytes = 44_000
	// areaLimit is the most entries on a page. It is so high that the size of the result normally ends
	// a page first.
	areaLimit = 1000
	// lowestY and highestY are the limits of the overworld from 1.18. A data pack may move them.
	lowestY, highestY = -64, 319
)

type areaArgs struct {
	toolbox.Corners
	Cursor string `json:"cursor"`
}

type areaResult struct {
	world.Box
	areaBlocks
	ContainersTotal int             `json:"containers_total"`
	Containers      []areaContainer `json:"containers"`
	EntitiesTotal   int             `json:"entities_total"`
	Entities        []entity        `json:"entities"`
	Signs           []areaSign      `json:"signs,omitempty"`
	NextCursor      string          `json:"next_cursor,omitempty"`
	footer
}

// areaBlocks is the part of the result that only the first page has.
type areaBlocks struct {
	Counts map[string]int `json:"counts,omitzero"`
	// Uncounted is the blocks that Counts leaves out. The result's note says why.
	Uncounted int               `json:"uncounted,omitempty"`
	Legend    map[string]string `json:"legend,omitempty"`
	Layers    []layer           `json:"layers,omitempty"`
}

type areaContainer struct {
	block
	Name string `json:"name,omitempty"`
	contents
	// OtherHalf is set for a double chest, whose halves each hold their own items.
	OtherHalf *world.Pos `json:"other_half,omitempty"`
}

type areaSign struct {
	block
	Text string `json:"text"`
	Back string `json:"back,omitempty"`
}

// areaEntry is one container, sign or entity. They share one sequence of pages.
type areaEntry struct {
	Container *areaContainer `json:"c,omitempty"`
	Sign      *areaSign      `json:"s,omitempty"`
	Entity    *entity        `json:"e,omitempty"`
}

func runInspectArea(ctx context.Context, env *toolbox.Env, args areaArgs) (*areaResult, error) {
	box := args.Box()
	if size := box.Size(); max(size.X, size.Z) > maxAreaSide {
		return nil, proto.Errorf(proto.TooLarge, "A box of %d×%d×%d is past the limit of %d blocks along x or z. Work in smaller parts, or count one block with find_blocks.",
			size.X, size.Y, size.Z, maxAreaSide)
	}
	q := query{Dimension: args.Dimension, Y: new(toolbox.Coordinate(box.Min.Y)), Cursor: args.Cursor, Limit: areaLimit}
	page, err := newPage[areaEntry](q.centeredOn(box.Min), fmt.Sprint("area ", box))
	if err != nil {
		return nil, err
	}
	dimension, files, err := env.CurrentDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	in := &inspection{result: &areaResult{Box: box, footer: footer{Files: files}}, page: page, counts: map[string]int{}, grid: newGrid(box)}
	var companions []index.Object
	in.players, err = eachPlayer(ctx, env, &in.result.Damage, func(player world.Player) {
		companions = append(companions, companionsOf(player, dimension, world.Under(box))...)
	})
	if err != nil {
		return nil, err
	}
	for _, companion := range companions {
		in.addEntity(companion)
	}
	if err := in.read(ctx, dimension, env.Progress); err != nil {
		return nil, err
	}
	return in.finish(args.Cursor == ""), nil
}

// inspection is the state of one run of inspect_area.
type inspection struct {
	result  *areaResult
	page    *page[areaEntry]
	players map[string]string
	counts  map[string]int
	grid    *grid // grid is nil for a box that is too large to draw.

	outdated, generated int // These count the chunks from before 1.13, and the finished ones.
	counted             int // This is how many blocks have been counted.
	splitChests         int // This counts the double chests whose other half is outside the box.
}

func (in *inspection) read(ctx context.Context, dimension *world.Dimension, progress world.Progress) error {
	scan := world.Scan{Area: world.Under(in.result.Box), Progress: progress}
	damage, err := dimension.Chunks(ctx, scan, in.visitChunk)
	if err != nil {
		return err
	}
	in.result.Merge(damage)
	damage, err = dimension.Entities(ctx, scan, in.visitEntity)
	in.result.Merge(damage)
	return err
}

func (in *inspection) visitChunk(chunk *world.Chunk) error {
	if !chunk.Finished() {
		return nil
	}
	in.generated++
	sections, err := chunk.Sections()
	switch {
	case errors.Is(err, world.ErrNumericBlocks):
		in.outdated++
		err = nil
	case err == nil:
		in.countBlocks(chunk.Pos, sections)
	}
	for _, found := range chunk.BlockEntities() {
		if in.result.Contains(found.Pos) {
			in.addBlockEntity(found, sections.At(found.Pos))
		}
	}
	for _, found := range chunk.Entities() {
		in.visitEntity(found)
	}
	return err
}

func (in *inspection) countBlocks(chunk world.ChunkPos, sections world.Sections) {
	box := in.result.Box
	part := box.Intersection(chunk.Box().WithHeights(box.Min.Y, box.Max.Y))
	size := part.Size()
	unstored := size.X * size.Y * size.Z
	in.counted += unstored
	for i := range sections {
		section := &sections[i]
		cube := chunk.Box().WithHeights(section.MinY, section.MinY+15)
		if !box.Overlaps(cube) {
			continue
		}
		for entry, count := range countWithin(box, cube, section) {
			if count > 0 {
				in.counts[section.Palette[entry].Name] += count
				unstored -= count
			}
		}
	}
	if unstored > 0 {
		in.counts[world.Air.Name] += unstored
	}
	if in.grid != nil {
		in.grid.fill(part, sections)
	}
}

// countWithin counts a section's blocks within a box, by their index in its palette. cube is where the section is.
func countWithin(box, cube world.Box, section *world.Section) []int {
	if box.Contains(cube.Min) && box.Contains(cube.Max) {
		return section.Counts(nil)
	}
	counts := make([]int, len(section.Palette))
	for pos, entry := range section.Blocks(cube.Min.Chunk()) {
		if box.Contains(pos) {
			counts[entry]++
		}
	}
	return counts
}

// alwaysContainers store items, although the game may leave out the tag of an empty one.
var alwaysContainers = []string{"chest", "trapped_chest", "barrel", "shulker_box", "hopper", "dispenser", "dropper"}

func (in *inspection) addBlockEntity(found world.BlockEntity, state world.State) {
	// The tiebreak starts at 1, because a page with no entries has as its cursor the box's corner with
	// tiebreak 0, and every entry must sort after that.
	at, where := key{found.Pos, 1}, block{found.ID, found.Pos}
	if !state.IsAir() {
		where.ID = state.Name
	}
	if front, back := item.SignLines(found.Data); len(front)+len(back) > 0 {
		var all textSearch
		in.page.add(at, areaEntry{Sign: &areaSign{where, all.excerpt(strings.Join(front, "\n")), all.excerpt(strings.Join(back, "\n"))}})
		return
	}
	if !found.Data.Get("Items", "LootTable").Exists() && !slices.Contains(alwaysContainers, world.ShortName(found.ID)) && len(item.HeldBy(found.Data)) == 0 {
		return
	}
	in.result.ContainersTotal++
	other := otherHalf(found.Pos, state)
	if other != nil && !in.result.Contains(*other) {
		in.splitChests++
	}
	in.page.addLazily(at, func() areaEntry {
		name := shorten(item.PlainText(found.Data.Get("CustomName")))
		return areaEntry{Container: &areaContainer{where, name, contentsOf(found.Data), other}}
	})
}

// otherHalf returns where the other half of a double chest is, or nil for any other block.
func otherHalf(pos world.Pos, chest world.State) *world.Pos {
	facing := cmp.Or(chest.Properties.Get("facing").Text(), "north")
	clockwise := map[string]world.Pos{"north": {X: 1}, "east": {Z: 1}, "south": {X: -1}, "west": {Z: -1}}[facing]
	switch chest.Properties.Get("type").Text() {
	case "left":
		return new(pos.Add(clockwise))
	case "right":
		return new(pos.Sub(clockwise))
	default:
		return nil
	}
}

func (in *inspection) visitEntity(root world.Entity) {
	for _, found := range root.WithPassengers() {
		in.addEntity(index.ObjectOf(found))
	}
}

func (in *inspection) addEntity(found index.Object) {
	if !in.result.Contains(found.Pos) {
		return
	}
	in.result.EntitiesTotal++
	in.page.addLazily(key{found.Pos, max(2, tiebreakOf(found, found.Data()))}, func() areaEntry {
		return areaEntry{Entity: new(describeEntity(found, item.Trades(found.Data()), in.players))}
	})
}

func (in *inspection) finish(isFirstPage bool) *areaResult {
	result := in.result
	var budget wire.Budget
	if isFirstPage {
		result.Note = in.describeBlocks()
		budget.Fits(result.areaBlocks)
	}
	var entries []areaEntry
	entries, result.NextCursor = in.page.finishWithin(&budget)
	result.Containers, result.Entities = []areaContainer{}, []entity{}
	for _, entry := range entries {
		switch {
		case entry.Container != nil:
			result.Containers = append(result.Containers, *entry.Container)
		case entry.Sign != nil:
			result.Signs = append(result.Signs, *entry.Sign)
		default:
			result.Entities = append(result.Entities, *entry.Entity)
		}
	}
	if in.splitChests > 0 {
		result.Note = sentences(result.Note, fmt.Sprintf("Double chests whose other_half is outside the box: %d. Each half holds its own items.", in.splitChests))
	}
	return result
}

// describeBlocks fills in the result's counts and layers, and returns a note on what they leave out.
func (in *inspection) describeBlocks() string {
	result, size := in.result, in.result.Size()
	commonest := volume.CommonestFirst(in.counts)
	result.Counts, result.Uncounted = map[string]int{}, size.X*size.Y*size.Z
	used := 0
	for _, name := range commonest {
		if used += len(fmt.Sprintf("%q:%d,", name, in.counts[name])); used <= maxCountBytes {
			result.Counts[name] = in.counts[name]
			result.Uncounted -= in.counts[name]
		}
	}

	var notes []string
	switch {
	case in.generated == 0 && result.DamagedTotal == 0:
		return noLand
	case in.outdated > 0:
		notes = append(notes, fmt.Sprintf("%d chunks were last saved before 1.13, so their blocks are uncounted.", in.outdated))
	case in.counted < size.X*size.Y*size.Z:
		notes = append(notes, "Part of the box is not generated or cannot be read, so its blocks are uncounted.")
	}
	if result.Min.Y < lowestY || result.Max.Y > highestY {
		notes = append(notes, "Any heights above or below the world are counted as air.")
	}
	if left := len(commonest) - len(result.Counts); left > 0 {
		notes = append(notes, fmt.Sprintf("The %d rarest kinds of blocks did not fit, and are uncounted.", left))
	}
	if in.grid != nil && in.counted > 0 {
		result.Legend, result.Layers = in.grid.draw(commonest)
	}
	if result.Layers == nil && in.counted > 0 {
		notes = append(notes, fmt.Sprintf("Layers are drawn for a box of at most %d blocks, %d along each side, with at most %d kinds.", maxGridBlocks, maxGridSide, len(symbols)))
	}
	return sentences(notes...)
}
