package block

import (
	"fmt"
	"strings"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func TestStatesTurnAndMirror(t *testing.T) {
	for text, want := range map[string][3]string{ // after a clockwise turn, after FlipX and after FlipZ
		"oak_stairs": {"facing=east", "", "facing=south"},
		"oak_stairs[facing=east,shape=outer_left]":  {"facing=south,shape=outer_left", "facing=west,shape=outer_right", "facing=east,shape=outer_right"},
		"oak_door[facing=west]":                     {"facing=north", "facing=east,hinge=right", "facing=west,hinge=right"},
		"oak_log[axis=x]":                           {"axis=z", "axis=x", "axis=x"},
		"oak_fence[north=true]":                     {"east=true", "north=true", "south=true"},
		"oak_sign[rotation=3]":                      {"rotation=7", "rotation=13", "rotation=5"},
		"rail":                                      {"shape=east_west", "", ""},
		"rail[shape=south_east]":                    {"shape=south_west", "shape=south_west", "shape=north_east"},
		"crafter[orientation=down_east]":            {"orientation=down_south", "orientation=down_west", "orientation=down_east"},
		"somemod:pipe[facing=north,material=brass]": {"facing=east,material=brass", "facing=north,material=brass", "facing=south,material=brass"},
	} {
		state := Parse(text)
		for i, got := range []world.State{Turn(state, 1), FlipX(state), FlipZ(state)} {
			if !Same(got, Parse(state.Name+"["+want[i]+"]")) {
				t.Errorf("%s became %s, want %s", text, Format(got), want[i])
			}
		}
	}
}

func TestEveryValueOfEveryBlockTurnsIntoAValidOneAndBack(t *testing.T) {
	seen := map[string]bool{}
	for name, known := range table() {
		if group := fmt.Sprint(known.properties); !seen[group] {
			seen[group] = true
			for key, values := range known.properties {
				for _, value := range values {
					state := With(world.State{Name: name}, key, value)
					turned := FlipX(Turn(state, 1))
					if _, err := Check(turned, 0); err != nil || !Same(Turn(FlipX(turned), 3), state) {
						t.Errorf("%s became %s: %v", Format(state), Format(turned), err)
					}
				}
			}
		}
	}
	if len(table()) < 1100 {
		t.Errorf("the table has %d blocks", len(table()))
	}
}

func TestCheck(t *testing.T) {
	const v1_20, v1_21, v26_3 = 3465, 4671, 5023
	for _, c := range []struct {
		text    string
		version int
		certain bool
		problem string
	}{
		{"oak_stairs[facing=east]", v1_20, true, ""},
		{"grass", v1_20, true, ""},
		{"grass", v1_21, true, "is called minecraft:short_grass in Minecraft 1.21.11"},
		{"tuff_bricks", v1_20, true, "needs Minecraft 1.21, and the server has 1.20.1"},
		{"oak_plank", v1_21, true, "(similar: oak_planks, "},
		{"stone_brick", v1_21, true, "(similar: stone_bricks, "},
		{"wooden_door", v1_21, true, "_door, "},
		{"oak_slab[half=top]", v1_21, true, "no property half; it has type, waterlogged"},
		{"oak_stairs[facing=up]", v1_21, true, "it can be north, south, west, east"},
		{"oak_plank", v26_3, false, "oak_planks"},
		{"somemod:pipe", v1_21, false, "there is no block somemod:pipe"},
	} {
		certain, err := Check(Parse(c.text), c.version)
		if certain != c.certain || (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%s in %d: got %t, %v", c.text, c.version, certain, err)
		}
	}
}

func TestItems(t *testing.T) {
	for text, want := range map[string]string{
		"oak_slab[type=double]": "oak_slab:2", "oak_door[half=upper]": "", "red_bed": "red_bed:1", "red_bed[part=head]": "",
		"soul_wall_torch": "soul_torch:1", "cobblestone_wall": "cobblestone_wall:1", "potted_poppy": "flower_pot:1 poppy:1",
		"water": "water_bucket:1", "water[level=3]": "", "wheat[age=7]": "wheat_seeds:1", "red_candle[candles=3]": "red_candle:3", "cave_air": "",
	} {
		if got := strings.ReplaceAll(fmt.Sprint(Items(Parse(text))), "minecraft:", ""); got != "map["+want+"]" {
			t.Errorf("%s takes %s, want %s", text, got, want)
		}
	}
}

func TestNatureDoesNotLookBuilt(t *testing.T) {
	for want, texts := range map[bool]string{
		false: "stone deepslate grass_block oak_log oak_leaves iron_ore raw_iron_block sandstone terracotta moss_carpet smooth_basalt torchflower water snow",
		true:  "oak_planks stone_bricks glass_pane oak_leaves[persistent=true] wall_torch white_wool iron_block stripped_oak_log somemod:ash_planks",
	} {
		for text := range strings.FieldsSeq(texts) {
			if LooksBuilt(Parse(text)) != want {
				t.Errorf("%s: want %t", text, want)
			}
		}
	}
}

func FuzzAParsedStateHasANamespace(f *testing.F) {
	f.Add("oak_stairs[facing=west, half=top]{a:1}")
	f.Fuzz(func(t *testing.T, text string) {
		if state := Parse(text); !strings.Contains(state.Name, ":") || strings.Contains(state.Name, "[") {
			t.Errorf("%q names %q", text, state.Name)
		}
	})
}
