package build

import (
	"cmp"
	"context"
	"fmt"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/isometric"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// landAround is how many blocks of land the picture of a build shows around it, and landBelow is how
// far down it looks for the ground.
const (
	landAround = 3
	landBelow  = 12
)

func init() { toolbox.Register("render_area", runRenderArea) }

type renderArgs struct {
	toolbox.Corners
	From    isometric.Corner `json:"from"`
	Cutaway bool             `json:"cutaway"`
}

type renderResult struct {
	Box    world.Box         `json:"box"`
	From   isometric.Corner  `json:"from"`
	Blocks int               `json:"blocks"`
	Note   string            `json:"note,omitempty"`
	Files  toolbox.Freshness `json:"files"`
}

func runRenderArea(ctx context.Context, env *toolbox.Env, args renderArgs) (*renderResult, error) {
	box := args.Box()
	if err := cmp.Or(isometric.CheckSize(box.Size()), volume.CheckCells(box.Size(), volume.MaxCells)); err != nil {
		return nil, err
	}
	dimension, files, err := env.CurrentDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	land, _, err := volume.Capture{Box: box, SkipMissing: true, Progress: env.Progress}.From(ctx, dimension)
	if err != nil {
		return nil, err
	}
	out := &renderResult{Box: box, From: cmp.Or(args.From, isometric.Southeast), Blocks: countWithoutAir(land), Files: files}
	switch {
	case land.Count() == 0:
		return nil, proto.Errorf(proto.NotFound, "No generated land is saved in this box. Check the position and the dimension.")
	case land.IsSparse():
		out.Note = "Some of the box is not generated or not saved, and is left out."
		generated, _ := land.Bounds()
		land = land.Crop(generated)
	case out.Blocks == 0:
		out.Note = "The box holds only air. render_map gives the height of the ground."
	}
	return out, attach(env, isometric.Panel{Volume: land, From: out.From, Cutaway: args.Cutaway})
}

func countWithoutAir(v *volume.Volume) (total int) {
	for name, count := range v.Counts() {
		if !(world.State{Name: name}).IsAir() {
			total += count
		}
	}
	return total
}

func attach(env *toolbox.Env, panels ...isometric.Panel) error {
	picture, err := isometric.PNG(panels...)
	if err == nil {
		env.AttachPNG(picture)
	}
	return err
}

// attachOrExplain attaches a picture of panels of one size. It returns a note if it cannot,
// because the rest of the result is still of use.
func attachOrExplain(env *toolbox.Env, cutaway bool, panels ...isometric.Panel) string {
	for i := range panels {
		panels[i].Cutaway = cutaway
	}
	err := isometric.CheckSize(panels[0].Volume.Size())
	if err == nil {
		err = attach(env, panels...)
	}
	if err != nil {
		return fmt.Sprintf("There is no picture: %v", err)
	}
	return ""
}

// surroundings returns the land that is read for a build in a box.
func surroundings(box world.Box) world.Box {
	return volume.Grow(box, landAround).WithHeights(box.Min.Y-landBelow, box.Max.Y+landAround)
}

// attachBuild attaches the picture of a build. land is its surroundings with the build in them.
// It returns a note, or "".
func attachBuild(env *toolbox.Env, land *volume.Volume, box world.Box, cutaway bool) string {
	if isBuried(land, box) {
		inside := volume.Grow(box, 1).WithHeights(box.Min.Y-1, box.Max.Y)
		return cmp.Or(attachOrExplain(env, true, isometric.BothSides(land.Crop(inside))...), "The build is underground, so the picture is cut open.")
	}
	// The picture goes down to the lowest surface in it.
	shown := land.Box.WithHeights(box.Min.Y-1, land.Box.Max.Y)
	isGround := volume.PerState(land, block.IsCube)
	for p := range volume.Positions(shown.WithHeights(box.Min.Y-1, box.Min.Y-1)) {
		for ; p.Y >= land.Box.Min.Y; p.Y-- {
			if isGround[land.IDAt(p)] {
				shown.Min.Y = min(shown.Min.Y, p.Y)
				break
			}
		}
	}
	// Trees between the viewer and the build are left out, or they would hide its walls.
	isTree := volume.PerState(land, func(state world.State) bool {
		return block.EndsWith(state.Name, "leaves log vine") && !block.LooksBuilt(state)
	})
	fromSoutheast := land.Select(shown, func(p world.Pos, id volume.StateID) bool { return !isTree[id] || p.X <= box.Max.X && p.Z <= box.Max.Z })
	fromNorthwest := land.Select(shown, func(p world.Pos, id volume.StateID) bool { return !isTree[id] || p.X >= box.Min.X && p.Z >= box.Min.Z })
	return attachOrExplain(env, cutaway, isometric.Panel{Volume: fromSoutheast, From: isometric.Southeast}, isometric.Panel{Volume: fromNorthwest, From: isometric.Northwest})
}

// isBuried reports whether most of the layer above a box is solid.
func isBuried(land *volume.Volume, box world.Box) bool {
	isSolid := volume.PerState(land, func(state world.State) bool {
		return block.IsCube(state) && !block.LooksBuilt(state) && !block.EndsWith(state.Name, "leaves")
	})
	solid := 0
	for p := range volume.Positions(box.WithHeights(box.Max.Y+1, box.Max.Y+1)) {
		if isSolid[land.IDAt(p)] {
			solid++
		}
	}
	return 2*solid > box.Size().X*box.Size().Z
}
