package build

import (
	"context"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// MaxChangeCells caps the box around the blocks of a Change. It is 256×64×256.
const MaxChangeCells = 1 << 22

// A Change is some blocks to set on the running server.
type Change struct {
	// Name is what undo_build calls the change.
	Name string
	// Dimension is any name that world.DimensionID accepts.
	Dimension string
	// Blocks is in the world's coordinates. Where it is unset, the world is left alone. Its
	// entities are not placed.
	Blocks *volume.Volume
	// NoUndo places the blocks without a copy, which works even while saving is off.
	NoUndo bool
}

// Placed says what Place did. It is meant to be part of a script's result.
type Placed struct {
	Undoable bool   `json:"undoable"`
	UndoID   string `json:"undo_id,omitempty"`
	Note     string `json:"note,omitempty"`
}

// Check fails if Place would refuse the change for its size, or for the caller's role. A dry run
// calls it in place of Place.
func (c Change) Check(ctx context.Context, env *toolbox.Env) error {
	if box, found := c.Blocks.Bounds(); found {
		if err := checkChangeBox(box); err != nil {
			return err
		}
	}
	if count := c.Blocks.Count(); count > volume.MaxBlocks {
		return proto.Errorf(proto.TooLarge, "This would change %d blocks, and the limit is %d. Work in smaller parts.", count, volume.MaxBlocks)
	}
	if what := c.Blocks.EmbeddedCommand(); what != "" {
		return requireAdmin(ctx, env, "This would place "+what+".")
	}
	return nil
}

func checkChangeBox(box world.Box) error {
	if size := box.Size(); max(size.X, size.Z) > volume.MaxSide {
		return proto.Errorf(proto.TooLarge, "This spans %d×%d blocks, and the limit is %d along x or z. Work in smaller parts.", size.X, size.Z, volume.MaxSide)
	}
	return volume.CheckCells(box.Size(), MaxChangeCells)
}

// Place sets a change's blocks, in pieces and with progress, as one entry of the undo log. A
// change without blocks does nothing. After an error the world is unchanged, unless the error's
// code is OutcomeUnknown; then the error says how far it got, and names the undo id. The calling
// script's contract should set tracksChanges.
func Place(ctx context.Context, env *toolbox.Env, change Change) (Placed, error) {
	dimension, err := world.DimensionID(change.Dimension)
	if err != nil {
		return Placed{}, err
	}
	box, found := change.Blocks.Bounds()
	if err := change.Check(ctx, env); err != nil || !found {
		return Placed{}, err
	}
	j, out := jobAt(change.Name, dimension, box), &result{Undoable: !change.NoUndo}
	if err := j.useStaged(change.Blocks.Crop(box)); err != nil {
		return Placed{}, err
	}
	err = j.runRecorded(ctx, env, out, undoIsOff, func() (err error) {
		if out.Undoable {
			areas := []edit.Area{{Dimension: dimension, Box: j.reach()}}
			out.UndoID, err = saveForUndo(ctx, env, undoRecord{Name: j.name}, areas, out, j.narrow)
		}
		return err
	})
	return Placed{out.Undoable, out.UndoID, out.Note}, err
}

// reach returns the job's box with the blocks around it, as far as they are in the same chunks.
func (j *job) reach() world.Box {
	box := *j.box()
	wider := volume.Grow(box, 1)
	chunks := world.Box{Min: box.Min.Chunk().Box().Min, Max: box.Max.Chunk().Box().Max}
	chunks.Min.Y, chunks.Max.Y = wider.Min.Y, wider.Max.Y
	return world.Box{Min: chunks.Nearest(wider.Min), Max: chunks.Nearest(wider.Max)}
}

// narrow cuts a copy of the job's reach down to the blocks that the job replaces, so that an undo
// leaves the rest of the box alone. It keeps the torches, plants and door halves that touch them,
// because those break when their support goes. It also has the job clear water where it must.
func (j *job) narrow(copied *undoCopy) error {
	current, reach := copied.volumes[0], j.reach()
	mayBreak := volume.PerState(current, block.NeedsSupport)
	replaced := current.Select(reach, func(p world.Pos, id volume.StateID) bool {
		if j.blocks.IDAt(p) != volume.Unset {
			return true
		}
		for _, step := range volume.Neighbours {
			if mayBreak[id] && j.blocks.IDAt(p.Add(step)) != volume.Unset {
				return true
			}
		}
		return false
	})
	box, _ := replaced.Bounds() // A job has at least one block.
	copied.volumes[0], copied.areas[0].Box = replaced.Crop(box), box
	return j.drainFirst(current)
}
