// Package shape turns the steps of the build script into a volume. Prepare checks the steps and
// works out their box without the world. Plan.Draw then draws them in order on the land that is
// there.
package shape

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A Point is an offset from a build's origin: east, up and south.
type Point [3]int

func (p Point) pos() world.Pos { return world.Pos{X: p[0], Y: p[1], Z: p[2]} }

// A Step is one thing to draw. Its Type decides which other fields it has; see kinds. The build
// script's contract lists the allowed values of fields such as Style and Axis. Block, Inside, Gable
// and the values of Legend are mixes, such as 70%stone,30%andesite.
type Step struct {
	Type  string `json:"type"`
	Block string `json:"block"`
	From  *Point `json:"from"`
	To    *Point `json:"to"`
	At    *Point `json:"at"`
	// Match lists the only blocks that the step may replace.
	Match string `json:"match"`

	Hollow bool `json:"hollow"`
	// Inside fills a hollow shape. It is air by default, and "keep" leaves what is there.
	Inside string  `json:"inside"`
	Radius float64 `json:"radius"`
	Height int     `json:"height"`
	Axis   string  `json:"axis"`

	Style    string `json:"style"`
	Gable    string `json:"gable"`
	Overhang *int   `json:"overhang"`

	Layers [][]string        `json:"layers"`
	Legend map[string]string `json:"legend"`

	Template string `json:"template"`
	Rotation string `json:"rotation"`
	Mirror   string `json:"mirror"`
	SkipAir  bool   `json:"skip_air"`
}

// kinds gives each type of step the fields that it needs, the others that it takes besides
// match, and the function that prepares it.
var kinds = map[string]struct {
	needs, takes string
	prepare      func(*planner, Step) (drawing, error)
}{
	"block":    {"at block", "", (*planner).single},
	"box":      {"from to block", "hollow inside", (*planner).box},
	"walls":    {"from to block", "inside", (*planner).walls},
	"line":     {"from to block", "", (*planner).line},
	"sphere":   {"at radius block", "hollow inside", (*planner).sphere},
	"dome":     {"at radius block", "hollow inside", (*planner).sphere},
	"cylinder": {"at radius height block", "hollow inside axis", (*planner).cylinder},
	"roof":     {"from to block", "style axis gable overhang", (*planner).roof},
	"layers":   {"layers legend", "at", (*planner).layers},
	"replace":  {"from to match block", "", (*planner).replace},
	"copy":     {"from to at", "rotation mirror skip_air", (*planner).copy},
	"template": {"template", "at rotation mirror skip_air", (*planner).template},
}

// checkFields fails if a step lacks a field, or has one that would be ignored.
func (s Step) checkFields() error {
	kind, known := kinds[s.Type]
	if !known {
		return errors.New("the type must be one of " + strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	given := map[string]bool{
		"block": s.Block != "", "from": s.From != nil, "to": s.To != nil, "at": s.At != nil, "match": s.Match != "",
		"hollow": s.Hollow, "inside": s.Inside != "", "radius": s.Radius != 0, "height": s.Height != 0, "axis": s.Axis != "",
		"style": s.Style != "", "gable": s.Gable != "", "overhang": s.Overhang != nil, "layers": len(s.Layers) > 0, "legend": len(s.Legend) > 0,
		"template": s.Template != "", "rotation": s.Rotation != "", "mirror": s.Mirror != "", "skip_air": s.SkipAir,
	}
	needs, takes := strings.Fields(kind.needs), strings.Fields(kind.takes)
	if !slices.Contains(needs, "match") {
		takes = append(takes, "match")
	}
	usage := fmt.Sprintf("it needs %s, and may have %s", strings.Join(needs, ", "), cmp.Or(strings.Join(takes, ", "), "nothing else"))
	for _, field := range slices.Sorted(maps.Keys(given)) {
		if isNeeded := slices.Contains(needs, field); isNeeded && !given[field] {
			return fmt.Errorf("%s is missing; %s", field, usage)
		} else if given[field] && !isNeeded && !slices.Contains(takes, field) {
			return fmt.Errorf("it takes no %s; %s", field, usage)
		}
	}
	return s.checkValues()
}

// checkValues fails if a number is out of range.
func (s Step) checkValues() error {
	const farthest, longest, maxOverhang = 60_000_000, 4096, 8
	for _, point := range []*Point{s.From, s.To, s.At} {
		if point != nil && (slices.Min(point[:]) < -farthest || slices.Max(point[:]) > farthest) {
			return fmt.Errorf("the point %v is outside the world", *point)
		}
	}
	switch {
	case s.Radius < 0 || s.Radius > longest || s.Height < 0 || s.Height > longest:
		return fmt.Errorf("radius and height must be above 0 and at most %d", longest)
	case s.Overhang != nil && (*s.Overhang < 0 || *s.Overhang > maxOverhang):
		return fmt.Errorf("overhang must be from 0 to %d", maxOverhang)
	}
	return nil
}

func (s Step) corners() world.Box { return world.Between(s.From.pos(), s.To.pos()) }

// start returns At, which is the origin if it is left out.
func (s Step) start() world.Pos { return cmp.Or(s.At, &Point{}).pos() }
