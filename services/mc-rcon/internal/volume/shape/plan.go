package shape

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// maxWork caps the positions that all steps together visit, and so the time that a plan takes.
const maxWork = 32_000_000

// maxProblems caps the problems that one error lists.
const maxProblems = 10

// Resources are what Prepare needs from the server.
type Resources struct {
	// CheckBlock fails if the server has no such block state. It is called once for each.
	CheckBlock func(world.State) error
	// Template returns a template or schematic by its name.
	Template func(name string) (*volume.Volume, error)
}

// A Plan is a list of steps that have been checked.
type Plan struct {
	// Box holds every position of the world that the steps can set.
	Box world.Box
	// Entities is how many entities the steps' templates have, none of which are placed.
	Entities int

	at       volume.Placement
	drawings []drawing
}

// A drawing is a prepared step. It works with offsets from the origin, before any rotation.
type drawing struct {
	box   world.Box
	match mix // match has the only blocks that the step may replace, unless it is empty.
	draw  func(*canvas) error
}

// planner prepares steps. It collects the problems with blocks instead of stopping at the first,
// so that a caller can correct them all at once.
type planner struct {
	Resources
	plan      *Plan
	step      string // step is the current step, as errors name it.
	problems  []string
	checked   map[string]bool
	templates map[string]*volume.Volume
	// reach is how far the second halves of the step's doors and beds extend past its shape.
	reach world.Box
}

// Prepare checks steps, and returns their plan for an origin, rotation and mirror. The caller
// must check the size of the plan's Box before it draws.
func Prepare(ctx context.Context, steps []Step, at volume.Placement, resources Resources) (*Plan, error) {
	plan, work := &Plan{at: at}, 0.0
	p := &planner{Resources: resources, plan: plan, checked: map[string]bool{}, templates: map[string]*volume.Volume{}}
	for i, step := range steps {
		p.step, p.reach = fmt.Sprintf("Step %d (%.20s)", i+1, step.Type), world.Box{}
		if err := step.checkFields(); err != nil {
			p.report(err)
			continue
		}
		d, err := kinds[step.Type].prepare(p, step)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.step, err)
		}
		if step.Match != "" {
			d.match = p.checkedMix(step.Match)
		}
		box := at.Box(world.Box{Min: d.box.Min.Add(p.reach.Min), Max: d.box.Max.Add(p.reach.Max)})
		if plan.drawings = append(plan.drawings, d); len(plan.drawings) > 1 {
			box = plan.Box.Union(box)
		}
		size := d.box.Size()
		plan.Box, work = box, work+float64(size.X)*float64(size.Y)*float64(size.Z)
		if work > maxWork {
			return nil, proto.Errorf(proto.TooLarge, "%s: the steps' boxes add up to more than %d blocks. Work in smaller parts.", p.step, maxWork)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	if len(steps) == 0 {
		p.problems = []string{"There are no steps."}
	}
	if more := len(p.problems) - maxProblems; more > 0 {
		p.problems = append(p.problems[:maxProblems], fmt.Sprintf("There are %d more problems.", more))
	}
	if len(p.problems) > 0 {
		return nil, proto.Errorf(proto.InvalidArguments, "Nothing was built. %s", strings.Join(p.problems, " "))
	}
	return plan, nil
}

func (p *planner) report(problem error) {
	p.problems = append(p.problems, fmt.Sprintf("%s: %v.", p.step, problem))
}

// Land is the world that a plan is drawn on.
type Land struct {
	// Ground covers the plan's box, and is unset where the land is not known.
	Ground *volume.Volume
	// Read reads any other box, for a step that copies.
	Read func(world.Box) (*volume.Volume, error)
	// DataVersion is the server's.
	DataVersion int
}

// Draw returns the blocks that the steps set, at their place in the world. The same steps on the
// same land always give the same blocks.
func (p *Plan) Draw(ctx context.Context, land Land) (*volume.Volume, error) {
	c := &canvas{Land: land, at: p.at, blocks: volume.New(p.Box, land.DataVersion)}
	for i, d := range p.drawings {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c.begin(i, d.match)
		if err := d.draw(c); err != nil {
			return nil, fmt.Errorf("Step %d: %w", i+1, err)
		}
	}
	c.completePairs()
	c.connect()
	return c.blocks, nil
}

// canvas is the volume that steps draw on. Its methods take offsets from the origin, and states
// as they are before the build is turned.
type canvas struct {
	Land
	at     volume.Placement
	blocks *volume.Volume

	step int
	// matchesDrawn and matchesGround say, by StateID, what the step may replace. They are nil if it
	// may replace anything.
	matchesDrawn, matchesGround []bool
}

// begin starts a step that may replace only the blocks in match, or any if that is empty.
func (c *canvas) begin(step int, match mix) {
	c.step, c.matchesDrawn, c.matchesGround = step, nil, nil
	if len(match) == 0 {
		return
	}
	back := c.at.Inverse()
	matches := func(state world.State) bool {
		return slices.ContainsFunc(match, func(wanted weighted) bool { return fits(state, wanted.state, back) })
	}
	c.matchesDrawn, c.matchesGround = volume.PerState(c.blocks, matches), volume.PerState(c.Ground, matches)
}

// mayReplace reports whether the step may set a position of the world.
func (c *canvas) mayReplace(p world.Pos) bool {
	if c.matchesDrawn == nil {
		return true
	}
	if id := c.blocks.IDAt(p); id != volume.Unset {
		return int(id) < len(c.matchesDrawn) && c.matchesDrawn[id]
	}
	return c.matchesGround[c.Ground.IDAt(p)]
}

// stateAt returns what a position of the world holds after the steps so far.
func (c *canvas) stateAt(p world.Pos) world.State {
	if id := c.blocks.IDAt(p); id != volume.Unset {
		return c.blocks.States()[id]
	} else if id := c.Ground.IDAt(p); id != volume.Unset {
		return c.Ground.States()[id]
	}
	return world.Air
}

// brush returns a function that sets a position to one of a mix's blocks. An empty mix sets nothing.
func (c *canvas) brush(m mix) func(world.Pos) {
	var ids []volume.StateID
	for _, entry := range m {
		ids = append(ids, c.blocks.ID(c.at.State(entry.state)))
	}
	return func(offset world.Pos) {
		if p := c.at.Pos(offset); ids != nil && c.mayReplace(p) {
			c.blocks.SetID(p, ids[m.pick(offset, c.step)])
		}
	}
}
