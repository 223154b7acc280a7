package restore

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

type (
	blocks = map[minecraft.BlockPos]minecraft.Block
	tags   = worldtest.Tags
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// newCaller returns an admin with an empty snapshot store.
func newCaller(tb testing.TB, worldDir string) *toolboxtest.Caller {
	caller := toolboxtest.New(tb, worldDir)
	caller.Role, caller.Snapshots.Dir = proto.Admin, testenv.TempDir(tb)
	return caller
}

func snapshotBy(caller *toolboxtest.Caller) string {
	return toolboxtest.Run[Taken](caller, "snapshot_world", `{}`).Snapshot
}

// diff is diffResult as a client decodes it.
type diff struct {
	areaDiff
	coverage
	Snapshot, Note   string
	Changed, Natural int
	Places           []place
}

// counted turns a list of items into a map from name to count.
func counted(items []item.Description) map[string]int {
	counts := map[string]int{}
	for _, d := range items {
		counts[d.Name] += d.Count
	}
	return counts
}

// A server is a simulated game with an admin connected to it over RCON.
type server struct {
	*toolboxtest.Caller
	t   *testing.T
	sim *minecraft.Server
}

// each runs a test on each kind of server. A short run has two, which between them have both
// flavours and both forms of items and blocks.
func each(t *testing.T, test func(*testing.T, *server)) {
	t.Parallel()
	run := func(t *testing.T, config minecraft.Config) {
		t.Parallel()
		test(t, start(t, config))
	}
	if !testing.Short() {
		minecraft.RunEach(t, run)
		return
	}
	for _, config := range []minecraft.Config{{Flavour: minecraft.Vanilla, Version: "1.20.1"}, {Flavour: minecraft.Paper, Version: "26.3", Essentials: true}} {
		t.Run(config.Version, func(t *testing.T) { run(t, config) })
	}
}

func start(t *testing.T, config minecraft.Config) *server {
	config.Dir = testenv.TempDir(t)
	sim, err := minecraft.Start(config)
	must(t, err)
	t.Cleanup(sim.Stop)
	must(t, sim.KeepTerrain())
	client := rcon.New(func() (rcon.Target, error) { return rcon.Target{Addr: sim.Addr(), Password: sim.Password()}, nil })
	t.Cleanup(client.Close)
	s := &server{newCaller(t, filepath.Join(config.Dir, "world")), t, sim}
	s.RCON, s.Paths.Server, s.Log.Path = game.NewConsole(client), config.Dir, filepath.Join(config.Dir, "logs", "latest.log")
	return s
}

func at(x, y, z int) minecraft.BlockPos {
	return minecraft.BlockPos{Dimension: minecraft.Overworld, X: x, Y: y, Z: z}
}

// parse reads a block as commands write it, such as oak_slab[type=top].
func parse(text string) minecraft.Block {
	state := block.Parse(text)
	parsed := minecraft.Block{ID: state.Name}
	if strings.Contains(text, "[") {
		parsed.State = block.Properties(state)
	}
	return parsed
}

// set changes blocks as a player would, without telling Waygate.
func (s *server) set(changes blocks) {
	s.sim.Do(func(g *minecraft.Game) {
		maps.Copy(g.Blocks, changes)
		maps.DeleteFunc(g.Blocks, func(_ minecraft.BlockPos, b minecraft.Block) bool { return b.ID == "minecraft:air" })
	})
}

func (s *server) blocks() (all blocks) {
	s.sim.Do(func(g *minecraft.Game) { all = maps.Clone(g.Blocks) })
	return all
}

func (s *server) atLeast(version string) (is bool) {
	s.sim.Do(func(g *minecraft.Game) { is = g.AtLeast(version) })
	return is
}

// chest returns a chest with some diamonds, in the form that the simulator gives a placed one.
func (s *server) chest(state string, diamonds int) minecraft.Block {
	chest, count := parse("chest["+state+"]"), fmt.Sprintf("Count:%dB", diamonds)
	if s.atLeast("1.20.5") {
		count = fmt.Sprintf("count:%d", diamonds)
	}
	chest.Data = map[string]string{"id": `"minecraft:chest"`, "Items": `[{Slot:0B,id:"minecraft:diamond",` + count + `}]`}
	if diamonds == 0 {
		delete(chest.Data, "Items")
	}
	return chest
}

func sign(text string) minecraft.Block {
	sign := parse("oak_sign[rotation=4]")
	sign.Data = map[string]string{"id": `"minecraft:sign"`, "front_text": `{messages:[` + text + `]}`}
	return sign
}
