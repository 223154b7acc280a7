package world

import (
	"cmp"
	"iter"
	"math"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// Pos is the position of a block.
type Pos struct {
	X int `json:"x"`
	Y int `json:"y"`
	Z int `json:"z"`
}

// PosAt returns the block that an exact position lies in.
func PosAt(x, y, z float64) Pos {
	return Pos{int(math.Floor(x)), int(math.Floor(y)), int(math.Floor(z))}
}

// PosOf reads a list or array of three numbers, and returns the block they lie in.
func PosOf(triple nbt.Value) Pos {
	return PosAt(triple.Index(0).Float(), triple.Index(1).Float(), triple.Index(2).Float())
}

// Add returns the position moved by an offset.
func (p Pos) Add(o Pos) Pos { return Pos{p.X + o.X, p.Y + o.Y, p.Z + o.Z} }

// Sub returns the offset from another position.
func (p Pos) Sub(o Pos) Pos { return Pos{p.X - o.X, p.Y - o.Y, p.Z - o.Z} }

// Chunk returns the chunk that holds the block.
func (p Pos) Chunk() ChunkPos { return ChunkPos{p.X >> 4, p.Z >> 4} }

// DistanceSquared returns the square of the horizontal distance to another position.
func (p Pos) DistanceSquared(o Pos) int64 {
	dx, dz := int64(p.X-o.X), int64(p.Z-o.Z)
	return dx*dx + dz*dz
}

// DistanceSquared3D is DistanceSquared with the height included.
func (p Pos) DistanceSquared3D(o Pos) int64 {
	dy := int64(p.Y - o.Y)
	return p.DistanceSquared(o) + dy*dy
}

// Compare orders positions by x, then z, then y.
func (p Pos) Compare(o Pos) int {
	return cmp.Or(cmp.Compare(p.X, o.X), cmp.Compare(p.Z, o.Z), cmp.Compare(p.Y, o.Y))
}

// ChunkPos is the position of a chunk, counted in chunks.
type ChunkPos struct {
	X int `json:"chunk_x"`
	Z int `json:"chunk_z"`
}

// Box returns the chunk's blocks at height 0.
func (c ChunkPos) Box() Box {
	return Box{Pos{X: c.X << 4, Z: c.Z << 4}, Pos{X: c.X<<4 + 15, Z: c.Z<<4 + 15}}
}

// MinY and MaxY are the lowest and highest block that any dimension can have.
const (
	MinY = -2032
	MaxY = 2031
)

// Box is the blocks between two corners, both included.
type Box struct {
	Min Pos `json:"min"`
	Max Pos `json:"max"`
}

// Between returns the box with two opposite corners.
func Between(a, b Pos) Box {
	return Box{
		Pos{min(a.X, b.X), min(a.Y, b.Y), min(a.Z, b.Z)},
		Pos{max(a.X, b.X), max(a.Y, b.Y), max(a.Z, b.Z)},
	}
}

// Size returns the number of blocks along each axis.
func (b Box) Size() Pos { return b.Max.Sub(b.Min).Add(Pos{1, 1, 1}) }

// Union returns the smallest box around two boxes.
func (b Box) Union(o Box) Box { return Box{Between(b.Min, o.Min).Min, Between(b.Max, o.Max).Max} }

// Intersection returns the blocks that two overlapping boxes share.
func (b Box) Intersection(o Box) Box { return Box{b.Nearest(o.Min), b.Nearest(o.Max)} }

// WithHeights returns the same rectangle on the map, from one height to another.
func (b Box) WithHeights(minY, maxY int) Box {
	b.Min.Y, b.Max.Y = minY, maxY
	return b
}

// Nearest returns the block of the box that is nearest to p.
func (b Box) Nearest(p Pos) Pos {
	return Pos{
		min(max(p.X, b.Min.X), b.Max.X),
		min(max(p.Y, b.Min.Y), b.Max.Y),
		min(max(p.Z, b.Min.Z), b.Max.Z),
	}
}

// Farthest returns the corner of the box that is farthest from p.
func (b Box) Farthest(p Pos) Pos {
	axis := func(from, low, high int) int {
		if from-low > high-from {
			return low
		}
		return high
	}
	return Pos{axis(p.X, b.Min.X, b.Max.X), axis(p.Y, b.Min.Y, b.Max.Y), axis(p.Z, b.Min.Z, b.Max.Z)}
}

// Contains reports whether p is in the box.
func (b Box) Contains(p Pos) bool { return b.Nearest(p) == p }

// Overlaps reports whether the boxes share a block.
func (b Box) Overlaps(o Box) bool { return o.Contains(b.Nearest(o.Min)) }

// Chunks yields the chunks that the box touches.
func (b Box) Chunks() iter.Seq[ChunkPos] {
	return func(yield func(ChunkPos) bool) {
		first, last := b.Min.Chunk(), b.Max.Chunk()
		for z := first.Z; z <= last.Z; z++ {
			for x := first.X; x <= last.X; x++ {
				if !yield(ChunkPos{x, z}) {
					return
				}
			}
		}
	}
}

// Bounds is the smallest box around what has been added to it. Found is false while that is nothing.
type Bounds struct {
	Box
	Found bool
}

// Add widens the bounds to hold a box.
func (b *Bounds) Add(box Box) {
	if b.Found {
		box = b.Union(box)
	}
	b.Box, b.Found = box, true
}

// AddPos widens the bounds to hold a block.
func (b *Bounds) AddPos(p Pos) { b.Add(Box{p, p}) }

// An Area is a part of the map, at every height. The zero Area is all of it.
type Area struct {
	bounded bool
	core    Box
	reach   int64 // reach is how far the area extends around the core.
}

// Around returns the circle of a radius, in blocks, around a column.
func Around(x, z, radius int) Area {
	center := Pos{X: x, Z: z}
	return Area{bounded: true, core: Box{center, center}, reach: int64(radius)}
}

// Under returns the rectangle that a box covers on the map.
func Under(box Box) Area { return Area{bounded: true, core: box} }

// Widened returns the area with a margin of so many blocks around it.
func (a Area) Widened(margin int) Area {
	a.reach += int64(margin)
	return a
}

// Contains reports whether the area includes p.
func (a Area) Contains(p Pos) bool { return a.Touches(Box{p, p}) }

// Covers reports whether the area includes every column of the box.
func (a Area) Covers(box Box) bool {
	return a.Contains(box.Min) && a.Contains(box.Max) && a.Contains(Pos{X: box.Min.X, Z: box.Max.Z}) && a.Contains(Pos{X: box.Max.X, Z: box.Min.Z})
}

// Touches reports whether the area includes any column of the box.
func (a Area) Touches(box Box) bool {
	if !a.bounded {
		return true
	}
	near := box.Nearest(a.core.Min)
	return near.DistanceSquared(a.core.Nearest(near)) <= a.reach*a.reach
}
