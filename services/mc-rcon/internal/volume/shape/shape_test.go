package shape

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const dataVersion = 4671

func prepare(t *testing.T, steps string, at volume.Placement) (*Plan, error) {
	var list []Step
	if err := json.Unmarshal([]byte("["+steps+"]"), &list); err != nil {
		t.Fatal(err)
	}
	return Prepare(t.Context(), list, at, Resources{
		CheckBlock: func(state world.State) error {
			_, err := block.Check(state, dataVersion)
			return err
		},
		Template: func(string) (*volume.Volume, error) {
			template := volume.New(world.Box{Max: world.Pos{X: 2}}, dataVersion)
			for x, text := range []string{"stone", "air", "oak_stairs[facing=east]"} {
				template.Set(volume.Block{Pos: world.Pos{X: x}, State: block.Parse(text)})
			}
			return template, nil
		},
	})
}

// flatLand is dirt below y 0, and air from there up.
func flatLand(box world.Box) (*volume.Volume, error) {
	land := volume.New(box, dataVersion)
	ids := map[bool]volume.StateID{true: land.ID(block.Parse("dirt")), false: land.ID(block.Parse("cave_air"))}
	for p := range volume.Positions(box) {
		land.SetID(p, ids[p.Y < 0])
	}
	return land, nil
}

func draw(t *testing.T, steps string, at volume.Placement) *volume.Volume {
	t.Helper()
	plan, err := prepare(t, steps, at)
	if err != nil {
		t.Fatal(err)
	}
	ground, _ := flatLand(volume.Grow(plan.Box, 1))
	drawn, err := plan.Draw(t.Context(), Land{Ground: ground, Read: flatLand, DataVersion: dataVersion})
	if err != nil {
		t.Fatal(err)
	}
	return drawn
}

// sketch writes a volume with | between layers and / between rows. Stairs are arrows that point
// the way they rise, slabs are _, " or =, air is a dot, and other blocks are their first letter.
func sketch(v *volume.Volume) string {
	var text strings.Builder
	for p := range volume.Positions(v.Box) {
		switch {
		case p.X != v.Box.Min.X || p == v.Box.Min:
		case p.Z == v.Box.Min.Z:
			text.WriteString("|")
		default:
			text.WriteString("/")
		}
		switch b, isSet := v.At(p); {
		case !isSet:
			text.WriteString(" ")
		case b.State.IsAir():
			text.WriteString(".")
		case strings.HasPrefix(block.Property(b.State, "shape"), "outer"):
			text.WriteString("+")
		case block.EndsWith(b.State.Name, "stairs"):
			text.WriteString(map[string]string{"north": "^", "east": ">", "south": "v", "west": "<"}[block.Property(b.State, "facing")])
		case block.EndsWith(b.State.Name, "slab"):
			text.WriteString(map[string]string{"bottom": "_", "top": `"`, "double": "="}[block.Property(b.State, "type")])
		default:
			text.WriteString(world.ShortName(b.State.Name)[:1])
		}
	}
	return text.String()
}

func TestEachKindOfStep(t *testing.T) {
	const cube, stone = `"from":[2,2,2],"to":[0,0,0]`, `,"block":"stone"}`
	for steps, want := range map[string]string{
		`{"type":"block","at":[1,2,3]` + stone:                                        "s",
		`{"type":"box",` + cube + stone:                                               "sss/sss/sss|sss/sss/sss|sss/sss/sss",
		`{"type":"box","hollow":true,` + cube + stone:                                 "sss/sss/sss|sss/s.s/sss|sss/sss/sss",
		`{"type":"box","inside":"water",` + cube + stone:                              "sss/sss/sss|sss/sws/sss|sss/sss/sss",
		`{"type":"box","from":[0,-1,0],"to":[0,0,0],"match":"air"` + stone:            " |s",
		`{"type":"walls",` + cube + stone:                                             "sss/s s/sss|sss/s s/sss|sss/s s/sss",
		`{"type":"line","from":[0,0,1],"to":[3,0,0]` + stone:                          "  ss/ss  ",
		`{"type":"sphere","at":[0,0,0],"radius":1,"inside":"keep"` + stone:            " s /sss/ s |sss/s s/sss| s /sss/ s ",
		`{"type":"dome","at":[0,0,0],"radius":1,"hollow":true` + stone:                "sss/s.s/sss| s /sss/ s ",
		`{"type":"cylinder","at":[0,0,0],"radius":2,"height":1,"hollow":true` + stone: " sss /s...s/s...s/s...s/ sss ",
		`{"type":"cylinder","at":[0,0,0],"radius":0.5,"height":3,"axis":"x"` + stone:  "sss",

		`{"type":"roof","from":[0,0,0],"to":[2,0,2],"block":"oak_stairs","gable":"bricks"}`:            "vvvvv/     /     /     /^^^^^|     /vvvvv/ b b /^^^^^/     |     /     /_____/     /     ",
		`{"type":"roof","from":[0,0,0],"to":[1,0,2],"block":"oak_stairs","overhang":0}`:                "></></><",
		`{"type":"roof","from":[0,0,0],"to":[2,0,2],"block":"oak_stairs","overhang":0,"style":"hip"}`:  "+v+/> </+^+|   / _ /   ",
		`{"type":"roof","from":[0,0,1],"to":[1,0,0],"block":"oak_stairs","overhang":0,"style":"shed"}`: "  /^^|^^/  ",
		`{"type":"roof","from":[0,0,0],"to":[2,0,2],"block":"oak_slab","overhang":0,"gable":"bricks"}`: `___/="=/___`,

		`{"type":"layers","legend":{"#":"stone","é":"bricks"},"layers":[["#é","."],["", " #"]]}`: "sb/. |  / s",
		`{"type":"template","template":"a","rotation":"clockwise_90"}`:                           "s/./v",
		`{"type":"template","template":"a","mirror":"front_back","skip_air":true}`:               "< s",

		`{"type":"template","template":"a"},{"type":"replace","from":[0,-1,0],"to":[2,0,0],"match":"dirt,stone","block":"bricks"}`:             "bbb|b.>",
		`{"type":"template","template":"a"},{"type":"replace","from":[0,0,0],"to":[2,0,0],"match":"oak_stairs[facing=west]","block":"bricks"}`: "s.>",
		`{"type":"template","template":"a"},{"type":"copy","from":[0,-1,0],"to":[2,0,0],"at":[3,-1,0],"rotation":"180"}`:                       "   ddd|s.><.s",
	} {
		if got := sketch(draw(t, steps, volume.Placement{})); got != want {
			t.Errorf("%s\n got %q\nwant %q", steps, got, want)
		}
	}
}

func TestBlocksAreCompletedAsAPlayerWouldPlaceThem(t *testing.T) {
	drawn := draw(t, `{"type":"layers","legend":{"D":"oak_door","B":"red_bed[facing=west]","L":"oak_leaves","G":"glass_pane","#":"stone","S":"oak_stairs[facing=east,half=top]"},
		"layers":[["D D BB L", " B", "#GG S"], ["  D"]]},
		{"type":"replace","from":[4,0,2],"to":[4,0,2],"match":"oak_stairs","block":"brick_stairs"},
		{"type":"roof","from":[0,5,0],"to":[2,5,2],"block":"oak_stairs","style":"hip","overhang":0}`, volume.Placement{})
	for p, want := range map[world.Pos]string{
		{}: "oak_door", {Y: 1}: "oak_door[half=upper]", {X: 2}: "oak_door", {X: 2, Y: 1}: "oak_door[half=upper]", {X: 2, Y: 2}: "",
		{X: 5}: "red_bed[facing=west]", {X: 4}: "red_bed[facing=west,part=head]", {X: 3}: "", {Z: 1}: "red_bed[facing=west,part=head]",
		{X: 7}: "oak_leaves[persistent=true]", {X: 1, Z: 2}: "glass_pane[east=true,west=true]", {X: 2, Z: 2}: "glass_pane[west=true]",
		{X: 4, Z: 2}: "brick_stairs[facing=east,half=top]", {Y: 5}: "oak_stairs[facing=south,shape=outer_left]", {X: 2, Y: 5}: "oak_stairs[facing=south,shape=outer_right]",
	} {
		if got, isSet := drawn.At(p); isSet != (want != "") || isSet && !block.Same(got.State, block.Parse(want)) {
			t.Errorf("at %v: got %s, want %s", p, block.Format(got.State), want)
		}
	}
}

func TestAMixKeepsItsWeightsAndItsPattern(t *testing.T) {
	const steps = `{"type":"box","from":[0,0,0],"to":[99,0,99],"block":"70% stone, 20%oak_stairs[facing=east, half=top],10%minecraft:Tuff"}`
	drawn := draw(t, steps, volume.Placement{})
	for name, want := range map[string]int{"stone": 7000, "oak_stairs": 2000, "tuff": 1000} {
		if got := drawn.Counts()["minecraft:"+name]; got < want-200 || got > want+200 {
			t.Errorf("%d of %s, want about %d", got, name, want)
		}
	}
	if sketch(drawn) != sketch(draw(t, steps, volume.Placement{Origin: world.Pos{X: 77, Y: 5}})) {
		t.Error("the same steps gave another pattern")
	}
}

func TestATurnedBuildIsTheSameBuildTurned(t *testing.T) {
	const steps = `{"type":"roof","from":[0,3,0],"to":[5,3,3],"block":"oak_stairs,brick_stairs","style":"hip"},
		{"type":"layers","legend":{"D":"oak_door","B":"red_bed","F":"oak_fence"},"layers":[["D","FF B"]]},
		{"type":"template","template":"a","at":[1,1,1],"rotation":"clockwise_90"},
		{"type":"replace","from":[-1,2,-1],"to":[6,4,4],"match":"oak_stairs[facing=north]","block":"stone_stairs"},
		{"type":"copy","from":[0,0,0],"to":[5,4,3],"at":[9,0,0],"mirror":"left_right"}`
	plain := draw(t, steps, volume.Placement{})
	for _, rotation := range []string{volume.None, volume.Clockwise90, volume.Half, volume.Counterclockwise90} {
		for _, mirror := range []string{volume.None, volume.LeftRight, volume.FrontBack} {
			at := volume.Placement{Origin: world.Pos{X: -40, Z: 9}, Rotation: rotation, Mirror: mirror}
			got, want := draw(t, steps, at), at.Apply(plain)
			if got.Differing(want).Count() > 0 || got.Count() != want.Count() {
				t.Errorf("%+v:\n got %s\nwant %s", at, sketch(got), sketch(want))
			}
		}
	}
}

func TestBadStepsAreExplained(t *testing.T) {
	const box = `{"type":"box","from":[0,0,0],"to":[1,1,1],"block":`
	for steps, want := range map[string]string{
		``:                                 "There are no steps",
		`{"type":"pyramid"}`:               "must be one of block, box, copy",
		`{"type":"box","block":"stone"}`:   "from is missing; it needs from, to, block, and may have hollow",
		box + `"stone","radius":3}`:        "it takes no radius",
		box + `"chest{Items:[]}"}`:         "braces are not accepted",
		box + `"stone run op Kim;"}`:       "is not a block like",
		box + `"0%stone"}`:                 "no block with a weight",
		box + `"stne"},` + box + `"glas"}`: "Step 2 (box): there is no block minecraft:glas (similar: glass",
		box + `"stone","match":"dirtt"}`:   "similar: dirt",
		`{"type":"layers","legend":{"ab":"stone"},"layers":[["a"]]}`:          "not one character",
		`{"type":"layers","legend":{"a":"stone"},"layers":[["a"],["","ax"]]}`: "lacks 'x', which is in row 2 of layer 2",
		`{"type":"sphere","at":[0,0,0],"radius":-1,"block":"stone"}`:          "above 0",
		`{"type":"sphere","at":[0,0,0],"radius":4000,"block":"stone"}`:        "smaller parts",
		`{"type":"block","at":[0,0,9000000000000000000],"block":"stone"}`:     "outside the world",
	} {
		if _, err := prepare(t, steps, volume.Placement{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", steps, err, want)
		}
	}
}
