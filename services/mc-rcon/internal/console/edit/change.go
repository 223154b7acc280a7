// Package edit works out which blocks a command changes (Parse), and replays simple changes on
// a copy of the world that was saved before them (Apply). That lets a run of fill commands
// share one save, and still gives each an exact copy to undo.
package edit

import (
	"errors"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// ErrUnknownResult reports a change whose result only the server knows.
var ErrUnknownResult = errors.New("the result of an earlier change is not known")

// An Area is a box in a dimension.
type Area struct {
	Dimension string    `json:"dimension"`
	Box       world.Box `json:"box"`
}

// Overlaps reports whether the areas share a block.
func (a Area) Overlaps(other Area) bool {
	return a.Dimension == other.Dimension && a.Box.Overlaps(other.Box)
}

// Change describes what one command did to blocks. The zero value means that any block may
// have changed.
type Change struct {
	// Area is nil when it is not known where the change was.
	Area *Area `json:"area,omitempty"`
	// Fill is nil when it is not known what the area holds afterwards.
	Fill *Fill `json:"fill,omitempty"`
}

// Within returns a change with an unknown result for each area. With no areas it returns one
// change that may have been anywhere.
func Within(areas ...Area) (changes []Change) {
	for _, area := range areas {
		changes = append(changes, Change{Area: &area})
	}
	if changes == nil {
		return []Change{{}}
	}
	return changes
}

// Fill describes a fill or setblock command whose block has no block entity data.
type Fill struct {
	Block string `json:"block"`          // Block is spelt as in the command, such as oak_log[axis=x].
	Mode  string `json:"mode,omitempty"` // Modes other than keep, outline and hollow fill the whole box.
	Only  string `json:"only,omitempty"` // Only, if set, is the id of the only block that is replaced.
}

// Apply replays changes on a saved copy of an area, and returns what the area holds after
// them. It returns ErrUnknownResult if only the server can know. The game also writes chunks
// between saves, so the copy may already hold the first few changes; the result is the same
// either way.
func Apply(saved *volume.Volume, area Area, changes []Change) (*volume.Volume, error) {
	var fills []boxFill
	for _, change := range changes {
		switch {
		case change.Area != nil && !change.Area.Overlaps(area):
		case change.Area == nil || change.Fill == nil:
			return nil, ErrUnknownResult
		default:
			fills = append(fills, boxFill{*change.Fill, change.Area.Box, block.Parse(change.Fill.Block)})
		}
	}
	if len(fills) == 0 {
		return saved, nil
	}
	result := volume.New(saved.Box, saved.DataVersion)
	for before := range saved.Blocks() {
		after, known := applyAt(before, fills)
		if !known {
			return nil, ErrUnknownResult
		}
		result.Set(after)
	}
	return result, nil
}

// applyAt replays the fills on one block. known is false if the result cannot be worked out.
func applyAt(block volume.Block, fills []boxFill) (result volume.Block, known bool) {
	overwritten, tested := false, false
	for _, fill := range fills {
		state, reached := fill.stateAt(block.Pos)
		if !reached {
			continue
		}
		if fill.Mode == "keep" || fill.Only != "" {
			// The saved block may be from before or after the first conditional fill, so the
			// outcome of a second one is not known.
			if tested && !overwritten {
				return block, false
			}
			if tested = true; !fill.replaces(block.State) {
				continue
			}
		} else {
			overwritten = true
		}
		if state.Name == block.State.Name && block.Data.Exists() {
			return block, false // Whether a chest keeps its contents depends on the version and the mode.
		}
		block = volume.Block{Pos: block.Pos, State: state}
	}
	return block, true
}

// boxFill is a Fill with its box and its parsed block state.
type boxFill struct {
	Fill
	box   world.Box
	state world.State
}

// stateAt returns what the fill would put at a position, if it reaches it.
func (f boxFill) stateAt(pos world.Pos) (state world.State, reached bool) {
	if !f.box.Contains(pos) {
		return state, false
	}
	low, high := pos.Sub(f.box.Min), pos.Sub(f.box.Max)
	inside := !slices.Contains([]int{low.X, low.Y, low.Z, high.X, high.Y, high.Z}, 0)
	if inside && f.Mode == "hollow" {
		return world.Air, true
	}
	return f.state, !inside || f.Mode != "outline"
}

// replaces reports whether a conditional fill (keep, or replace with a filter) changes a
// block.
func (f boxFill) replaces(state world.State) bool {
	if f.Mode == "keep" {
		return state.IsAir()
	}
	return state.Name == f.Only
}
