package volume

import (
	"iter"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Positions yields every position of a box: x changes fastest, then z, then y.
func Positions(box world.Box) iter.Seq[world.Pos] {
	return func(yield func(world.Pos) bool) {
		for y := box.Min.Y; y <= box.Max.Y; y++ {
			for z := box.Min.Z; z <= box.Max.Z; z++ {
				for x := box.Min.X; x <= box.Max.X; x++ {
					if !yield(world.Pos{X: x, Y: y, Z: z}) {
						return
					}
				}
			}
		}
	}
}

// Neighbours are the offsets of the six blocks that touch a block.
var Neighbours = [6]world.Pos{{X: -1}, {X: 1}, {Y: -1}, {Y: 1}, {Z: -1}, {Z: 1}}

// Grow returns a box with a margin added on every side.
func Grow(box world.Box, margin int) world.Box {
	by := world.Pos{X: margin, Y: margin, Z: margin}
	return world.Box{Min: box.Min.Sub(by), Max: box.Max.Add(by)}
}

// boxOf returns a box of the given size, with its lowest corner at 0, 0, 0.
func boxOf(size world.Pos) world.Box { return world.Box{Max: size.Sub(world.Pos{X: 1, Y: 1, Z: 1})} }
