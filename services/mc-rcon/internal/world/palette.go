package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

const (
	maxPalette = 2 * blocksPerSection
	// maxSharedNames caps what a SectionDecoder remembers.
	maxSharedNames = 4096
)

// A SectionDecoder decodes the sections of one chunk after another. Indexing a world decodes
// every palette in it, so the decoder reads each in one pass and reuses its memory. The zero
// value is ready, for one goroutine at a time.
type SectionDecoder struct {
	sections Sections
	states   []State           // states holds the palettes of blocks, end to end.
	biomes   []string          // biomes holds the palettes of biomes, end to end.
	names    map[string]string // names holds one copy of each name.
}

// Decode is Chunk.AllSections. The result is valid until the decoder's next use, but the names
// in it stay valid.
func (d *SectionDecoder) Decode(c *Chunk) (Sections, error) {
	sections, err := d.stored(c)
	if err != nil || c.DataVersion >= versionTallWorld {
		return sections, err
	}
	const oldHeight = 256
	for y := 0; y < oldHeight; y += 16 {
		if at, stored := slices.BinarySearchFunc(sections, y, func(s Section, y int) int { return s.MinY - y }); !stored {
			sections = slices.Insert(sections, at, Section{MinY: y, Palette: []State{Air}})
		}
	}
	return sections, nil
}

// stored decodes the sections that a chunk stores.
func (d *SectionDecoder) stored(c *Chunk) (Sections, error) {
	d.sections, d.states, d.biomes = d.sections[:0], d.states[:0], d.biomes[:0]
	cursor := c.tags.Get("sections", "Sections").Cursor()
	for range cursor.Items() {
		section, err := d.section(cursor, c.DataVersion < versionUnsplitLongs)
		switch {
		case errors.Is(err, ErrNumericBlocks):
			return nil, err
		case err != nil:
			return nil, fmt.Errorf("its section at height %d %w", section.MinY, err)
		case len(section.Palette) > 0: // A section without a palette holds only light.
			d.sections = append(d.sections, section)
		}
	}
	slices.SortFunc(d.sections, func(a, b Section) int { return cmp.Compare(a.MinY, b.MinY) })
	return d.sections, nil
}

func (d *SectionDecoder) section(cursor *nbt.Cursor, split bool) (section Section, err error) {
	var blocks, biomes nbt.Value
	var paletteErr error
	hasBiomes := false
	for name := range cursor.Fields() {
		switch string(name) {
		case "Y":
			section.MinY = int(cursor.Value().Int()) * 16
		case "Blocks":
			return section, ErrNumericBlocks
		case "Palette": // This and BlockStates are the form up to 1.17.
			section.Palette, paletteErr = d.blockPalette(cursor)
		case "BlockStates":
			blocks = cursor.Value()
		case "block_states":
			for name := range cursor.Fields() {
				if string(name) == "palette" {
					section.Palette, paletteErr = d.blockPalette(cursor)
				} else if string(name) == "data" {
					blocks = cursor.Value()
				}
			}
		case "biomes":
			section.names, biomes = d.biomeContainer(cursor)
			hasBiomes = true
		case "noise_biomes": // A chunk that was upgraded to 26.4 has only these until the game has worked out a biome for each block.
			if !hasBiomes {
				section.names, biomes = d.biomeContainer(cursor)
			}
		}
	}
	if paletteErr != nil {
		return section, paletteErr
	}
	section.blocks = newPacked(blocks, len(section.Palette), minBlockBits, split)
	if !section.blocks.holds(blocksPerSection) {
		return section, errors.New("has too little block data for its palette")
	}
	section.biomes = newPacked(biomes, len(section.names), 1, false)
	section.blockBiomes = section.biomes.holds(blocksPerSection)
	return section, nil
}

// blockPalette reads a list of block states. It leaves the cursor after the list even if it fails.
func (d *SectionDecoder) blockPalette(cursor *nbt.Cursor) (palette []State, err error) {
	first := len(d.states)
	for length := range cursor.Items() {
		if length > maxPalette {
			err = errImpossiblePalette
			continue
		}
		name, properties := stateTags(cursor.Item())
		state := State{namespacedState(d.text(name)), properties}
		if d.states = append(d.states, state); state.Name == "" {
			err = errNamelessBlock
		}
	}
	return slices.Clip(d.states[first:]), err
}

var (
	errImpossiblePalette = errors.New("has an impossibly long palette")
	errNamelessBlock     = errors.New("has a block without a name")
)

// biomeContainer reads a palette of biomes and the indexes into it.
func (d *SectionDecoder) biomeContainer(cursor *nbt.Cursor) (palette []string, indexes nbt.Value) {
	first := len(d.biomes)
	for name := range cursor.Fields() {
		switch string(name) {
		case "data":
			indexes = cursor.Value()
		case "palette":
			for length := range cursor.Items() {
				if length <= maxPalette {
					d.biomes = append(d.biomes, d.text(cursor.Item()))
				}
			}
		}
	}
	return slices.Clip(d.biomes[first:]), indexes
}

// text returns a tag's text, without allocating if it has seen the text before.
func (d *SectionDecoder) text(tag nbt.Value) string {
	if text, known := d.names[string(tag.TextBytes())]; known {
		return text
	}
	if d.names == nil || len(d.names) == maxSharedNames {
		d.names = map[string]string{}
	}
	text := tag.Text()
	d.names[text] = text
	return text
}
