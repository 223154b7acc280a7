package build

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
)

type chooser struct{ *rand.Rand }

func pick[T any](c chooser, choices ...T) T { return choices[c.IntN(len(choices))] }

// land returns rough ground across four chunks, with water, chests and blocks that have states.
func (c chooser) land() blocks {
	slab := func(waterlogged string) minecraft.Block {
		return minecraft.Block{ID: "minecraft:oak_slab", State: map[string]string{"type": "top", "waterlogged": waterlogged}}
	}
	land := blocks{}
	for range 400 {
		land[at(c.IntN(12)-6, 61+c.IntN(6), c.IntN(12)-6)] = pick(c,
			minecraft.Block{ID: stone}, minecraft.Block{ID: "minecraft:water"}, minecraft.Block{ID: "minecraft:cave_air"}, minecraft.Block{ID: "minecraft:torch"},
			minecraft.Block{ID: "minecraft:oak_stairs"}, slab("true"), slab("false"), chest(pick(c, "minecraft:diamond", "minecraft:apple")))
	}
	return land
}

// step returns a random step of a type.
func (c chooser) step(kind string) map[string]any {
	point := func() []int { return []int{c.IntN(9) - 4, c.IntN(5) - 2, c.IntN(9) - 4} }
	block := func() string {
		return pick(c, "air", "water", "glass_pane", "oak_door", "red_bed[facing=east]", "chest", "brick_stairs[waterlogged=false]",
			"oak_slab[waterlogged=true]", "60%stone,40%oak_fence")
	}
	step := map[string]any{"type": kind}
	switch kind {
	case "block":
		step["at"], step["block"] = point(), block()
	case "sphere", "dome", "cylinder":
		step["at"], step["block"], step["radius"], step["hollow"] = point(), block(), 1+c.IntN(3), pick(c, true, false)
		if kind == "cylinder" {
			step["height"], step["axis"] = 1+c.IntN(3), pick(c, "x", "y", "z")
		}
	case "layers":
		step["at"], step["legend"], step["layers"] = point(), map[string]string{"a": block(), "b": block()}, [][]string{{"ab.", "b a"}, {".a"}}
	case "template":
		step["at"], step["template"], step["rotation"] = point(), "hut", pick(c, "none", "180")
	case "copy":
		step["from"], step["to"], step["at"], step["mirror"] = point(), point(), point(), pick(c, "none", "left_right")
	case "replace":
		step["from"], step["to"], step["block"], step["match"] = point(), point(), block(), pick(c, "water,air", "chest,oak_slab")
	default:
		step["from"], step["to"], step["block"] = point(), point(), block()
	}
	return step
}

// Each round stacks three builds that between them have every type of step, and undoes them.
func TestAnyBuildFollowedByUndoLeavesTheWorldAsItWas(t *testing.T) {
	anyKind(t, func(t *testing.T, s *server) {
		rounds := uint64(6)
		if testing.Short() {
			rounds = 1
		}
		s.addCaptured("hut", stone)
		for seed := range rounds {
			c := chooser{rand.New(rand.NewPCG(seed, uint64(len(t.Name()))))}
			s.sim.Do(func(g *minecraft.Game) { g.Blocks = c.land() })
			kinds := []string{"block", "box", "walls", "line", "sphere", "dome", "cylinder", "roof", "layers", "replace", "copy", "template"}
			c.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })

			var earlier []blocks
			var history []string
			for group := range slices.Chunk(kinds, 4) {
				var steps []map[string]any
				for _, kind := range group {
					steps = append(steps, c.step(kind))
				}
				encoded, err := json.Marshal(steps)
				must(t, err)
				args := fmt.Sprintf(`{"x":0,"y":64,"z":0,"overwrite":true,"rotation":%q,"mirror":%q,"steps":%s}`,
					pick(c, "none", "clockwise_90", "180", "counterclockwise_90"), pick(c, "none", "left_right", "front_back"), encoded)
				earlier, history = append(earlier, s.blocks()), append(history, args)
				got := s.build(args)
				if changed := len(differences(earlier[len(earlier)-1], s.blocks())); changed == 0 || changed > got.Changed {
					t.Fatalf("seed %d: %d blocks changed, and it reports %d: %s", seed, changed, got.Changed, args)
				}
			}
			for _, want := range slices.Backward(earlier) {
				s.undo("")
				if changed := differences(want, s.blocks()); len(changed) > 0 {
					t.Fatalf("seed %d: %v is %v, not %v, after %v", seed, changed[0], s.blocks()[changed[0]], want[changed[0]], history)
				}
			}
			s.expectNoSpill()
		}
	})
}
