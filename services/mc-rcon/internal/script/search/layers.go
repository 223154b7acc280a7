package search

import (
	"cmp"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// These limit the size of a box that is drawn as text.
const (
	maxGridBlocks = 8192
	maxGridSide   = 64
)

// symbols are the characters that stand for blocks. JSON escapes none of them.
const symbols = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789#@%$*+=~^!:;/|-_()[]{}"

// A layer is one height of a box, seen from above. Its rows run from north to south, and their
// characters from west to east.
type layer struct {
	Y    int      `json:"y"`
	Rows []string `json:"rows"`
}

// A grid holds the name of each block of a small box. It is empty where nothing could be read.
type grid struct {
	box   world.Box
	names []string
}

// newGrid returns nil for a box that is too large to draw.
func newGrid(box world.Box) *grid {
	size := box.Size()
	if max(size.X, size.Y, size.Z) > maxGridSide || size.X*size.Y*size.Z > maxGridBlocks {
		return nil
	}
	return &grid{box, make([]string, size.X*size.Y*size.Z)}
}

// fill copies the part of the box that lies in one chunk.
func (g *grid) fill(part world.Box, sections world.Sections) {
	size := g.box.Size()
	for i := range g.names {
		if pos := g.box.Min.Add(world.Pos{X: i % size.X, Y: i / size.X / size.Z, Z: i / size.X % size.Z}); part.Contains(pos) {
			g.names[i] = sections.At(pos).Name
		}
	}
}

// draw returns the layers from the bottom up, and their legend. It returns nil if there are more
// names than symbols.
func (g *grid) draw(commonest []string) (legend map[string]string, layers []layer) {
	if len(commonest) > len(symbols) {
		return nil, nil
	}
	symbolOf := assignSymbols(commonest)
	legend = map[string]string{}
	size := g.box.Size()
	for names, y := g.names, g.box.Min.Y; y <= g.box.Max.Y; y++ {
		drawn := layer{Y: y}
		for range size.Z {
			var row strings.Builder
			for _, name := range names[:size.X] {
				row.WriteString(symbolOf[name])
				legend[symbolOf[name]] = cmp.Or(name, "unknown")
			}
			names, drawn.Rows = names[size.X:], append(drawn.Rows, row.String())
		}
		layers = append(layers, drawn)
	}
	return legend, layers
}

// assignSymbols gives each name a symbol. The first names get first pick of their own initials.
func assignSymbols(names []string) map[string]string {
	symbolOf, free := map[string]string{"": "?", world.Air.Name: "."}, symbols
	for _, name := range names {
		if symbolOf[name] != "" {
			continue
		}
		var initials string
		for word := range strings.FieldsFuncSeq(world.ShortName(name), func(r rune) bool { return r == '_' }) {
			// The last word's initial goes first, because that word says most, as in oak_door.
			initials = word[:1] + strings.ToUpper(word[:1]) + initials
		}
		wishes := initials + free
		symbol := string(wishes[strings.IndexAny(wishes, free)])
		symbolOf[name], free = symbol, strings.Replace(free, symbol, "", 1)
	}
	return symbolOf
}
