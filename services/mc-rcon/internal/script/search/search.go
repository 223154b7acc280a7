// Package search holds the scripts that look for things in a world's files, such as find_blocks,
// find_items and inspect_area. They read the files through the packages index and world, and
// change nothing.
package search

import (
	"math"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// query is the arguments that say where to look, and which page is wanted.
type query struct {
	Dimension string              `json:"dimension"`
	X         *toolbox.Coordinate `json:"x"`
	Y         *toolbox.Coordinate `json:"y"`
	Z         *toolbox.Coordinate `json:"z"`
	Radius    *int                `json:"radius"`
	Limit     int                 `json:"limit"`
	Cursor    string              `json:"cursor"`
	// within takes the place of a radius when a map runs the search.
	within *world.Box
}

// place returns the centre that results are sorted around, and the area to search.
func (q query) place() (center world.Pos, area world.Area, err error) {
	switch {
	case (q.X == nil) != (q.Z == nil):
		return center, area, proto.Errorf(proto.InvalidArguments, "Give both x and z, or neither.")
	case q.X == nil && q.Radius != nil:
		return center, area, proto.Errorf(proto.InvalidArguments, "A radius needs a centre: give x and z too.")
	case q.X == nil && q.Y != nil:
		return center, area, proto.Errorf(proto.InvalidArguments, "A height needs a position: give x and z too.")
	case q.X != nil:
		center = world.Pos{X: int(*q.X), Z: int(*q.Z)}
	}
	if q.Y != nil {
		center.Y = int(*q.Y)
	}
	if q.Radius != nil {
		area = world.Around(center.X, center.Z, *q.Radius)
	}
	if q.within != nil {
		area = world.Under(*q.within)
	}
	return center, area, nil
}

// centeredOn returns the query with a position.
func (q query) centeredOn(center world.Pos) query {
	q.X, q.Z = new(toolbox.Coordinate(center.X)), new(toolbox.Coordinate(center.Z))
	return q
}

// footer is the fields that end the result of every script here.
type footer struct {
	Note string `json:"note,omitempty"`
	world.Damage
	Files toolbox.Freshness `json:"files"`
}

// column is the arguments of a script about one spot on the map.
type column struct {
	Dimension string             `json:"dimension"`
	X         toolbox.Coordinate `json:"x"`
	Z         toolbox.Coordinate `json:"z"`
}

func (c column) pos() world.Pos { return world.Pos{X: int(c.X), Z: int(c.Z)} }

func distance(a, b world.Pos) int {
	return int(math.Round(math.Sqrt(float64(a.DistanceSquared(b)))))
}

const noLand = "No generated land is saved there. Check the dimension and the position; find_unexplored_edges and render_map show what exists."

// asID turns a name as the game shows it, such as Diamond Sword, into the form of an id.
func asID(name string) string { return strings.Join(strings.Fields(name), "_") }
