// Package topdown draws a map of a world as seen from above, for the script render_map. Sample
// reads the top block of each column, and Map.Draw turns those and any marks into a picture.
package topdown

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// maxCells is the most columns sampled along a side. A wider map skips some.
const maxCells = 1025

// A View says what to draw.
type View struct {
	X, Z, Radius int
	// MaxY, if set, leaves out higher blocks.
	MaxY *int
	// UnderRoof starts each column at its first gap, to see below the Nether's ceiling.
	UnderRoof bool
	// Biomes colours each column by the biome of its top block.
	Biomes bool
}

// Map holds the top of each sampled column of a view.
type Map struct {
	Box  world.Box // Box is what the map covers, at height 0.
	Step int       // Step is how many blocks lie from one sample to the next.
	// Center is what is on top in the middle, or nil if nothing is.
	Center *Top
	// Chunks counts the chunks that were drawn. Outdated counts those from before 1.13, which
	// cannot be.
	Chunks, Outdated int
	Damage           world.Damage

	view   View
	side   int
	cells  []cell
	styles map[string]style
	biomes []Biome
	groups []group
}

// Top is the highest visible block of a column.
type Top struct {
	Y     int    `json:"y"`
	Block string `json:"block"`
	Biome string `json:"biome,omitempty"`
}

// cell is one sampled column.
type cell struct {
	kind   cellKind
	isOre  bool
	colour RGB
	y      int16
	depth  uint8  // depth is that of the water above y.
	biome  uint16 // biome is from biomeNumber, and is set only on a map of biomes.
}

type cellKind uint8

const (
	unknown cellKind = iota // The column is not generated, or not readable.
	void
	ground
	rock // It is solid all the way down from where the search began.
)

// Sample reads the columns of a view from the world's files.
func Sample(ctx context.Context, dimension *world.Dimension, view View, progress world.Progress) (*Map, error) {
	step := (2*view.Radius + maxCells) / maxCells
	reach := view.Radius / step * step // A multiple of step makes sure that the centre is sampled.
	m := &Map{
		Box:    world.Between(world.Pos{X: view.X - reach, Z: view.Z - reach}, world.Pos{X: view.X + reach, Z: view.Z + reach}),
		Step:   step,
		view:   view,
		side:   2*reach/step + 1,
		styles: map[string]style{},
	}
	m.cells = make([]cell, m.side*m.side)
	var err error
	m.Damage, err = dimension.Chunks(ctx, world.Scan{Area: world.Under(m.Box), Progress: progress}, m.visit)
	m.colourBiomes()
	return m, err
}

// A layer is a section with the style of each entry in its palette.
type layer struct {
	*world.Section
	styles []style
}

func (m *Map) visit(chunk *world.Chunk) error {
	if !chunk.Finished() {
		return nil
	}
	sections, err := chunk.Sections()
	if errors.Is(err, world.ErrNumericBlocks) {
		m.Outdated++
		return nil
	} else if err != nil {
		return err
	}
	m.Chunks++
	layers, biomes := m.layers(sections), chunk.Biomes(sections)
	part := m.Box.Intersection(chunk.Pos.Box())
	for row := m.cellsTo(part.Min.Z - m.Box.Min.Z); m.Box.Min.Z+row*m.Step <= part.Max.Z; row++ {
		for col := m.cellsTo(part.Min.X - m.Box.Min.X); m.Box.Min.X+col*m.Step <= part.Max.X; col++ {
			x, z := m.Box.Min.X+col*m.Step, m.Box.Min.Z+row*m.Step
			found, top := m.column(layers, biomes, x, z)
			if m.view.Biomes {
				if top.Block == "" { // The column has no surface, but it still has a biome.
					top.Biome = biomes.At(world.Pos{X: x, Y: int(found.y), Z: z})
				}
				found.isOre, found.biome = false, m.biomeNumber(top.Biome)
			}
			m.cells[row*m.side+col] = found
			if x == m.view.X && z == m.view.Z && top.Block != "" {
				m.Center = new(top)
			}
		}
	}
	return nil
}

// cellsTo returns the first cell at or after an offset in blocks.
func (m *Map) cellsTo(offset int) int { return (offset + m.Step - 1) / m.Step }

// layers returns the sections that have something to see, from the top down.
func (m *Map) layers(sections world.Sections) []layer {
	var layers []layer
	for i := range slices.Backward(sections) {
		l := layer{Section: &sections[i]}
		for _, state := range l.Palette {
			if _, known := m.styles[state.Name]; !known {
				m.styles[state.Name] = styleOf(state.Name)
			}
			l.styles = append(l.styles, m.styles[state.Name])
		}
		if slices.ContainsFunc(l.styles, func(st style) bool { return st.surface != invisible }) {
			layers = append(layers, l)
		}
	}
	return layers
}

// column looks down through air and water to the first solid block.
func (m *Map) column(layers []layer, biomes world.Biomes, x, z int) (cell, Top) {
	ceiling := math.MaxInt32
	if m.view.MaxY != nil {
		ceiling = *m.view.MaxY
	}
	found, top := cell{kind: void}, Top{}
	inRoof := m.view.UnderRoof
	for _, l := range layers {
		inRoof = inRoof && (found.kind == void || l.MinY+16 == int(found.y)) // A missing section is a gap.
		for y := min(l.MinY+15, ceiling); y >= l.MinY; y-- {
			at := world.Pos{X: x, Y: y, Z: z}
			index := l.Index(at)
			look := l.styles[index]
			if inRoof = inRoof && look.surface != invisible; inRoof {
				found = cell{kind: rock, y: int16(y)}
				continue
			}
			if look.surface == invisible {
				continue
			}
			if top.Block == "" {
				top = Top{Y: y, Block: l.Palette[index].Name, Biome: biomes.At(at)}
			}
			found = cell{kind: ground, isOre: look.surface == ore, colour: look.in(top.Biome), y: int16(y), depth: uint8(min(top.Y-y, math.MaxUint8))}
			if look.surface != water {
				return found, top
			}
		}
	}
	return found, top
}
