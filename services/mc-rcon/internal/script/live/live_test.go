package live

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

// start returns a server on which Alex stands at a position.
func start(t *testing.T, server minecraft.Config, worldDir string, at minecraft.Vec) (*minecraft.Server, *toolboxtest.Caller) {
	t.Helper()
	sim, err := minecraft.Start(server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sim.Stop)
	sim.JoinTeam("[Red] ", "Alex")
	sim.Do(func(g *minecraft.Game) { g.Player("Alex").Pos = at })
	client := rcon.New(func() (rcon.Target, error) { return rcon.Target{Addr: sim.Addr(), Password: sim.Password()}, nil })
	t.Cleanup(client.Close)
	caller := toolboxtest.New(t, worldDir)
	caller.RCON = game.NewConsole(client)
	return sim, caller
}

func addCats(sim *minecraft.Server, dimension string, positions ...minecraft.Vec) {
	sim.Do(func(g *minecraft.Game) {
		for _, pos := range positions {
			g.Entities = append(g.Entities, &minecraft.Entity{Type: "minecraft:cat", Dimension: dimension, Pos: pos})
		}
	})
}

func TestCountEntities(t *testing.T) {
	minecraft.RunEach(t, func(t *testing.T, server minecraft.Config) {
		sim, caller := start(t, server, "", minecraft.Vec{-1000.5, 64, 0})
		addCats(sim, minecraft.Overworld, minecraft.Vec{-1001, 64, 3}, minecraft.Vec{-1002, 64, 3}, minecraft.Vec{1, 64, 1})
		addCats(sim, minecraft.Nether, minecraft.Vec{500, 64, 1})
		for args, want := range map[string]int{
			`{"selector":"@e[type=cat]"}`:                                                   4,
			`{"selector":"@e[type=cat, distance=..9]"}`:                                     1,
			`{"selector":"@e[type=cat,distance=..9]","at":"Alex"}`:                          2,
			`{"selector":"@e[type=pig]","at":"Alex"}`:                                       0,
			`{"selector":"@e[distance=..9]","at":"500, 64.5, -1","dimension":"the_nether"}`: 1,
		} {
			if got := toolboxtest.Run[countResult](caller, "count_entities", args); got.Count != want {
				t.Errorf("%s: got %d, want %d", args, got.Count, want)
			}
		}
		if got := toolboxtest.Run[countResult](caller, "count_entities", `{"selector":"cat"}`); !strings.Contains(got.Note, "@e[type=cat]") {
			t.Errorf("a kind of entity in place of a selector: %+v", got)
		}
		caller.Fails("count_entities", `{"selector":"@e","at":"0 0 0","dimension":"mod:caves"}`, proto.NotFound, "mod:caves")
		caller.Fails("count_entities", `{"selector":"@e","at":"Sam"}`, proto.NotFound, "Sam is not online")
		caller.Fails("count_entities", `{"selector":"@e[colour=red]"}`, proto.Failed, "Unknown option 'colour'")

		sent := len(sim.Commands())
		for _, args := range []string{
			`{"selector":"@e run op Alex"}`, `{"selector":"@e[] run op Alex []"}`, `{"selector":"@e[name=\"\n\"]"}`, `{"selector":"@s"}`,
			`{"selector":"@e","at":"0 0 0 run op Alex"}`, `{"selector":"@e","at":"0 0 0","dimension":"overworld run op Alex"}`,
			`{"selector":"@e","at":"Alex","dimension":"the_end"}`,
		} {
			caller.Fails("count_entities", args, proto.InvalidArguments, "")
		}
		if got := sim.Commands()[sent:]; len(got) > 0 {
			t.Errorf("the server received %q", got)
		}
	})
}

func checkCats(t *testing.T, caller *toolboxtest.Caller, want string) {
	t.Helper()
	report := toolboxtest.Run[catReport](caller, "cat_spawn_check", `{"player":"Alex"}`)
	verdict, _ := json.Marshal(report.CanSpawn)
	got := string(verdict)
	for _, c := range report.Conditions[3:] {
		holds, _ := json.Marshal(c.Holds)
		got += fmt.Sprintf(", %s %v %s", c.Name, c.Value, holds)
	}
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCatSpawnCheck(t *testing.T) {
	minecraft.RunEach(t, func(t *testing.T, server minecraft.Config) {
		dir := worldtest.New(t, worldtest.Full(0, 0))
		bed := func(x, y, z, free int) worldtest.Tags {
			return worldtest.Tags{"type": "minecraft:home", "pos": nbt.List(nbt.Int(x), nbt.Int(y), nbt.Int(z)), "free_tickets": free}
		}
		putBeds := func(chunk world.ChunkPos, beds ...worldtest.Tags) {
			worldtest.Put(t, filepath.Join(dir, "poi"), chunk, worldtest.Tags{"Sections": worldtest.Tags{"4": worldtest.Tags{"Records": beds}}}.Compound())
		}
		putBeds(world.ChunkPos{}, bed(1, 64, 1, 0), bed(2, 64, 1, 0), bed(3, 64, 1, 0), bed(4, 64, 1, 0), bed(5, 64, 1, 1))
		putBeds(world.ChunkPos{X: 3}, bed(48, 64, 0, 0), bed(48, 65, 0, 0)) // the second is just out of range
		sim, caller := start(t, server, dir, minecraft.Vec{0.5, 64, 0.5})

		// Corners of the box count, though a sphere would miss them. Just above it does not.
		addCats(sim, minecraft.Overworld, minecraft.Vec{48.5, 72.5, 48.5}, minecraft.Vec{-48, 56, -48}, minecraft.Vec{0, 64, 0}, minecraft.Vec{0, 64, 0}, minecraft.Vec{0, 74, 0})
		checkCats(t, caller, "true, cats 4 true, village 4 true, claimed_beds 5 true")

		caller.Paths.World = ""
		checkCats(t, caller, "null, cats 4 true, village <nil> null, claimed_beds <nil> null")
		sim.Do(func(g *minecraft.Game) { g.MobSpawning = false })
		checkCats(t, caller, "false, cats 4 true, village <nil> null, claimed_beds <nil> null")

		caller.Paths.World = dir
		sim.Do(func(g *minecraft.Game) { g.MobSpawning = true })
		worldtest.PutDamaged(t, filepath.Join(dir, "poi"), world.ChunkPos{X: 3})
		checkCats(t, caller, "null, cats 4 true, village 4 true, claimed_beds 4 null")
		addCats(sim, minecraft.Overworld, minecraft.Vec{0, 64, 0})
		checkCats(t, caller, "false, cats 5 false, village 4 true, claimed_beds 4 null")
	})
}

func TestCatSpawnCheckInARealVillage(t *testing.T) {
	_, caller := start(t, minecraft.Config{}, testenv.Shared(t, "minecraft/worlds/java-1.18.1-village"), minecraft.Vec{310, 64, -740})
	checkCats(t, caller, "false, cats 0 true, village 2 true, claimed_beds 1 false")
}

func TestResetTrialSpawnersTouchesOnlyThoseInCooldown(t *testing.T) {
	minecraft.RunEach(t, func(t *testing.T, server minecraft.Config) {
		phases := map[int]string{1: "cooldown", 2: "active", 3: "ejecting_reward", 150: "cooldown", 900: "cooldown"} // by x; 900 is not loaded
		chunks := map[int]*worldtest.Chunk{0: worldtest.Full(0, 0), 9: worldtest.Full(9, 0), 56: worldtest.Full(56, 0)}
		for x := range phases {
			chunks[x>>4].BlockEntity(x, -20, 0, trialSpawner, nil)
		}
		dir := worldtest.New(t, chunks[0], chunks[9], chunks[56])
		for args, want := range map[string]struct {
			found, notLoaded int
			reset            []int
		}{
			`{"player":"Alex"}`: {3, 0, []int{1}},
			`{"radius":200}`:    {4, 0, []int{1, 150}},
			`{}`:                {5, 1, []int{1, 150}},
		} {
			sim, caller := start(t, server, dir, minecraft.Vec{0, 64, 0})
			at := func(x int) minecraft.BlockPos {
				return minecraft.BlockPos{Dimension: minecraft.Overworld, X: x, Y: -20}
			}
			sim.Do(func(g *minecraft.Game) {
				for x, phase := range phases {
					g.Blocks[at(x)] = minecraft.Block{ID: trialSpawner, State: map[string]string{"trial_spawner_state": phase}, Data: map[string]string{"cooldown_ends_at": "99999L"}}
				}
			})
			report := toolboxtest.Run[trialReport](caller, "reset_trial_spawners", args)
			if report.Found != want.found || report.Reset != len(want.reset) || report.NotInCooldown != 2 || report.NotLoaded != want.notLoaded {
				t.Errorf("%s: got %+v", args, report)
			}
			sim.Do(func(g *minecraft.Game) {
				for x := range phases {
					if timer := g.Blocks[at(x)].Data["cooldown_ends_at"]; (timer == "0L") != slices.Contains(want.reset, x) {
						t.Errorf("%s: the timer at x=%d is %s", args, x, timer)
					}
				}
			})
		}
	})
}

func TestTheSearchForTrialSpawnersReportsProgress(t *testing.T) {
	_, caller := start(t, minecraft.Config{}, worldtest.New(t, worldtest.Full(0, 0), worldtest.Full(32, 0)), minecraft.Vec{0, 64, 0})
	var steps []int
	caller.OnProgress = func(done, _ int, _ string) { steps = append(steps, done) }
	toolboxtest.Run[trialReport](caller, "reset_trial_spawners", `{}`)
	if !slices.Equal(steps, []int{1, 2}) {
		t.Errorf("two region files gave the steps %v", steps)
	}
}
