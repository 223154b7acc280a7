package isometric

import (
	"image"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// These are the faces that the viewer sees, numbered like the axes that they look along.
const (
	right = iota // It faces east.
	top
	left // It faces south.
	faces
)

// sunlight is how bright each face is in the open.
var sunlight = [faces]float32{top: 1, left: 0.86, right: 0.7}

// A projection maps positions to pixels. A block is 2*half pixels wide, and its upright edges are rise
// pixels long.
type projection struct{ half, rise int }

func newProjection(scale int) projection {
	half := max(minScale, scale&^1) // It is even, because a step along x or z goes down half as far.
	return projection{half, half * 5 / 4}
}

func (v projection) pixel(p world.Pos) image.Point {
	return image.Pt((p.X-p.Z)*v.half, (p.X+p.Z)*v.half/2-p.Y*v.rise)
}

// A sprite is the pixels of one model.
type sprite []dot

type dot struct {
	x, y    int8 // They count from the pixel of the block's lowest, farthest corner.
	face    uint8
	isOuter bool // It lies on the surface of the block's own cube.
	colour  rgb
	alpha   float32
	depth   float32
}

// render casts a ray through each pixel of a block, and paints the nearest part that it hits.
func (v projection) render(parts []part) sprite {
	dots := sprite{}
	toViewer := [3]float32{1, float32(v.half) / float32(v.rise), 1}
	for y := -v.rise; y < v.half; y++ {
		for x := -v.half; x < v.half; x++ {
			// The ray starts at the block's floor. Like the parts, it is measured in sixteenths.
			difference, sum := 16*(float32(x)+0.5)/float32(v.half), 32*(float32(y)+0.5)/float32(v.half)
			start := [3]float32{(sum + difference) / 2, 0, (sum - difference) / 2}
			nearest := dot{depth: -1}
			for _, p := range parts {
				at, face, isHit := p.hit(start, toViewer)
				if depth := (at[0] + at[1] + at[2]) / 16; isHit && depth > nearest.depth {
					if colour, alpha := p.paint(spotOn(face, at, v.half)); alpha > 0 {
						nearest = dot{int8(x), int8(y), uint8(face), p.high[face] == 16, colour.scale(sunlight[face]), alpha, depth}
					}
				}
			}
			if nearest.alpha > 0 {
				dots = append(dots, nearest)
			}
		}
	}
	return dots
}

// hit returns the point nearest to the viewer at which a ray meets the part, and the face there.
func (p part) hit(start, direction [3]float32) (at [3]float32, face int, isHit bool) {
	enter, leave := float32(-1000), float32(1000)
	for axis := range 3 {
		enter = max(enter, (p.low[axis]-start[axis])/direction[axis])
		if t := (p.high[axis] - start[axis]) / direction[axis]; t < leave {
			leave, face = t, axis
		}
	}
	for axis := range 3 {
		at[axis] = start[axis] + leave*direction[axis]
	}
	return at, face, enter < leave
}

// A spot is a point on a face, in sixteenths of a block. On an upright face, v is the height.
type spot struct {
	face int
	u, v float32
	// line is how wide a line must be to show as one pixel.
	line float32
}

func spotOn(face int, at [3]float32, half int) spot {
	s := spot{face: face, u: at[0], v: at[1], line: 16 / float32(half)}
	switch face {
	case top:
		s.v = at[2]
	case right:
		s.u = at[2]
	}
	return s
}
