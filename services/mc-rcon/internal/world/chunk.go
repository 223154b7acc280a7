package world

import (
	"fmt"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// The statuses given to chunks from before 1.13, which record none.
const (
	StatusPopulated   = "populated"
	StatusUnpopulated = "unpopulated"
)

// A Chunk is a chunk of terrain, of any version. It and the NBT values that
// come from it are valid only until the function that received it returns.
type Chunk struct {
	Pos         ChunkPos
	DataVersion int // DataVersion is 0 before 1.9.
	tags        nbt.Compound
}

// A BlockEntity is a block that stores data, such as a chest.
type BlockEntity struct {
	// ID is the current, namespaced id, whatever the chunk's version.
	ID   string
	Pos  Pos
	Data nbt.Compound
}

// ParseChunk parses the uncompressed NBT of a chunk from a region, entities or poi folder, and
// checks that it is the chunk at pos. The chunk shares memory with data, and is valid as long as
// data is. An error that does not wrap ErrNewer means that the chunk is damaged.
func ParseChunk(data []byte, folder string, pos ChunkPos) (*Chunk, error) {
	root, err := nbt.Parse(data)
	if err != nil {
		return nil, err
	}
	chunk := &Chunk{Pos: pos, DataVersion: int(root.Get("DataVersion").Int()), tags: root}
	if wrapper := root.Get("Level", "Data"); wrapper.Kind() == nbt.KindCompound {
		chunk.tags = wrapper.Compound()
	}
	if err := chunk.checkSchema(folder); err != nil {
		corner := pos.Box().Min
		return nil, SchemaError(fmt.Sprintf("The chunk at x %d, z %d", corner.X, corner.Z), chunk.DataVersion, err)
	}
	if stored, known := chunk.storedPos(); known && stored != pos {
		return nil, fmt.Errorf("it holds the data of chunk %d, %d", stored.X, stored.Z)
	}
	return chunk, nil
}

// storedPos returns the position that the chunk records for itself, which each kind of folder
// stores differently.
func (c *Chunk) storedPos() (ChunkPos, bool) {
	if x, z := c.tags.Get("xPos"), c.tags.Get("zPos"); x.Exists() && z.Exists() {
		return ChunkPos{int(x.Int()), int(z.Int())}, true
	}
	if pair := c.tags.Get("Position"); pair.Len() == 2 {
		return ChunkPos{int(pair.Index(0).Int()), int(pair.Index(1).Int())}, true
	}
	if points := c.pointsOfInterest(); len(points) > 0 {
		return points[0].Pos.Chunk(), true
	}
	return ChunkPos{}, false
}

// Status returns the chunk's generation status, as the chunk's own version names it.
func (c *Chunk) Status() string {
	if status := c.tags.Get("status", "Status"); status.Exists() || c.DataVersion >= versionStatus {
		return status.Text()
	}
	if c.tags.Get("TerrainPopulated").Int() != 0 {
		return StatusPopulated
	}
	return StatusUnpopulated
}

// Finished reports whether the chunk is fully generated. Around explored land, the game also
// saves a wide rim of chunks that it has only begun.
func (c *Chunk) Finished() bool {
	switch strings.TrimPrefix(c.Status(), "minecraft:") {
	case "full", "fullchunk", "postprocessed", StatusPopulated:
		return true
	}
	// An upgrade past 1.17 or 26.3 lowers the status of a finished chunk until the game has added its
	// new depths or biomes. The retrogen tag holds the status that it will return to.
	retrogen := c.tags.Get("retrogen", "below_zero_retrogen").Compound()
	switch strings.TrimPrefix(retrogen.Get("target_status").Text(), "minecraft:") {
	case "full":
		return true
	case "heightmaps", "spawn": // The upgrade past 1.17 gives these to full chunks.
		return !c.tags.Get("retrogen").Exists() || retrogen.Get("has_below_zero_retrogen").Int() != 0
	}
	return false
}

// BlockEntities returns the chunk's block entities, without the placeholders
// that unfinished chunks hold.
func (c *Chunk) BlockEntities() []BlockEntity {
	var found []BlockEntity
	for item := range c.tags.Get("block_entities", "TileEntities").Items() {
		data := item.Compound()
		id := data.Get("id").Text()
		if id == "" || id == "DUMMY" {
			continue
		}
		pos := Pos{int(data.Get("x").Int()), int(data.Get("y").Int()), int(data.Get("z").Int())}
		found = append(found, BlockEntity{ID: BlockEntityID(id), Pos: pos, Data: data})
	}
	return found
}
