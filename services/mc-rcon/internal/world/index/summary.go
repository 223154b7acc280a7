package index

import (
	"errors"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// These cap what a summary keeps of a chunk's block entities and entities, and so the memory of
// a region's. A chunk with more costs little more to read from its file.
const (
	maxObjects  = 512
	maxTagBytes = 32 << 10
)

// unusedEntityTags are large or change at every save, and no query needs them.
var unusedEntityTags = []string{"Attributes", "attributes", "Brain", "Gossips", "Motion", "Rotation", "Passengers", "Riding", "Paper.Origin", "Paper.OriginWorld"}

// An Object is a block entity or an entity. It is valid only until the function that received
// it returns.
type Object struct {
	// ID is the current id of a block entity, and the stored id of an entity.
	ID       string
	Pos      world.Pos
	IsEntity bool
	// Block is the block that a block entity belongs to. It is empty before 1.13.
	Block string
	// HasContents is set if it holds items or a loot table, or is a sign with text.
	HasContents bool

	// Slot and NBT are exported only so that they are stored.
	Slot world.Slot
	NBT  []byte
	tags nbt.Compound // tags is used in place of NBT while the chunk is in memory.
}

// Data returns the tags of an entity, or of a block entity that has contents. An entity's
// passengers are objects of their own, and its attributes, memories and motion are left out.
func (o Object) Data() nbt.Compound {
	if o.tags != nil {
		return o.tags
	}
	tags, _ := nbt.Parse(o.NBT) // An object without NBT has no tags.
	return tags
}

// A chunkSummary is all that the index knows of one chunk.
type chunkSummary struct {
	Slot world.Slot
	// Checksum is that of the chunk's compressed bytes.
	Checksum uint64
	// Finished is also set for a chunk of the entities folder.
	Finished bool
	// Outdated is set for a chunk from before 1.13, whose blocks have no names.
	Outdated   bool
	Biomes     []string
	Structures []world.Structure
	Objects    []Object
	// LacksTags is set if the objects' tags were too large to keep. LacksObjects is set as well
	// if there were too many objects.
	LacksTags, LacksObjects bool
	// Kinds is the length of blocks, which a chunkTable stores apart.
	Kinds  int
	blocks []blockCount
}

// A blockCount is the blocks of one name. MinY and MaxY enclose the sections that have any.
type blockCount struct {
	Name              string
	Count, MinY, MaxY int
}

func (b *blockCount) add(other blockCount) {
	if b.Count == 0 {
		*b = other
		return
	}
	b.Count, b.MinY, b.MaxY = b.Count+other.Count, min(b.MinY, other.MinY), max(b.MaxY, other.MaxY)
}

// A summarizer holds the memory that summarizing needs, so that a query allocates it once. The
// zero value is ready, for one goroutine at a time.
type summarizer struct {
	sections world.SectionDecoder
	counts   []int
	blocks   []blockCount
	places   map[string]int // places maps each name to its index in blocks.
}

// summarize summarizes a chunk of a folder. The objects share memory with the chunk until keep
// is called. If the blocks cannot be decoded, it returns the error and a summary of the rest.
func (z *summarizer) summarize(chunk *world.Chunk, folder string) (*chunkSummary, error) {
	s := &chunkSummary{Slot: chunk.Pos.Slot(), Finished: folder == world.EntitiesFolder || chunk.Finished()}
	blockEntities := chunk.BlockEntities()
	var sections world.Sections
	var err error
	if folder == world.TerrainFolder && (s.Finished || len(blockEntities) > 0) {
		if sections, err = z.sections.Decode(chunk); errors.Is(err, world.ErrNumericBlocks) {
			s.Outdated, err = true, nil
		}
	}
	for _, block := range blockEntities {
		object := Object{ID: block.ID, Pos: block.Pos, HasContents: hasContents(block.Data), Slot: s.Slot, tags: block.Data}
		if standing := sections.At(block.Pos); !standing.IsAir() {
			object.Block = standing.Name
		}
		s.Objects = append(s.Objects, object)
	}
	if !s.Finished {
		return s, err
	}
	for _, root := range chunk.Entities() {
		for _, entity := range root.WithPassengers() {
			object := ObjectOf(entity)
			object.Slot = s.Slot
			s.Objects = append(s.Objects, object)
		}
	}
	s.Biomes, s.Structures, s.blocks = chunk.Biomes(sections).Names(), chunk.Structures(), z.countBlocks(sections)
	return s, err
}

// ObjectOf returns an entity as an Object, without its passengers.
func ObjectOf(entity world.Entity) Object {
	return Object{ID: entity.ID, Pos: entity.Pos, IsEntity: true, HasContents: hasContents(entity.Data), tags: entity.Data}
}

func hasContents(tags nbt.Compound) bool {
	if tags.Get("Items").Len() > 0 || item.IsStocked(tags) {
		return true
	}
	front, back := item.SignLines(tags)
	return len(front)+len(back) > 0
}

func (z *summarizer) countBlocks(sections world.Sections) []blockCount {
	if z.places == nil {
		z.places = map[string]int{}
	}
	clear(z.places)
	z.blocks = z.blocks[:0]
	for i := range sections {
		section := &sections[i]
		z.counts = section.Counts(z.counts)
		for entry, count := range z.counts {
			if count == 0 {
				continue
			}
			name := section.Palette[entry].Name
			at, known := z.places[name]
			if !known {
				at = len(z.blocks)
				z.places[name], z.blocks = at, append(z.blocks, blockCount{})
			}
			z.blocks[at].add(blockCount{name, count, section.MinY, section.MinY + 15})
		}
	}
	// The counts are sorted by name, so that neighbouring chunks look alike and compress well.
	slices.SortFunc(z.blocks, func(a, b blockCount) int { return strings.Compare(a.Name, b.Name) })
	return slices.Clone(z.blocks)
}

// keep copies the objects' tags out of the chunk, or drops what is too large.
func (s *chunkSummary) keep() {
	if len(s.Objects) > maxObjects {
		s.Objects, s.LacksTags, s.LacksObjects = nil, true, true
	}
	size := 0
	for i := range s.Objects {
		object := &s.Objects[i]
		switch {
		case size > maxTagBytes:
		case object.IsEntity && object.tags.Get("UUID", "UUIDLeast").Exists():
			object.NBT = object.tags.Without(unusedEntityTags...).Without("Pos").Encode()
		// An entity without a UUID keeps Pos, because only that tells it from others in its block.
		case object.IsEntity:
			object.NBT = object.tags.Without(unusedEntityTags...).Encode()
		case object.HasContents:
			object.NBT = object.tags.Without("id", "x", "y", "z").Encode()
		}
		object.tags = nil
		size += len(object.NBT)
	}
	if size > maxTagBytes {
		s.LacksTags = true
		for i := range s.Objects {
			s.Objects[i].NBT = nil
		}
	}
}

// A chunkTable is the stored form of a region's chunk summaries. Their block counts are laid end
// to end, in columns, which takes a fraction of the room.
type chunkTable struct {
	Chunks []*chunkSummary
	Names  []string
	// Name holds indexes into Names. Bottom and Top are heights, counted in sections.
	Name, Count, Bottom, Top []int32
}

func tableOf(chunks []*chunkSummary) chunkTable {
	rows := 0
	for _, chunk := range chunks {
		rows += len(chunk.blocks)
	}
	column := func() []int32 { return make([]int32, 0, rows) }
	t := chunkTable{Chunks: chunks, Name: column(), Count: column(), Bottom: column(), Top: column()}
	places := map[string]int32{}
	for _, chunk := range chunks {
		chunk.Kinds = len(chunk.blocks)
		for _, block := range chunk.blocks {
			at, known := places[block.Name]
			if !known {
				at = int32(len(t.Names))
				places[block.Name], t.Names = at, append(t.Names, block.Name)
			}
			t.Name, t.Count = append(t.Name, at), append(t.Count, int32(block.Count))
			t.Bottom, t.Top = append(t.Bottom, int32(block.MinY>>4)), append(t.Top, int32(block.MaxY>>4))
		}
	}
	return t
}

// summaries is the reverse of tableOf.
func (t chunkTable) summaries() []*chunkSummary {
	blocks := make([]blockCount, len(t.Name))
	for i := range blocks {
		blocks[i] = blockCount{t.Names[t.Name[i]], int(t.Count[i]), int(t.Bottom[i]) << 4, int(t.Top[i])<<4 + 15}
	}
	for _, chunk := range t.Chunks {
		chunk.blocks, blocks = blocks[:chunk.Kinds], blocks[chunk.Kinds:]
	}
	return t.Chunks
}
