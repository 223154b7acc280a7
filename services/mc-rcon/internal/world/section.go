package world

import (
	"errors"
	"iter"
	"slices"
)

// ErrNumericBlocks reports a chunk that stores blocks by number instead of by name.
var ErrNumericBlocks = errors.New("the chunk was last saved before Minecraft 1.13")

const (
	blocksPerSection = 16 * 16 * 16
	minBlockBits     = 4
)

// A Section is a cube of 16 blocks a side. Its methods take absolute positions within it.
type Section struct {
	MinY    int
	Palette []State
	blocks  packed
	biomes  packed
	names   []string // names is the palette of biomes.
	// blockBiomes is set when each block has a biome, as from 26.4, rather than each cube of 4 a side.
	blockBiomes bool
}

// Index returns where in the palette a block's state is.
func (s *Section) Index(p Pos) int { return s.blocks.at(blockIndex(p)) }

func blockIndex(p Pos) int { return p.Y&15<<8 | p.Z&15<<4 | p.X&15 }

// Counts returns how many blocks have each state of the palette. It reuses the memory of buffer,
// which may be nil.
func (s *Section) Counts(buffer []int) []int {
	buffer = append(buffer[:0], make([]int, len(s.Palette))...)
	s.blocks.count(buffer)
	return buffer
}

// Blocks yields the position of each block, with its index in the palette. chunk is the chunk
// that holds the section.
func (s *Section) Blocks(chunk ChunkPos) iter.Seq2[Pos, int] {
	return func(yield func(Pos, int) bool) {
		var indexes [blocksPerSection]uint16
		s.blocks.unpack(&indexes)
		for i, index := range &indexes {
			if !yield(Pos{chunk.X<<4 | i&15, s.MinY + i>>8, chunk.Z<<4 | i>>4&15}, int(index)) {
				return
			}
		}
	}
}

// Biome returns the biome at a block. It is empty before 1.18.
func (s *Section) Biome(p Pos) string {
	if len(s.names) == 0 {
		return ""
	}
	if s.blockBiomes {
		return s.names[s.biomes.at(blockIndex(p))]
	}
	return s.names[s.biomes.at(p.Y&15>>2<<4|p.Z&15>>2<<2|p.X&15>>2)]
}

// Sections are the blocks of a chunk, from the bottom up. Empty ones may be left out.
type Sections []Section

// At returns the block at an absolute position within the chunk.
func (s Sections) At(p Pos) State {
	for i := range s {
		if section := &s[i]; section.MinY == p.Y&^15 {
			return section.Palette[section.Index(p)]
		}
	}
	return Air
}

// Sections decodes the chunk's blocks. It returns ErrNumericBlocks before 1.13.
func (c *Chunk) Sections() (Sections, error) { return new(SectionDecoder).stored(c) }

// AllSections is Sections with the empty ones too, which chunks leave out up to 1.17.
func (c *Chunk) AllSections() (Sections, error) { return new(SectionDecoder).Decode(c) }

// StoredAlike reports whether two sections store their blocks in the same way. That is much
// quicker than comparing the blocks, which may be the same even if it reports false.
func (s *Section) StoredAlike(other *Section) bool {
	sameState := func(a, b State) bool { return a.Name == b.Name && a.Properties.Equal(b.Properties) }
	return s.blocks.split == other.blocks.split && s.blocks.longs.Equal(other.blocks.longs) && slices.EqualFunc(s.Palette, other.Palette, sameState)
}
