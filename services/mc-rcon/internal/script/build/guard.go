package build

import (
	"context"
	"fmt"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

// maxBuiltBlocks is how many blocks that look built a build may replace without being told to.
// It allows for a few torches, or a doorway in a wall.
const maxBuiltBlocks = 16

// maxListed caps each list in a description of obstacles.
const maxListed = 10

// obstacles are the things of value that a build would overwrite.
type obstacles struct {
	Containers      []container `json:"containers,omitempty"`
	ContainersTotal int         `json:"containers_total"`
	// Built counts the commonest blocks that look built, other than containers.
	Built      map[string]int `json:"built,omitempty"`
	BuiltTotal int            `json:"built_total"`

	firstBuilt world.Pos
}

type container struct {
	Block    string    `json:"block"`
	Position world.Pos `json:"position"`
	Items    int       `json:"items"`
}

// findObstacles returns what of value the changes replace in the ground, or nil.
func findObstacles(changes, ground *volume.Volume) *obstacles {
	isBuilt := volume.PerState(ground, block.LooksBuilt)
	isContainer := volume.PerState(ground, func(state world.State) bool { return block.IsContainer(state.Name) })
	found, built := &obstacles{}, map[string]int{}
	for p := range changes.IDs() {
		old, _ := ground.At(p)
		items := 0
		// A mod's container is known by the items in it.
		for _, stack := range item.HeldBy(old.Data.Compound()) {
			items += stack.Count
		}
		if id := ground.IDAt(p); isContainer[id] || items > 0 {
			if found.ContainersTotal++; found.ContainersTotal <= maxListed {
				found.Containers = append(found.Containers, container{old.State.Name, p, items})
			}
		} else if isBuilt[id] {
			built[old.State.Name]++
			if found.BuiltTotal++; found.BuiltTotal == 1 {
				found.firstBuilt = p
			}
		}
	}
	if found.ContainersTotal+found.BuiltTotal == 0 {
		return nil
	}
	volume.KeepCommonest(built, maxListed)
	found.Built = built
	return found
}

// warnOfObstacles adds a note to a template's dry run if build would stop at what is in its way.
// It reads the files as they are, and says nothing about land that it cannot read.
func (j *job) warnOfObstacles(ctx context.Context, env *toolbox.Env, out *result) {
	dimension, err := env.Dimension(j.dimension)
	if err != nil || j.blocks == nil {
		return
	}
	ground, _, err := volume.Capture{Box: *j.box(), SkipMissing: true}.From(ctx, dimension)
	if err != nil {
		return
	}
	if found := findObstacles(j.at.Apply(j.blocks).Differing(ground), ground); found.stopsBuild() {
		out.AddNote("Check the place first: " + found.String())
	}
}

// stopsBuild reports whether a build needs overwrite to go on.
func (o *obstacles) stopsBuild() bool {
	return o != nil && (o.ContainersTotal > 0 || o.BuiltTotal > maxBuiltBlocks)
}

// String says what the build would overwrite, as the end of a sentence.
func (o *obstacles) String() string {
	var containers, built, parts []string
	for _, c := range o.Containers {
		containers = append(containers, fmt.Sprintf("%s at %d %d %d with %d items", world.ShortName(c.Block), c.Position.X, c.Position.Y, c.Position.Z, c.Items))
	}
	for _, name := range volume.CommonestFirst(o.Built) {
		built = append(built, fmt.Sprint(o.Built[name], " ", world.ShortName(name)))
	}
	if o.ContainersTotal > 0 {
		parts = append(parts, fmt.Sprintf("containers (%d, including %s)", o.ContainersTotal, strings.Join(containers, ", ")))
	}
	if o.BuiltTotal > 0 {
		parts = append(parts, fmt.Sprintf("blocks that look player-built (%d, including %s; the lowest is at %d %d %d)",
			o.BuiltTotal, strings.Join(built, ", "), o.firstBuilt.X, o.firstBuilt.Y, o.firstBuilt.Z))
	}
	return "it would overwrite " + strings.Join(parts, " and ") + "."
}
