package volume

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// Capture says what to copy from a world or a snapshot.
type Capture struct {
	Box     world.Box
	SkipAir bool
	// Entities also copies mobs, item frames and the like. Only From can do that.
	Entities bool
	// SkipMissing leaves land that is not generated unset. Without it, such land is an error.
	SkipMissing bool
	Progress    func(done, total int, message string)
}

// From copies the box from a dimension. It fails if any chunk is damaged, or if the box has more
// than MaxCells positions. mixed reports that the chunks were saved by different game versions,
// of which a volume can name only one.
func (c Capture) From(ctx context.Context, dimension *world.Dimension) (v *Volume, mixed bool, err error) {
	reader := dimension.ChunkReader()
	defer reader.Close()
	var entities []world.Entity
	if c.Entities {
		damage, err := dimension.Entities(ctx, world.Scan{Area: world.Under(c.Box)}, func(entity world.Entity) {
			entities = c.appendEntity(entities, entity)
		})
		if err != nil {
			return nil, false, err
		} else if damage.DamagedTotal > 0 {
			return nil, false, unreadable(damage.Damaged[0])
		}
	}
	return c.copy(ctx, reader, entities)
}

// FromChunks is From for any source of chunks, such as a snapshot.
func (c Capture) FromChunks(ctx context.Context, source world.ChunkSource) (v *Volume, mixed bool, err error) {
	c.Entities = false
	return c.copy(ctx, source, nil)
}

// copy makes a volume of the source's chunks, and of the entities that are stored apart from them.
func (c Capture) copy(ctx context.Context, source world.ChunkSource, entities []world.Entity) (v *Volume, mixed bool, err error) {
	if err := CheckCells(c.Box.Size(), MaxCells); err != nil {
		return nil, false, err
	}
	// The version decides what the blocks are called, so a first pass finds it.
	var ofChunks, ofData []int // ofData has the versions of the block entities and entities.
	err = c.visit(ctx, source, func(chunk *world.Chunk) error {
		ofChunks = append(ofChunks, chunk.DataVersion)
		if slices.ContainsFunc(chunk.BlockEntities(), func(block world.BlockEntity) bool { return c.Box.Contains(block.Pos) }) {
			ofData = append(ofData, chunk.DataVersion)
		}
		for _, entity := range chunk.Entities() {
			entities = c.appendEntity(entities, entity)
		}
		return nil
	})
	if err != nil {
		return nil, false, err
	} else if len(ofChunks) == 0 {
		return New(c.Box, 0), false, nil
	}
	for _, entity := range entities {
		ofData = append(ofData, entity.DataVersion)
	}
	// The game upgrades a whole template from its one data version. Upgrading a newer block again
	// does no harm, but would spoil a newer item. So the version is the oldest among the block
	// entities and entities, and only without any, the oldest among the chunks.
	version, all := slices.Min(ofChunks), slices.Concat(ofChunks, ofData)
	if len(ofData) > 0 {
		version = slices.Min(ofData)
	}

	v = New(c.Box, version)
	copied := 0
	err = c.visit(ctx, source, func(chunk *world.Chunk) error {
		if copied++; c.Progress != nil {
			c.Progress(copied, len(ofChunks), "Copying chunks")
		}
		return c.copyChunk(v, chunk)
	})
	if err != nil {
		return nil, false, err
	}
	// The entities are sorted so that the same box gives the same file. Their chunks are read in no
	// set order.
	slices.SortStableFunc(entities, func(a, b world.Entity) int { return a.Pos.Compare(b.Pos) })
	for _, entity := range entities {
		v.Entities = append(v.Entities, newEntity(entity.Data.Get("Pos"), c.Box.Min, entity.Data))
	}
	return v, slices.Min(all) != slices.Max(all), nil
}

// appendEntity appends a copy of an entity if it is wanted.
func (c Capture) appendEntity(entities []world.Entity, entity world.Entity) []world.Entity {
	if !c.Entities || !c.Box.Contains(entity.Pos) {
		return entities
	}
	entity.Data = entity.Data.Value().Compound() // Encoding copies it out of the chunk.
	return append(entities, entity)
}

// newEntity returns an entity with its position relative to corner. at is the list [x, y, z].
// It drops the UUID, so that each placed copy gets its own.
func newEntity(at nbt.Value, corner world.Pos, data nbt.Compound) Entity {
	entity := Entity{Pos: world.PosOf(at).Sub(corner), Data: data.Without("UUID", "UUIDMost", "UUIDLeast")}
	for axis, from := range []int{corner.X, corner.Y, corner.Z} {
		entity.Exact[axis] = at.Index(axis).Float() - float64(from)
	}
	return entity
}

// visit calls f for each of the box's fully generated chunks.
func (c Capture) visit(ctx context.Context, source world.ChunkSource, f func(*world.Chunk) error) error {
	for pos := range c.Box.Chunks() {
		chunk, damaged, err := source.Chunk(pos)
		switch err = cmp.Or(ctx.Err(), err); {
		case err != nil:
		case damaged != nil:
			err = unreadable(*damaged)
		case chunk != nil && chunk.Finished():
			err = f(chunk)
		case !c.SkipMissing:
			corner := pos.Box().Min
			err = proto.Errorf(proto.NotFound, "The chunk at x %d, z %d is not generated, or not saved yet. Choose a box in explored land.", corner.X, corner.Z)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyChunk copies the part of a chunk that lies in the box.
func (c Capture) copyChunk(v *Volume, chunk *world.Chunk) error {
	corner := chunk.Pos.Box().Min
	sections, err := chunk.Sections()
	if errors.Is(err, world.ErrNumericBlocks) {
		return proto.Errorf(proto.Failed, "Cannot copy blocks at x %d, z %d: %w. Visit it in a newer version first.", corner.X, corner.Z, err)
	} else if err != nil {
		return unreadable(world.Damaged{ChunkPos: &chunk.Pos, Problem: err.Error()})
	}
	idOf := func(state world.State) StateID {
		if c.SkipAir && state.IsAir() {
			return Unset
		}
		return v.ID(state.Upgraded(chunk.DataVersion, v.DataVersion))
	}
	for bottom := c.Box.Min.Y &^ 15; bottom <= c.Box.Max.Y; bottom += 16 {
		// A section is air unless the chunk stores it, since a chunk may leave an empty one out.
		section := &world.Section{Palette: []world.State{world.Air}}
		if i := slices.IndexFunc(sections, func(s world.Section) bool { return s.MinY == bottom }); i >= 0 {
			section = &sections[i]
		}
		var ids []StateID
		for _, state := range section.Palette {
			ids = append(ids, idOf(state))
		}
		for p := range Positions(c.Box.Intersection(chunk.Pos.Box().WithHeights(bottom, bottom+15))) {
			v.cells[v.cell(p)] = ids[section.Index(p)]
		}
	}
	for _, block := range chunk.BlockEntities() {
		if block.Pos.Chunk() == chunk.Pos {
			v.setData(block.Pos, block.Data)
		}
	}
	return nil
}

// setData gives the block at a position a block entity of the volume's version, if a block is there.
func (v *Volume) setData(p world.Pos, tags nbt.Compound) {
	if v.IDAt(p) != Unset {
		v.data[v.cell(p)] = blockEntity{tags.Without("x", "y", "z", "keepPacked").Value(), v.DataVersion}
	}
}

// unreadable returns the error for a damaged chunk or file in the box.
func unreadable(damaged world.Damaged) error {
	if damaged.ChunkPos == nil {
		return proto.Errorf(proto.Failed, "The file %s is damaged (%s). Choose a box elsewhere.", damaged.File, damaged.Problem)
	}
	corner := damaged.Box().Min
	return proto.Errorf(proto.Failed, "The chunk at x %d, z %d is damaged (%s). Choose a box that leaves it out.", corner.X, corner.Z, damaged.Problem)
}
