package build

import (
	"archive/zip"
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

type (
	blocks = map[minecraft.BlockPos]minecraft.Block
	tags   = worldtest.Tags
)

// A server is a simulated game with a caller connected to it over RCON.
type server struct {
	*toolboxtest.Caller
	t      *testing.T
	sim    *minecraft.Server
	client *rcon.Client
}

// each runs a test against each kind of server.
func each(t *testing.T, test func(*testing.T, *server)) {
	t.Parallel()
	minecraft.RunEach(t, func(t *testing.T, config minecraft.Config) { test(t, start(t, config)) })
}

// anyKind is like each, but with -short it uses only the newest kind of server. It is for a test
// that is not about how the kinds differ, such as one of the order of undos.
func anyKind(t *testing.T, test func(*testing.T, *server)) {
	if !testing.Short() {
		each(t, test)
		return
	}
	t.Parallel()
	test(t, start(t, minecraft.Config{Flavour: minecraft.Paper, Version: "26.3"}))
}

func start(t *testing.T, config minecraft.Config) *server {
	dir := testenv.TempDir(t)
	config.Dir = dir
	sim, err := minecraft.Start(config)
	must(t, err)
	t.Cleanup(sim.Stop)
	must(t, sim.KeepTerrain())
	client := rcon.New(func() (rcon.Target, error) { return rcon.Target{Addr: sim.Addr(), Password: sim.Password()}, nil })
	t.Cleanup(client.Close)
	s := &server{toolboxtest.New(t, filepath.Join(dir, "world"), commandScript), t, sim, client}
	s.Log.Path = filepath.Join(dir, "logs", "latest.log")
	s.RCON, s.Paths.Server, s.Paths.Structures = client, dir, testenv.TempDir(t)
	return s
}

func (s *server) run(script, args string) result {
	s.t.Helper()
	return toolboxtest.Run[result](s.Caller, script, args)
}

func at(x, y, z int) minecraft.BlockPos {
	return minecraft.BlockPos{Dimension: minecraft.Overworld, X: x, Y: y, Z: z}
}

func (s *server) set(more blocks) { s.sim.Do(func(g *minecraft.Game) { maps.Copy(g.Blocks, more) }) }

func (s *server) blocks() (all blocks) {
	s.sim.Do(func(g *minecraft.Game) { all = maps.Clone(g.Blocks) })
	return all
}

func (s *server) forced() (count int) {
	s.sim.Do(func(g *minecraft.Game) { count = len(g.Forced) })
	return count
}

// expect checks the whole world, and that no chunk or staged file is left behind.
func (s *server) expect(want blocks) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.blocks()); diff != "" {
		s.t.Error(diff)
	}
	staged, _ := filepath.Glob(filepath.Join(s.Paths.World, "generated", "waygate", "*", "*"))
	if s.forced() > 0 || len(staged) > 0 {
		s.t.Errorf("left behind: %d force-loaded chunks and %v", s.forced(), staged)
	}
}

// expectNoSpill checks that no container has dropped items, which an undo would duplicate.
func (s *server) expectNoSpill() {
	s.t.Helper()
	s.sim.Do(func(g *minecraft.Game) {
		if len(g.Spilled) > 0 {
			s.t.Errorf("items were dropped at %v", g.Spilled)
		}
	})
}

type rconFunc func(ctx context.Context, command string) (string, error)

func (f rconFunc) Run(ctx context.Context, command string) (string, error) { return f(ctx, command) }

// templateFile returns a template that is 3 wide, 2 high and 5 long, with the
// block in its first corner and gold in the opposite one.
func templateFile(t *testing.T, id string, data tags) []byte {
	template := volume.New(world.Box{Max: world.Pos{X: 2, Y: 1, Z: 4}}, 3465)
	first := volume.Block{State: world.State{Name: id}}
	if data != nil {
		first.Data = data.Compound().Value()
	}
	template.Set(first)
	template.Set(volume.Block{Pos: world.Pos{X: 2, Y: 1, Z: 4}, State: world.State{Name: gold}})
	file, err := template.Template()
	must(t, err)
	return file
}

const gold, stone = "minecraft:gold_block", "minecraft:stone"

func (s *server) addCaptured(name, id string) {
	write(s.t, filepath.Join(s.Paths.Structures, name+".nbt"), templateFile(s.t, id, nil))
}

// generated returns where the server keeps a template that a structure block saved.
func (s *server) generated(namespace, file string) string {
	folder := "structures"
	s.sim.Do(func(g *minecraft.Game) {
		if g.AtLeast("26.1") {
			folder = "structure"
		}
	})
	return filepath.Join(s.Paths.World, "generated", namespace, folder, file)
}

// addJar gives the server a jar with the templates and two structures.
func (s *server) addJar(templates map[string][]byte) {
	files := map[string][]byte{
		"data/minecraft/worldgen/structure/monument.json":       []byte("{}"),
		"data/minecraft/worldgen/structure/village_plains.json": []byte("{}"),
	}
	for name, file := range templates {
		files["data/minecraft/structure/"+name+".nbt"] = file
		s.sim.AddTemplate("minecraft:"+name, file)
	}
	write(s.t, filepath.Join(s.Paths.Server, "versions", "1.21.11", "server-1.21.11.jar"), zipped(s.t, files))
}

func zipped(t *testing.T, files map[string][]byte) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, data := range files {
		file, err := archive.Create(name)
		must(t, err)
		_, err = file.Write(data)
		must(t, err)
	}
	must(t, archive.Close())
	return out.Bytes()
}

func write(t *testing.T, path string, data []byte) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
