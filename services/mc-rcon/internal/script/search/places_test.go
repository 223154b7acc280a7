package search

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

// untouchedServer fails the test on any command.
type untouchedServer struct{ t *testing.T }

func (s untouchedServer) Run(_ context.Context, command string) (string, error) {
	s.t.Errorf("the server was sent %q", command)
	return "", errors.ErrUnsupported
}

func TestPlacesAreFoundInGeneratedLandWithoutTheServer(t *testing.T) {
	t.Parallel()
	box := func(x1, z1, x2, z2 int) world.Box {
		return world.Box{Min: world.Pos{X: x1, Y: 60, Z: z1}, Max: world.Pos{X: x2, Y: 70, Z: z2}}
	}
	land := func(chunk *worldtest.Chunk, biome string) *worldtest.Chunk {
		return chunk.Block(chunk.Pos.X*16, 70, chunk.Pos.Z*16, "minecraft:stone").Biome("minecraft:" + biome)
	}
	c := toolboxtest.New(t, worldtest.New(t,
		land(worldtest.Full(0, 0), "plains").Structure("minecraft:village_plains", box(0, 0, 9, 9), box(-20, 5, 0, 40)),
		land(worldtest.Full(3, 0), "desert"), land(worldtest.Full(5, 0), "desert"), land(worldtest.Full(40, 0), "desert"),
		land(worldtest.Full(6, 0), "snowy_plains").Structure("minecraft:igloo", box(96, 0, 100, 4)),
		land(worldtest.Unfinished(1, 0), "desert").Structure("minecraft:mansion", box(16, 0, 30, 9)),
	))
	c.RCON = untouchedServer{t}
	find := func(args string) placesResult { return toolboxtest.Run[placesResult](c, "find_places", args) }

	const village = `{"kind":"structure","id":"minecraft:village_plains","x":-5,"y":65,"z":20,"distance":21,"box":{"min":{"x":-20,"y":60,"z":0},"max":{"x":9,"y":70,"z":40}}}`
	const nearDesert, farDesert = `{"kind":"biome","id":"minecraft:desert","x":48,"y":70,"z":0,"distance":48}`, `{"kind":"biome","id":"minecraft:desert","x":640,"y":70,"z":0,"distance":640}`
	for args, want := range map[string]string{
		`{"structure":"village"}`:                     village,
		`{"biome":"desert"}`:                          nearDesert + "," + farDesert,
		`{"biome":"Desert","x":0,"z":0,"radius":639}`: nearDesert,
		`{"biome":"snowy_tundra","x":96,"z":0}`:       `{"kind":"biome","id":"minecraft:snowy_plains","x":96,"y":70,"z":0,"distance":0}`,
		`{"structure":"mansion"}`:                     ``,
	} {
		if got := find(args); asJSON(got.Places) != "["+want+"]" || got.Total != len(got.Places) {
			t.Errorf("%s: got %s", args, asJSON(got))
		}
	}
	first := find(`{"biome":"desert","limit":1}`)
	if second := find(`{"biome":"desert","limit":1,"cursor":"` + first.NextCursor + `"}`); asJSON(second.Places) != "["+farDesert+"]" || second.Total != 2 {
		t.Errorf("got %s", asJSON(second))
	}
	for args, want := range map[string]string{
		`{"biome":"dessert"}`: "Did you mean minecraft:desert?", `{"structure":"iglo"}`: "Did you mean minecraft:igloo?", `{}`: "desert, plains, snowy_plains",
		`{"biome":"village"}`: "Pass it as structure", `{"structure":"desert"}`: "Pass it as biome",
	} {
		if note := find(args).Note; !strings.Contains(note, want) {
			t.Errorf("%s: the note is %q", args, note)
		}
	}
}

func TestAStructureIsFoundFromTheNextRegion(t *testing.T) {
	t.Parallel()
	box := world.Box{Min: world.Pos{X: 500}, Max: world.Pos{X: 599, Z: 9}}
	c := toolboxtest.New(t, worldtest.New(t, worldtest.Full(31, 0).Structure("minecraft:village_plains", box), worldtest.Full(34, 0)))
	if got := toolboxtest.Run[placesResult](c, "find_places", `{"structure":"village","x":550,"z":0,"radius":20}`); got.Total != 1 {
		t.Errorf("got %s", asJSON(got))
	}
}
