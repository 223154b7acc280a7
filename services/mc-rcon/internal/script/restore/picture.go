package restore

import (
	"cmp"
	"context"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/isometric"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// pictureMargin is how many blocks around the changes a picture shows.
const pictureMargin = 6

// sides reads the surroundings of some changes from both sides of a pair. Underground it leaves
// out the rock above them, which would hide everything.
func (p *pair) sides(ctx context.Context, changes world.Box) (then, now *volume.Volume, err error) {
	box := volume.Grow(changes, pictureMargin)
	box.Min.Y = changes.Min.Y - 2
	if then, err = p.readBlocks(ctx, p.then, box); err != nil {
		return nil, nil, err
	}
	if now, err = p.readBlocks(ctx, p.now, box); err != nil {
		return nil, nil, err
	}
	top, solid, isCube := box.WithHeights(box.Max.Y, box.Max.Y), 0, volume.PerState(now, block.IsCube)
	for pos := range volume.Positions(top) {
		if isCube[now.IDAt(pos)] {
			solid++
		}
	}
	if size := top.Size(); 2*solid > size.X*size.Z {
		box.Max.Y = changes.Max.Y
		return then.Crop(box), now.Crop(box), nil
	}
	return then, now, nil
}

// readBlocks copies a box from one side, and leaves unset what it cannot read.
func (p *pair) readBlocks(ctx context.Context, source world.ChunkSource, box world.Box) (*volume.Volume, error) {
	var parts []*volume.Volume
	for pos := range box.Chunks() {
		chunk, _, err := source.Chunk(pos)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		} else if isGenerated(chunk) {
			parts = append(parts, p.blocksOf(ctx, chunk, box))
		}
	}
	return p.join(box, parts), ctx.Err()
}

// bestCorner returns the corner from which the most of some positions are in plain view.
func bestCorner(scene *volume.Volume, positions []world.Pos) isometric.Corner {
	const mostTried = 2000
	hides := volume.PerState(scene, block.IsCube)
	best, bestSeen := isometric.Southeast, -1
	for _, view := range []struct {
		corner isometric.Corner
		step   world.Pos
	}{
		{isometric.Southeast, world.Pos{X: 1, Y: 1, Z: 1}}, {isometric.Southwest, world.Pos{X: -1, Y: 1, Z: 1}},
		{isometric.Northwest, world.Pos{X: -1, Y: 1, Z: -1}}, {isometric.Northeast, world.Pos{X: 1, Y: 1, Z: -1}},
	} {
		seen := 0
		for i := 0; i < len(positions); i += 1 + len(positions)/mostTried {
			p := positions[i].Add(view.step)
			for scene.Box.Contains(p) && !hides[scene.IDAt(p)] {
				p = p.Add(view.step)
			}
			if !scene.Box.Contains(p) {
				seen++
			}
		}
		if seen > bestSeen {
			best, bestSeen = view.corner, seen
		}
	}
	return best
}

// attachPicture draws a place at two times. Failing to draw does not fail the script.
func (s *session) attachPicture(n *toolbox.Notes, left, right isometric.Panel) {
	png, err := isometric.PNG(left, right)
	if err != nil {
		n.AddNote("There is no picture: " + err.Error())
		return
	}
	s.env.AttachPNG(png)
}
