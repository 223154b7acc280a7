package topdown

import (
	"image"
	"strings"
)

// Measures of the key below the map.
const (
	keyRowHeight   = 20  // This is in pixels.
	keyColumnWidth = 250 // This is in pixels.
	keyLabelLength = 27  // This is in characters.
)

// A keyEntry explains one group of marks, or if group is nil, one biome.
type keyEntry struct {
	label  string
	colour RGB
	group  *group
}

func (m *Map) key() (entries []keyEntry) {
	for i := range m.groups {
		entries = append(entries, keyEntry{label: m.groups[i].name, group: &m.groups[i]})
	}
	biomes, _ := m.Biomes()
	for _, biome := range biomes {
		entries = append(entries, keyEntry{label: strings.TrimPrefix(biome.ID, "minecraft:"), colour: biome.colour})
	}
	return entries
}

// keyHeight returns the pixels that a key needs below a map of a width.
func keyHeight(entries, width int) int {
	columns := max(1, width/keyColumnWidth)
	return (entries + columns - 1) / columns * keyRowHeight
}

func (f frame) drawKey(entries []keyEntry) {
	columns := max(1, f.inner.Dx()/keyColumnWidth)
	for i, entry := range entries {
		at := image.Pt(f.inner.Min.X+7+i%columns*keyColumnWidth, f.inner.Max.Y+marginBottom+i/columns*keyRowHeight+4)
		if entry.group != nil {
			f.symbol(at, *entry.group)
		} else {
			swatch := image.Rect(-6, -6, 7, 7).Add(at)
			f.fill(swatch.Inset(-1), ink)
			f.fill(swatch, entry.colour)
		}
		f.write(at.X+14, at.Y+5, fitted(entry.label, keyLabelLength))
	}
}
