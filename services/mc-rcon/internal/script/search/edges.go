package search

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const defaultEdgeRadius = 2048

func init() { toolbox.Register("find_unexplored_edges", runFindUnexploredEdges) }

// compass lists the eight directions, clockwise from north.
var compass = [8]struct {
	name string
	step world.Pos
}{
	{"north", world.Pos{Z: -1}}, {"northeast", world.Pos{X: 1, Z: -1}},
	{"east", world.Pos{X: 1}}, {"southeast", world.Pos{X: 1, Z: 1}},
	{"south", world.Pos{Z: 1}}, {"southwest", world.Pos{X: -1, Z: 1}},
	{"west", world.Pos{X: -1}}, {"northwest", world.Pos{X: -1, Z: -1}},
}

type edgesArgs struct {
	column
	Radius int `json:"radius"`
}

type edgesResult struct {
	Nearest    edge            `json:"nearest"`
	Directions map[string]edge `json:"directions"`
	footer
}

// An edge is a block in a chunk that is not fully generated.
type edge struct {
	X         int    `json:"x"`
	Z         int    `json:"z"`
	Distance  int    `json:"distance"`
	Direction string `json:"direction"`
	Status    string `json:"status"`
}

func runFindUnexploredEdges(ctx context.Context, env *toolbox.Env, args edgesArgs) (*edgesResult, error) {
	dimension, files, err := env.FreshDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	search := &edgeSearch{probe: dimension.ChunkReader(), start: args.pos(), reported: map[string]bool{}}
	defer search.probe.Close()

	result := &edgesResult{Directions: map[string]edge{}, footer: footer{Files: files}}
	for _, direction := range compass {
		if result.Directions[direction.name], err = search.walk(ctx, direction.step); err != nil {
			return nil, err
		}
	}
	radius := cmp.Or(args.Radius, defaultEdgeRadius)
	if err := search.sweep(ctx, radius, env.Progress); err != nil {
		return nil, err
	}
	result.Nearest, result.Damage = *search.nearest, search.damage
	if result.Nearest.Distance > radius {
		result.Note = fmt.Sprintf("Everything within %d blocks is generated. Beyond that only the eight directions were checked; a larger radius may find a nearer edge.", radius)
	}
	return result, nil
}

// edgeSearch is the state of one find_unexplored_edges run.
type edgeSearch struct {
	probe   *world.ChunkReader
	start   world.Pos
	nearest *edge

	damage world.Damage
	// reported keeps damage from being listed twice, since walk and sweep cross the same chunks.
	reported map[string]bool
}

// walk goes in a straight line to the first block that is not generated. There always is one,
// because a world's files are finite.
func (s *edgeSearch) walk(ctx context.Context, step world.Pos) (edge, error) {
	for at := s.start; ctx.Err() == nil; {
		if found, ok, err := s.check(at); ok || err != nil {
			return found, err
		}
		for chunk := at.Chunk(); at.Chunk() == chunk; {
			at = at.Add(step)
		}
	}
	return edge{}, ctx.Err()
}

// sweep checks, ring by ring, every chunk that could be nearer than the nearest edge so far.
func (s *edgeSearch) sweep(ctx context.Context, radius int, progress world.Progress) error {
	for r := 1; ; r++ {
		rings := min(radius, s.nearest.Distance)/16 + 1
		if r > rings {
			return nil
		}
		for chunk := range ring(s.start.Chunk(), r) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if at := chunk.Box().Nearest(s.start); s.beatsNearest(at) && distance(at, s.start) <= radius {
				if _, _, err := s.check(at); err != nil {
					return err
				}
			}
		}
		progress(r, rings, "Checking chunks")
	}
}

// check reports whether a block is an edge. A damaged chunk is not counted as one, because it
// may hold someone's home.
func (s *edgeSearch) check(at world.Pos) (edge, bool, error) {
	generation, err := s.probe.Generation(at.Chunk())
	if err != nil {
		return edge{}, false, err
	}
	if damaged := generation.Damaged; damaged != nil {
		if place := fmt.Sprint(damaged.File, damaged.ChunkPos); !s.reported[place] {
			s.reported[place] = true
			s.damage.Add(*damaged)
		}
	}
	if generation.Finished || generation.Damaged != nil {
		return edge{}, false, nil
	}
	found := edge{at.X, at.Z, distance(at, s.start), bearing(at.Sub(s.start)), generation.Status}
	if s.beatsNearest(at) {
		s.nearest = &found
	}
	return found, true, nil
}

func (s *edgeSearch) beatsNearest(at world.Pos) bool {
	return s.nearest == nil || s.start.DistanceSquared(at) < s.start.DistanceSquared(world.Pos{X: s.nearest.X, Z: s.nearest.Z})
}

// ring yields the square of chunks r steps from the centre, each next to the last.
func ring(center world.ChunkPos, r int) iter.Seq[world.ChunkPos] {
	return func(yield func(world.ChunkPos) bool) {
		at := world.ChunkPos{X: center.X - r, Z: center.Z - r}
		for _, step := range []world.ChunkPos{{X: 1}, {Z: 1}, {X: -1}, {Z: -1}} {
			for range 2 * r {
				if !yield(at) {
					return
				}
				at.X, at.Z = at.X+step.X, at.Z+step.Z
			}
		}
	}
}

// bearing returns the compass direction of an offset.
func bearing(offset world.Pos) string {
	if offset == (world.Pos{}) {
		return "here"
	}
	eighths := math.Round(math.Atan2(float64(offset.X), float64(-offset.Z)) / (math.Pi / 4))
	return compass[int(eighths)&7].name
}
