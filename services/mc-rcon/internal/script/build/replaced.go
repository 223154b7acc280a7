package build

import (
	"context"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// dependentReach is how far from a job's box the blocks that depend on it are looked for: across
// a bed, and up the tallest bamboo.
var dependentReach = world.Pos{X: 2, Y: 16, Z: 2}

// saveReplaced stores, as the job's undo, the blocks that it replaces and those that depend on
// them. An undo therefore leaves the rest of the box alone. The server must just have saved, and
// the job's blocks must be at their place in the world. verify is as in Change, and may be nil.
func (j *job) saveReplaced(ctx context.Context, env *toolbox.Env, out *result, verify func(*volume.Volume) error) error {
	current, mixed, err := j.readReach(ctx, env)
	if err != nil {
		return notSaved(err)
	}
	if verify != nil {
		if err := verify(j.replacedIn(current)); err != nil {
			return err
		}
	}
	dependents := j.dependentsIn(current)
	kept := current.Select(current.Box, func(p world.Pos, _ volume.StateID) bool { return j.blocks.IDAt(p) != volume.Unset || dependents[p] })
	box, _ := kept.Bounds() // A job has at least one block.
	copied := &undoCopy{areas: []edit.Area{{Dimension: j.dimension, Box: box}}, volumes: []*volume.Volume{kept.Crop(box)}, mixed: mixed}
	if err := j.drainFirst(current); err != nil {
		return err
	}
	if err := j.emptyFirst(current, out); err != nil {
		return err
	}
	out.UndoID, err = copied.keep(ctx, env, undoRecord{Name: j.name}, out)
	return err
}

// readReach reads the job's box, and the land around it as far as that is generated. The box is
// read by itself, so that an old chunk beside it cannot give it an old data version.
func (j *job) readReach(ctx context.Context, env *toolbox.Env) (current *volume.Volume, mixed bool, err error) {
	dimension, err := env.Dimension(j.dimension)
	if err != nil {
		return nil, false, err
	}
	box := *j.box()
	own, mixed, err := volume.Capture{Box: box, Progress: env.Progress}.From(ctx, dimension)
	if err != nil {
		return nil, false, err
	}
	reach := world.Box{Min: box.Min.Sub(dependentReach), Max: box.Max.Add(dependentReach)}
	around, _, err := volume.Capture{Box: reach, SkipMissing: true}.From(ctx, dimension)
	if err != nil {
		return nil, false, err
	}
	current = volume.New(reach, own.DataVersion)
	current.Paste(around)
	current.Paste(own)
	return current, mixed, nil
}

// replacedIn returns the blocks of a volume that the job replaces. Both must be at their place in the world.
func (j *job) replacedIn(current *volume.Volume) *volume.Volume {
	return current.Select(j.blocks.Box, func(p world.Pos, _ volume.StateID) bool { return j.blocks.IDAt(p) != volume.Unset })
}

// dependentsIn returns the blocks that the job leaves, but that may break or fall because of it.
// Examples are a torch on a replaced wall, both halves of a door on a replaced floor, and sand
// over a tunnel.
func (j *job) dependentsIn(current *volume.Volume) map[world.Pos]bool {
	breaks, falls := volume.PerState(current, block.NeedsSupport), volume.PerState(current, block.Falls)
	isBed := volume.PerState(current, func(state world.State) bool { return block.EndsWith(state.Name, "bed") })
	isOpen := volume.PerState(j.blocks, func(state world.State) bool { return block.IsPassable(state.Name) })
	found := map[world.Pos]bool{}
	var queue []world.Pos
	add := func(p world.Pos) {
		if !found[p] && j.blocks.IDAt(p) == volume.Unset {
			found[p], queue = true, append(queue, p)
		}
	}
	for p, id := range current.IDs() {
		if falls[id] && isOpen[j.blocks.IDAt(p.Add(block.Offset("down")))] {
			add(p)
		}
		for _, step := range volume.Neighbours {
			if breaks[id] && j.blocks.IDAt(p.Add(step)) != volume.Unset {
				add(p)
			}
		}
	}
	// Follow the chain of dependents. A falling block takes with it what rests on it or hangs from it.
	// A breaking block takes only the rest of its column or its bed, because plants that stand side by
	// side do not support each other.
	for ; len(queue) > 0; queue = queue[1:] {
		from := current.IDAt(queue[0])
		for _, step := range volume.Neighbours {
			next := current.IDAt(queue[0].Add(step))
			if falls[from] && (breaks[next] || falls[next] && step.Y > 0) || breaks[next] && step.Y != 0 || isBed[from] && isBed[next] {
				add(queue[0].Add(step))
			}
		}
	}
	return found
}
