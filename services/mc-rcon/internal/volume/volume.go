// Package volume defines the type that all building works with: the Volume, a box of block states with
// block entities. The world, a snapshot, a template and a schematic are all read into one (Capture,
// Read, Library). Pictures, comparisons, files and placements are all made from one.
//
// It imports package block for facts about blocks. Package shape builds a volume from a list of
// steps, and package isometric draws one.
package volume

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// These limit a box that is captured or built.
const (
	MaxSide   = 256 // This applies along x and z.
	MaxBlocks = 1_000_000
)

// MaxCells caps the box of any volume, which takes four bytes a position.
const MaxCells = 1 << 24

// A Volume is a box in which each position holds a block, or is unset. Placing a volume leaves
// the world alone wherever it is unset. It may be read concurrently, but not while it is changed.
type Volume struct {
	// Box is in the world's coordinates, or starts at 0, 0, 0 for a volume from a file.
	Box world.Box
	// DataVersion is the game version that the blocks' names belong to.
	DataVersion int
	Entities    []Entity

	cells   []StateID     // cells is in y, z, x order.
	palette []world.State // palette is indexed by StateID.
	ids     map[stateKey]StateID
	data    map[int]blockEntity // data is keyed by the index in cells.
	// variants are the palettes of a template that has several, such as a shipwreck. The game
	// picks one when it places the template.
	variants [][]world.State
}

// A StateID is an index into one volume's palette, so a loop over many blocks can compute a value
// once for each state.
type StateID uint32

// Unset is the StateID of a position that holds no block.
const Unset StateID = 0

type stateKey struct{ name, encodedProperties string }

type blockEntity struct {
	tags        nbt.Value
	dataVersion int
}

// A Block is one position that a volume sets.
type Block struct {
	Pos   world.Pos
	State world.State
	Data  nbt.Value // Data is its block entity, if any, without a position.
	// DataVersion is the game version that saved the block. Zero means that of the volume.
	DataVersion int
}

// An Entity is a mob, an item frame or the like. Its positions count from the volume's corner.
type Entity struct {
	Exact [3]float64
	Pos   world.Pos
	Data  nbt.Compound
}

// CheckSize fails if a box is too large to capture, or to place whole.
func CheckSize(size world.Pos) error {
	if size.X > MaxSide || size.Z > MaxSide || size.X*size.Y*size.Z > MaxBlocks {
		return proto.Errorf(proto.TooLarge, "A box of %d×%d×%d is past the limit of %d blocks along x or z and %d in all. Work in smaller parts.",
			size.X, size.Y, size.Z, MaxSide, MaxBlocks)
	}
	return nil
}

// CheckCells fails if a box has more than limit positions.
func CheckCells(size world.Pos, limit int) error {
	if float64(size.X)*float64(size.Y)*float64(size.Z) > float64(limit) {
		return proto.Errorf(proto.TooLarge, "A box of %d×%d×%d is past the limit of %d blocks. Work in smaller parts.", size.X, size.Y, size.Z, limit)
	}
	return nil
}

// New returns a volume in which every position is unset. The caller must have checked that the
// box has at most MaxCells positions.
func New(box world.Box, dataVersion int) *Volume {
	size := box.Size()
	return &Volume{
		Box: box, DataVersion: dataVersion, cells: make([]StateID, size.X*size.Y*size.Z),
		palette: []world.State{{}}, ids: map[stateKey]StateID{}, data: map[int]blockEntity{},
	}
}

// Size returns the number of positions along each axis.
func (v *Volume) Size() world.Pos { return v.Box.Size() }

// cell returns where in cells a position is, or -1 if it is outside the box.
func (v *Volume) cell(p world.Pos) int {
	low, high := &v.Box.Min, &v.Box.Max
	if p.X < low.X || p.X > high.X || p.Y < low.Y || p.Y > high.Y || p.Z < low.Z || p.Z > high.Z {
		return -1
	}
	return ((p.Y-low.Y)*(high.Z-low.Z+1)+p.Z-low.Z)*(high.X-low.X+1) + p.X - low.X
}

func (v *Volume) pos(cell int) world.Pos {
	size := v.Size()
	return v.Box.Min.Add(world.Pos{X: cell % size.X, Y: cell / size.X / size.Z, Z: cell / size.X % size.Z})
}

// ID returns the StateID of a state, and adds the state to the volume's palette if it is new.
func (v *Volume) ID(state world.State) StateID {
	key := stateKey{name: state.Name}
	if state.Properties.Exists() {
		key.encodedProperties = string(nbt.Compound{{Value: state.Properties}}.Encode())
	}
	id, known := v.ids[key]
	if !known {
		id = StateID(len(v.palette))
		v.ids[key] = id
		v.palette = append(v.palette, world.State{Name: state.Name, Properties: state.Properties.Clone()})
	}
	return id
}

// States returns the palette, indexed by StateID. It may hold states that no position has, and
// must not be changed.
func (v *Volume) States() []world.State { return v.palette }

// PerState returns what f gives for each of a volume's states, indexed by StateID. For Unset it
// holds the zero value.
func PerState[T any](v *Volume, f func(world.State) T) []T {
	results := make([]T, len(v.palette))
	for id, state := range v.palette[1:] {
		results[id+1] = f(state)
	}
	return results
}

// IDAt returns the StateID at a position, which is Unset outside the box.
func (v *Volume) IDAt(p world.Pos) StateID {
	if cell := v.cell(p); cell >= 0 {
		return v.cells[cell]
	}
	return Unset
}

// At returns the block at a position, and false if it is unset or outside the box.
func (v *Volume) At(p world.Pos) (Block, bool) {
	cell := v.cell(p)
	if cell < 0 || v.cells[cell] == Unset {
		return Block{}, false
	}
	return v.block(p, cell), true
}

func (v *Volume) block(p world.Pos, cell int) Block {
	block := Block{Pos: p, State: v.palette[v.cells[cell]], DataVersion: v.DataVersion}
	if data, ok := v.data[cell]; ok {
		block.Data, block.DataVersion = data.tags, data.dataVersion
	}
	return block
}

// SetID sets a position to a state without a block entity, or unsets it. It ignores a position
// outside the box.
func (v *Volume) SetID(p world.Pos, id StateID) {
	if cell := v.cell(p); cell >= 0 {
		v.cells[cell] = id
		delete(v.data, cell)
	}
}

// Set copies a block into the volume. It ignores one outside the box. A block of an older data
// version gets its current name, and its block entity is later placed as data of that older
// version, so that the game upgrades the items in it.
func (v *Volume) Set(block Block) {
	if block.DataVersion == 0 {
		block.DataVersion = v.DataVersion
	}
	v.SetID(block.Pos, v.ID(block.State.Upgraded(block.DataVersion, v.DataVersion)))
	if cell := v.cell(block.Pos); cell >= 0 && block.Data.Exists() {
		v.data[cell] = blockEntity{block.Data.Clone(), block.DataVersion}
	}
}

// IDs yields the position and StateID of each block, from the bottom up.
func (v *Volume) IDs() iter.Seq2[world.Pos, StateID] {
	return func(yield func(world.Pos, StateID) bool) {
		cell := 0
		for p := range Positions(v.Box) {
			if id := v.cells[cell]; id != Unset && !yield(p, id) {
				return
			}
			cell++
		}
	}
}

// Blocks yields the blocks, from the bottom up.
func (v *Volume) Blocks() iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for p := range v.IDs() {
			if !yield(v.block(p, v.cell(p))) {
				return
			}
		}
	}
}

// BlocksWithData yields the blocks that have a block entity, from the bottom up.
func (v *Volume) BlocksWithData() iter.Seq[Block] {
	return func(yield func(Block) bool) {
		for _, cell := range slices.Sorted(maps.Keys(v.data)) {
			if !yield(v.block(v.pos(cell), cell)) {
				return
			}
		}
	}
}

// Tally returns how many positions have each StateID.
func (v *Volume) Tally() []int {
	tally := make([]int, len(v.palette))
	for _, id := range v.cells {
		tally[id]++
	}
	return tally
}

// Count returns how many positions are set.
func (v *Volume) Count() int { return len(v.cells) - v.Tally()[Unset] }

// IsSparse reports whether any position is unset.
func (v *Volume) IsSparse() bool { return slices.Contains(v.cells, Unset) }

// Counts returns how many blocks of each id the volume has, air included.
func (v *Volume) Counts() map[string]int {
	counts := map[string]int{}
	for id, count := range v.Tally() {
		if count > 0 && StateID(id) != Unset {
			counts[v.palette[id].Name] += count
		}
	}
	return counts
}

// Bounds returns the smallest box around the blocks, and false if there are none.
func (v *Volume) Bounds() (world.Box, bool) {
	var bounds world.Bounds
	for p := range v.IDs() {
		bounds.AddPos(p)
	}
	return bounds.Box, bounds.Found
}

// Crop returns a copy with the given box and no entities. Positions outside the original box are unset.
func (v *Volume) Crop(box world.Box) *Volume {
	return v.Select(box, func(world.Pos, StateID) bool { return true })
}

// Select is Crop with only the blocks for which keep returns true. The copy has the same StateIDs.
func (v *Volume) Select(box world.Box, keep func(world.Pos, StateID) bool) *Volume {
	selected := New(box, v.DataVersion)
	selected.palette, selected.ids, selected.variants = slices.Clone(v.palette), maps.Clone(v.ids), v.variants
	for p, id := range v.IDs() {
		if cell := selected.cell(p); cell >= 0 && keep(p, id) {
			selected.cells[cell] = id
		}
	}
	for from, data := range v.data {
		if cell := selected.cell(v.pos(from)); cell >= 0 && selected.cells[cell] != Unset {
			selected.data[cell] = data
		}
	}
	return selected
}

// Paste sets each of another volume's blocks that lies within the box. It copies no entities.
func (v *Volume) Paste(other *Volume) {
	ids := PerState(other, func(state world.State) StateID { return v.ID(state.Upgraded(other.DataVersion, v.DataVersion)) })
	for p, id := range other.IDs() {
		v.SetID(p, ids[id])
	}
	for from, data := range other.data {
		if cell := v.cell(other.pos(from)); cell >= 0 {
			v.data[cell] = data
		}
	}
}

// MoveTo moves the volume so that its lowest corner is at a position.
func (v *Volume) MoveTo(corner world.Pos) {
	v.Box = world.Box{Min: corner, Max: v.Box.Max.Sub(v.Box.Min).Add(corner)}
}

// Differing returns the blocks that another volume does not have in the same state. A block
// with a block entity always counts as differing.
func (v *Volume) Differing(other *Volume) *Volume {
	own, others := PerState(v, block.Canonical), PerState(other, block.Canonical)
	return v.Select(v.Box, func(p world.Pos, id StateID) bool {
		return own[id] != others[other.IDAt(p)] || v.data[v.cell(p)].tags.Exists()
	})
}

// CommonestFirst returns the ids of counts, from the highest count down.
func CommonestFirst(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// KeepCommonest deletes all but the highest counts, and returns how many it deleted.
func KeepCommonest(counts map[string]int, limit int) (deleted int) {
	rest := CommonestFirst(counts)[min(len(counts), limit):]
	for _, id := range rest {
		delete(counts, id)
	}
	return len(rest)
}
