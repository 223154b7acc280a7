package shape

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// These limit the blocks that steps name.
const (
	maxMixLength = 2048
	maxStates    = 500
)

// mixEntry matches the first block of a mix, with its weight and the comma after it. What it
// accepts as a block is safe in a command.
var mixEntry = regexp.MustCompile(`^(?:(\d{1,6}(?:\.\d+)?)%)?((?:[a-z0-9_.-]+:)?[a-z0-9_./-]+(?:\[(?:\w+=\w+(?:,\w+=\w+)*)?\])?)(?:,|$)`)

// paddedSign matches a punctuation mark of a mix, with the spaces around it. Any other space is
// between two words of a name, as in "oak planks".
var paddedSign = regexp.MustCompile(`\s*([%:,=\[\]])\s*`)

// A mix is block states that are chosen at random, each as often as its share.
type mix []weighted

type weighted struct {
	state world.State
	share float64 // The shares of a mix add up to 1.
}

// parseMix reads a block, or several in WorldEdit's notation, such as 70%stone,30%andesite. A
// block without a weight has the weight 1.
func parseMix(text string) (m mix, err error) {
	if len(text) > maxMixLength {
		return nil, fmt.Errorf("a block or mix may have %d characters", maxMixLength)
	}
	total := 0.0
	for rest := strings.Join(strings.Fields(paddedSign.ReplaceAllString(strings.ToLower(text), "$1")), "_"); rest != ""; {
		groups := mixEntry.FindStringSubmatch(rest)
		if groups == nil {
			return nil, fmt.Errorf("%.80q is not a block like oak_stairs[facing=east] or a mix like 70%%stone,30%%andesite; tags and data in braces are not accepted", text)
		}
		weight, _ := strconv.ParseFloat(cmp.Or(groups[1], "1"), 64) // The pattern admits only a number.
		m, total, rest = append(m, weighted{block.Parse(groups[2]), weight}), total+weight, rest[len(groups[0]):]
	}
	if total == 0 {
		return nil, fmt.Errorf("%.80q has no block with a weight above 0", text)
	}
	for i := range m {
		m[i].share /= total
	}
	return m, nil
}

// pick returns the index of the block for a position. It depends only on the position and the
// step, so that a build looks like its dry run, even in another place.
func (m mix) pick(p world.Pos, step int) int {
	if len(m) == 1 {
		return 0
	}
	var random rand.PCG
	random.Seed(uint64(p.X)<<32^uint64(uint32(p.Z)), uint64(p.Y)<<32^uint64(step))
	left := float64(random.Uint64()>>11) / (1 << 53)
	for i, entry := range m {
		if left -= entry.share; left < 0 {
			return i
		}
	}
	return len(m) - 1
}

// with returns the mix with every state changed.
func (m mix) with(change func(world.State) world.State) mix {
	changed := slices.Clone(m)
	for i := range changed {
		changed[i].state = change(changed[i].state)
	}
	return changed
}

// checkedMix parses a mix and checks its blocks. It reports any problem, and returns what it can.
func (p *planner) checkedMix(text string) mix {
	m, err := parseMix(text)
	if err != nil {
		p.report(err)
	}
	for _, entry := range m {
		p.check(entry.state)
	}
	return m
}

func (p *planner) check(state world.State) {
	name := block.Format(state)
	if p.checked[name] || len(p.checked) > maxStates {
		return
	}
	if p.checked[name] = true; len(p.checked) > maxStates {
		p.report(fmt.Errorf("a build may name %d different blocks", maxStates))
	} else if err := p.CheckBlock(state); err != nil {
		p.report(err)
	}
}

// mix returns the blocks that a step places.
func (p *planner) mix(text string) mix {
	return p.checkedMix(text).with(func(state world.State) world.State {
		if pair := pairOf(state); pair != nil {
			p.reach = p.reach.Union(world.Box{Min: pair.step, Max: pair.step})
		}
		// Leaves are made persistent unless the step says otherwise. Those that a player places never
		// decay, but by default those of a command do.
		if block.Property(state, "persistent") == "false" && !state.Properties.Get("persistent").Exists() {
			return block.With(state, "persistent", "true")
		}
		return state
	})
}

// fits reports whether a block of the world is of the wanted kind, and has the properties that
// wanted spells out once it is turned back. Air stands for every kind of air.
func fits(state, wanted world.State, back volume.Placement) bool {
	if state.Name != wanted.Name {
		return state.IsAir() && wanted.Name == world.Air.Name
	}
	state = back.State(state)
	return !slices.ContainsFunc(wanted.Properties.Compound(), func(property nbt.Field) bool {
		return block.Property(state, property.Name) != property.Value.Text()
	})
}
