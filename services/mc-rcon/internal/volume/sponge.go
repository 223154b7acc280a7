package volume

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// spongeOneVersion is the data version of 1.13.2, which a Sponge schematic of version 1 implies.
const spongeOneVersion = 1631

var errShortBlockData = errors.New("it has too little block data for its size")

// readSponge reads a Sponge schematic of version 1, 2 or 3. It ignores biomes and the paste offset.
func readSponge(root nbt.Compound) (*Volume, error) {
	version := root.Get("Version").Int()
	if version < 1 || version > 3 {
		return nil, fmt.Errorf("it is a Sponge schematic of version %d, and Waygate reads versions 1 to 3", version)
	}
	side := func(name string) int { return int(uint16(root.Get(name).Int())) }
	v, err := newForFile(world.Pos{X: side("Width"), Y: side("Height"), Z: side("Length")}, cmp.Or(int(root.Get("DataVersion").Int()), spongeOneVersion))
	if err != nil {
		return nil, err
	}
	blocks := root
	if version == 3 {
		blocks = root.Get("Blocks").Compound()
	}
	if blocks != nil { // Version 3 may hold only biomes or entities.
		if err := v.readSpongeBlocks(blocks.Get("Palette").Compound(), blocks.Get("Data", "BlockData").Bytes()); err != nil {
			return nil, err
		}
	}

	// tagsOf returns the tags of a block entity or entity. They are beside Id and Pos up to version 2,
	// and under Data from version 3.
	tagsOf := func(item nbt.Compound) nbt.Compound {
		tags := item.Without("Id", "Pos", "ContentVersion")
		if version == 3 {
			tags = item.Get("Data").Compound()
		}
		return tags.With("id", item.Get("Id", "id"))
	}
	for item := range blocks.Get("BlockEntities", "TileEntities").Items() {
		v.setSchematicData(world.PosOf(item.Get("Pos")), tagsOf(item.Compound()))
	}
	for item := range root.Get("Entities").Items() {
		// In version 2 WorldEdit writes an entity's position in the world that it came from, where
		// the corner was at Offset. Other programs count from the corner, as the format says.
		at, corner := item.Get("Pos"), world.PosOf(root.Get("Offset"))
		if version == 3 || !v.Box.Contains(world.PosOf(at).Sub(corner)) {
			corner = world.Pos{}
		}
		if err := v.addEntity(newEntity(at, corner, tagsOf(item.Compound()))); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// readSpongeBlocks fills the volume from a varint for each position.
func (v *Volume) readSpongeBlocks(palette nbt.Compound, data []byte) error {
	ids := map[uint64]StateID{}
	for _, field := range palette {
		ids[uint64(field.Value.Int())] = v.ID(block.Parse(field.Name))
	}
	for cell := range v.cells {
		index, length := binary.Uvarint(data)
		if length <= 0 {
			return errShortBlockData
		}
		if v.cells[cell], data = ids[index], data[length:]; v.cells[cell] == Unset {
			return notInPalette(int(index))
		}
	}
	return nil
}

// Sponge returns the volume as a Sponge schematic of version 2, which more programs read than
// version 3. The format has a block at every position, so an unset one becomes a structure void.
func (v *Volume) Sponge() ([]byte, error) {
	names := PerState(v, block.Format)
	if !world.SameStateKeys(v.DataVersion, spongeOneVersion) {
		names = PerState(v, block.Canonical) // Other programs expect the default properties that 26.3 leaves out.
	}
	names[Unset] = structureVoid
	var palette nbt.Compound
	indexes := map[string]int{}
	var data []byte
	for _, id := range v.cells {
		index, known := indexes[names[id]]
		if !known {
			index = len(palette)
			indexes[names[id]], palette = index, append(palette, nbt.Field{Name: names[id], Value: nbt.Int(index)})
		}
		data = binary.AppendUvarint(data, uint64(index))
	}

	item := func(tags nbt.Compound, pos nbt.Value) nbt.Value {
		return world.WithStateKeys(tags.Without("id").With("Id", tags.Get("id")).With("Pos", pos).Value(), v.DataVersion)
	}
	var blockEntities, entities nbt.ListBuilder
	for found := range v.BlocksWithData() {
		p := found.Pos.Sub(v.Box.Min)
		blockEntities.Add(item(found.Data.Compound(), nbt.IntArray(p.X, p.Y, p.Z)))
	}
	for _, entity := range v.Entities {
		entities.Add(item(entity.Data, entity.exactTag()))
	}
	size := v.Size()
	return nbt.Compound{
		{Name: "Version", Value: nbt.Int(2)},
		{Name: "DataVersion", Value: nbt.Int(v.DataVersion)},
		{Name: "Metadata", Value: nbt.Compound{{Name: "WEOffsetX", Value: nbt.Int(0)}, {Name: "WEOffsetY", Value: nbt.Int(0)}, {Name: "WEOffsetZ", Value: nbt.Int(0)}}.Value()},
		{Name: "Width", Value: nbt.Short(size.X)},
		{Name: "Height", Value: nbt.Short(size.Y)},
		{Name: "Length", Value: nbt.Short(size.Z)},
		{Name: "Offset", Value: nbt.IntArray(0, 0, 0)},
		{Name: "PaletteMax", Value: nbt.Int(len(palette))},
		{Name: "Palette", Value: palette.Value()},
		{Name: "BlockData", Value: nbt.ByteArray(data)},
		{Name: "BlockEntities", Value: blockEntities.Value()},
		{Name: "Entities", Value: entities.Value()},
	}.GzipNamed("Schematic")
}
