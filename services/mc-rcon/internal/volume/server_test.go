package volume

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func TestACaptureRestoresWhatEachServerSaved(t *testing.T) {
	minecraft.RunEach(t, func(t *testing.T, config minecraft.Config) {
		config.Dir = t.TempDir()
		server := must(minecraft.Start(config))
		t.Cleanup(server.Stop)
		at := func(x int) minecraft.BlockPos { return minecraft.BlockPos{Dimension: minecraft.Nether, X: x, Y: 40} }
		// On 26.3 the first chunk has a mixed palette, and the second only bare names.
		want := map[minecraft.BlockPos]minecraft.Block{
			at(14): {ID: "minecraft:oak_slab", State: map[string]string{"type": "top"}},
			at(15): {ID: "minecraft:oak_slab"},
			at(16): {ID: stone},
		}
		var dataVersion int
		server.Do(func(g *minecraft.Game) {
			g.Blocks, dataVersion = maps.Clone(want), int(g.DataVersion())
			g.Forced[at(15).Chunk()], g.Forced[at(16).Chunk()] = true, true
		})
		if err := server.KeepTerrain(); err != nil {
			t.Fatal(err)
		}

		w := must(world.Open(filepath.Join(config.Dir, "world")))
		box := world.Between(world.Pos{X: 13, Y: 40}, world.Pos{X: 16, Y: 40})
		template, _, err := Capture{Box: box}.From(t.Context(), must(w.Dimension(world.Nether)))
		if err != nil {
			t.Fatal(err)
		}
		if level := must(w.Level()); template.DataVersion != dataVersion || level != (world.Level{Version: config.Version, DataVersion: dataVersion}) {
			t.Errorf("the template is of version %d, and the world of %+v", template.DataVersion, level)
		}

		server.AddTemplate("test:box", must(template.Template()))
		server.Do(func(g *minecraft.Game) { g.Blocks = map[minecraft.BlockPos]minecraft.Block{at(13): {ID: stone}} })
		client := rcon.New(func() (rcon.Target, error) { return rcon.Target{Addr: server.Addr(), Password: server.Password()}, nil })
		defer client.Close()
		reply := must(client.Run(t.Context(), "execute in minecraft:the_nether run place template test:box 13 40 0"))
		server.Do(func(g *minecraft.Game) {
			if diff := cmp.Diff(want, g.Blocks); diff != "" || !strings.HasPrefix(reply, "Loaded template") {
				t.Errorf("%s\n%s", reply, diff)
			}
		})
	})
}
