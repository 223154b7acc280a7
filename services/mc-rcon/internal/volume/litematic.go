package volume

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// These are the first and last version of the Litematica format that Waygate reads. Earlier ones have
// no named blocks.
const firstLitematic, lastLitematic = 5, 7

// readLitematic reads a Litematica schematic. The volume is the box around all its regions, and
// is unset between them.
func readLitematic(root nbt.Compound) (*Volume, error) {
	if version := root.Get("Version").Int(); version < firstLitematic || version > lastLitematic {
		return nil, fmt.Errorf("it is a Litematica schematic of version %d, and Waygate reads versions %d to %d", version, firstLitematic, lastLitematic)
	}
	regions := root.Get("Regions").Compound()
	if len(regions) == 0 {
		return nil, errors.New("it is empty")
	}
	var all world.Bounds
	for _, region := range regions {
		all.Add(regionBox(region.Value))
	}
	v, err := newForFile(all.Size(), int(root.Get("MinecraftDataVersion").Int()))
	if err != nil {
		return nil, err
	}
	for _, region := range regions {
		if err := v.readRegion(region.Value, all.Min); err != nil {
			return nil, fmt.Errorf("in its region %.80q, %w", region.Name, err)
		}
	}
	return v, nil
}

func xyz(tag nbt.Value) world.Pos {
	tags := tag.Compound()
	return world.Pos{X: int(int32(tags.Get("x").Int())), Y: int(int32(tags.Get("y").Int())), Z: int(int32(tags.Get("z").Int()))}
}

// regionBox returns a region's box. A negative size extends backwards from the position.
func regionBox(region nbt.Value) world.Box {
	first, size := xyz(region.Get("Position")), xyz(region.Get("Size"))
	reach := func(side int) int { return side - max(-1, min(side, 1)) }
	return world.Between(first, first.Add(world.Pos{X: reach(size.X), Y: reach(size.Y), Z: reach(size.Z)}))
}

// readRegion adds a region. corner is where the volume starts, in the schematic's coordinates.
func (v *Volume) readRegion(region nbt.Value, corner world.Pos) error {
	states, err := readPalette(region.Get("BlockStatePalette"), v.DataVersion)
	if err != nil {
		return err
	}
	var ids []StateID
	for _, state := range states {
		ids = append(ids, v.ID(state))
	}
	if len(v.palette) > maxStates {
		return errTooManyStates
	}
	box := Placement{Origin: world.Pos{}.Sub(corner)}.Box(regionBox(region))
	size, longs := box.Size(), region.Get("BlockStates")
	width := max(2, bits.Len(uint(max(len(ids), 1)-1)))
	if longs.Kind() != nbt.KindLongArray || longs.Len()*64 < size.X*size.Y*size.Z*width {
		return errShortBlockData
	}
	bit := 0
	for p := range Positions(box) {
		// An index may span two longs.
		word := uint64(longs.Index(bit/64).Int())>>(bit%64) | uint64(longs.Index(bit/64+1).Int())<<(64-bit%64)
		index := int(word & (1<<width - 1))
		if index >= len(ids) {
			return notInPalette(index)
		}
		v.SetID(p, ids[index])
		bit += width
	}
	for item := range region.Get("TileEntities").Items() {
		v.setSchematicData(box.Min.Add(xyz(item)), item.Compound())
	}
	entityCorner := corner.Sub(xyz(region.Get("Position")))
	for item := range region.Get("Entities").Items() {
		if err := v.addEntity(newEntity(item.Get("Pos"), entityCorner, item.Compound())); err != nil {
			return err
		}
	}
	return nil
}
