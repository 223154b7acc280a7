package worldtest

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// Tags are the fields of a compound: strings, ints, nested Tags, []Tags or ready values.
type Tags map[string]any

// Compound converts the tags, in the order of their names.
func (t Tags) Compound() nbt.Compound {
	var compound nbt.Compound
	for _, name := range slices.Sorted(maps.Keys(t)) {
		compound = compound.With(name, valueOf(t[name]))
	}
	return compound
}

func valueOf(v any) nbt.Value {
	switch v := v.(type) {
	case nbt.Value:
		return v
	case string:
		return nbt.String(v)
	case int:
		return nbt.Int(v)
	case Tags:
		return v.Compound().Value()
	case []Tags:
		var list nbt.ListBuilder
		for _, item := range v {
			list.Add(valueOf(item))
		}
		return list.Value()
	default:
		panic(fmt.Sprintf("worldtest: no tag for a %T", v))
	}
}

// A Chunk is terrain, in the form of 1.21.11 unless SavedBy says otherwise.
type Chunk struct {
	Pos           world.ChunkPos
	Status        string
	version       Version
	blocks        map[world.Pos]string
	blockEntities []Tags
	biome         string
	structures    Tags
}

// Full returns a finished chunk of air.
func Full(x, z int) *Chunk {
	return &Chunk{Pos: world.ChunkPos{X: x, Z: z}, Status: "minecraft:full", blocks: map[world.Pos]string{}}
}

// SavedBy gives the chunk the form of a version.
func (c *Chunk) SavedBy(version Version) *Chunk {
	c.version = version
	return c
}

// Unfinished returns a chunk that the game has only begun.
func Unfinished(x, z int) *Chunk {
	chunk := Full(x, z)
	chunk.Status = "minecraft:carvers"
	return chunk
}

// Block sets a block, at an absolute position. Properties follow the name as in
// commands, like minecraft:oak_slab[type=top]. Without any it is the default state.
func (c *Chunk) Block(x, y, z int, name string) *Chunk {
	c.blocks[world.Pos{X: x, Y: y, Z: z}] = name
	return c
}

// BlockEntity adds a block entity, at an absolute position. Data may be nil.
func (c *Chunk) BlockEntity(x, y, z int, id string, data Tags) *Chunk {
	tags := Tags{"id": id, "x": x, "y": y, "z": z}
	maps.Copy(tags, data)
	c.blockEntities = append(c.blockEntities, tags)
	return c
}

// Biome gives one biome to every section that has blocks.
func (c *Chunk) Biome(id string) *Chunk {
	c.biome = id
	return c
}

// Structure adds the start of a structure, with the boxes of its pieces.
func (c *Chunk) Structure(id string, pieces ...world.Box) *Chunk {
	var children []Tags
	for _, box := range pieces {
		children = append(children, Tags{"BB": nbt.IntArray(box.Min.X, box.Min.Y, box.Min.Z, box.Max.X, box.Max.Y, box.Max.Z)})
	}
	if c.structures == nil {
		c.structures = Tags{}
	}
	c.structures[id] = Tags{"id": id, "Children": children}
	return c
}

// NBT returns the chunk as the game stores it.
func (c *Chunk) NBT() nbt.Compound {
	heights := map[int]bool{}
	for pos := range c.blocks {
		heights[pos.Y>>4] = true
	}
	version := cmp.Or(c.version, V1_21_11)
	var sections []Tags
	for _, y := range slices.Sorted(maps.Keys(heights)) {
		section := Tags{"Y": nbt.Byte(int8(y)), "block_states": c.blockStates(y, version)}
		if c.biome != "" {
			section["biomes"] = Tags{"palette": nbt.List(nbt.String(c.biome))}
		}
		sections = append(sections, section)
	}
	statusKey := "Status"
	if version.atLeast(V26_4) {
		statusKey = "status"
	}
	root := Tags{
		"DataVersion": version.Data, "xPos": c.Pos.X, "zPos": c.Pos.Z, statusKey: c.Status,
		"block_entities": c.blockEntities, "sections": sections,
	}
	if c.structures != nil {
		root["structures"] = Tags{"starts": c.structures}
	}
	return root.Compound()
}

func (c *Chunk) blockStates(sectionY int, version Version) Tags {
	names := append([]string{world.Air.Name}, slices.Compact(slices.Sorted(maps.Values(c.blocks)))...)
	width := max(4, bits.Len(uint(len(names)-1)))
	perLong := 64 / width
	longs := make([]uint64, (4096+perLong-1)/perLong)
	for pos, name := range c.blocks {
		if pos.Y>>4 == sectionY {
			i := pos.Y&15<<8 | pos.Z&15<<4 | pos.X&15
			longs[i/perLong] |= uint64(slices.Index(names, name)) << (i % perLong * width)
		}
	}
	return Tags{"palette": version.palette(names), "data": nbt.LongArray(longs)}
}
