package volume

import (
	"cmp"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A Piece is some of a volume's blocks, which the server places in one tick.
type Piece struct {
	volume      *Volume
	cells       []int
	entities    []Entity
	dataVersion int
}

// Count returns how many blocks the piece has.
func (p Piece) Count() int { return len(p.cells) }

// whole returns the piece that holds all of the volume.
func (v *Volume) whole() Piece {
	whole := Piece{volume: v, entities: v.Entities, dataVersion: v.DataVersion}
	for cell, id := range v.cells {
		if id != Unset {
			whole.cells = append(whole.cells, cell)
		}
	}
	return whole
}

// These are the stages in which blocks are placed. The game keeps ticking between two pieces, so a
// torch that came before its wall would drop, and water that came before its basin would run out.
const (
	stageSolid = iota
	stageSupported
	stageFluid
	stages
)

func stageOf(state world.State) int {
	switch {
	case block.IsFluid(state.Name):
		return stageFluid
	case block.NeedsSupport(state):
		return stageSupported
	}
	return stageSolid
}

// Pieces cuts the volume into pieces of about limit blocks, in an order in which each can stand
// without the later ones. Solid blocks come from the bottom up, then those that need support,
// then fluids, then entities. Block entities of another data version get pieces of their own.
func (v *Volume) Pieces(limit int) (pieces []Piece) {
	stage := PerState(v, stageOf)
	var cells [stages][]int
	for _, cell := range v.whole().cells {
		cells[stage[v.cells[cell]]] = append(cells[stage[v.cells[cell]]], cell)
	}
	// The halves of a door or a bed, and a chain of vines, hold each other up, so a column of
	// such blocks is never cut.
	column := v.columnOf()
	slices.SortStableFunc(cells[stageSupported], func(a, b int) int { return cmp.Compare(column(a), column(b)) })
	together := func(a, b int) bool {
		return stage[v.cells[a]] == stageSupported && stage[v.cells[b]] == stageSupported && column(a) == column(b)
	}

	for rest := slices.Concat(cells[:]...); len(rest) > 0; {
		end := min(limit, len(rest))
		for end < len(rest) && together(rest[end-1], rest[end]) {
			end++
		}
		pieces, rest = append(pieces, v.byVersion(rest[:end], stage)...), rest[end:]
	}
	if len(v.Entities) > 0 {
		if len(pieces) == 0 || pieces[len(pieces)-1].dataVersion != v.DataVersion {
			pieces = append(pieces, Piece{volume: v, dataVersion: v.DataVersion})
		}
		pieces[len(pieces)-1].entities = v.Entities
	}
	return pieces
}

// columnOf returns a function that numbers a cell's column. A bed's foot counts as being in the
// column of its head.
func (v *Volume) columnOf() func(cell int) int {
	size := v.Size()
	toHead := PerState(v, func(state world.State) world.Pos {
		if block.Property(state, "part") != "foot" {
			return world.Pos{}
		}
		return block.Offset(block.Property(state, "facing"))
	})
	return func(cell int) int {
		step := toHead[v.cells[cell]]
		return cell%(size.X*size.Z) + step.Z*size.X + step.X
	}
}

// byVersion makes one piece of the cells, unless some have block entities of another data
// version. Then each stage has a piece for each version.
func (v *Volume) byVersion(cells []int, stage []int) (pieces []Piece) {
	version := func(cell int) int { return cmp.Or(v.data[cell].dataVersion, v.DataVersion) }
	if !slices.ContainsFunc(cells, func(cell int) bool { return version(cell) != v.DataVersion }) {
		return []Piece{{volume: v, cells: cells, dataVersion: v.DataVersion}}
	}
	order := func(a, b int) int { return cmp.Or(stage[v.cells[a]]-stage[v.cells[b]], version(a)-version(b)) }
	slices.SortStableFunc(cells, order)
	for i, cell := range cells {
		if i == 0 || order(cells[i-1], cell) != 0 {
			pieces = append(pieces, Piece{volume: v, dataVersion: version(cell)})
		}
		pieces[len(pieces)-1].cells = append(pieces[len(pieces)-1].cells, cell)
	}
	return pieces
}
