package build

import (
	"context"
	"fmt"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// maxChangeCells caps the box around the blocks of a Change. It is 256×64×256.
const maxChangeCells = 1 << 22

// A Change is some blocks to set on the running server.
type Change struct {
	// Name is what undo_build calls the change.
	Name string
	// Dimension is any name that world.DimensionID accepts.
	Dimension string
	// Blocks is in the world's coordinates. Where it is unset, the world is left alone. Its
	// entities are not placed.
	Blocks *volume.Volume
	// Verify is shown what the blocks are about to replace, and stops the change by returning an
	// error. Players and other builds may have changed the world since the blocks were chosen.
	Verify func(replaced *volume.Volume) error
}

// Placed says whether a change can be undone. It is part of every build script's result.
type Placed struct {
	Undoable bool   `json:"undoable"`
	UndoID   string `json:"undo_id,omitempty"`
	toolbox.Notes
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
	return checkCommands(ctx, env, c.Blocks, "This would place")
}

func checkChangeBox(box world.Box) error {
	if size := box.Size(); max(size.X, size.Z) > volume.MaxSide {
		return proto.Errorf(proto.TooLarge, "This spans %d×%d blocks, and the limit is %d along x or z. Work in smaller parts.", size.X, size.Z, volume.MaxSide)
	}
	return volume.CheckCells(box.Size(), maxChangeCells)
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
	j, out := jobAt(change.Name, dimension, box), &result{Placed: Placed{Undoable: true}}
	if err := j.useStaged(change.Blocks.Crop(box)); err != nil {
		return Placed{}, err
	}
	err = j.runRecorded(ctx, env, out, "", func() error {
		if err := checkStaging(env); err != nil {
			return err
		}
		if _, err := env.Saver().Ensure(ctx, 0); err != nil {
			return beforeBuild(fmt.Errorf("Nothing was changed, because the server did not save: %w", err))
		}
		return j.saveReplaced(ctx, env, out, change.Verify)
	})
	return out.Placed, err
}
