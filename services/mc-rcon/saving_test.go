package mcrcon_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
)

const (
	readFiles  = `{"name":"find_block_entities"}`
	placeStone = `{"name":"place_template","args":{"template":"stone","x":1,"y":64,"z":0`
)

// startTerrain starts a server that saves its blocks, of which there is one: stone at 0 64 0.
func startTerrain(t *testing.T, config minecraft.Config) *minecraft.Server {
	t.Helper()
	config.Dir = testenv.TempDir(t)
	game, err := minecraft.Start(config)
	must(t, err)
	t.Cleanup(game.Stop)
	game.Do(func(g *minecraft.Game) {
		g.Blocks[minecraft.BlockPos{Dimension: minecraft.Overworld, Y: 64}] = minecraft.Block{ID: "minecraft:stone"}
	})
	must(t, game.KeepTerrain())
	return game
}

func countSaves(game *minecraft.Server) int {
	return len(slices.DeleteFunc(game.Commands(), func(command string) bool { return !strings.Contains(command, "save-all") }))
}

// gives calls a tool, whose result must hold the text.
func (r *rig) gives(tool, args, text string) {
	r.t.Helper()
	if reply, err := r.Call(r.t.Context(), tool, args); err != nil || !strings.Contains(string(reply.Result), text) {
		r.t.Errorf("%s: got %s, %v; want %s", args, reply.Result, err, text)
	}
}

// script runs a script as `waygate script` does, with the rig's settings.
func (r *rig) script(name, args string) string {
	r.t.Helper()
	result, _, err := mcrcon.RunScript(r.t.Context(), service.Env{Settings: r.settings}, name, json.RawMessage(args), nil)
	must(r.t, err)
	return string(result)
}

func TestReadersShareOneSaveWhateverChanges(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, config minecraft.Config) {
		game := startTerrain(t, config)
		game.Join("Kim")
		r := start(t, withData(t, game.Settings()))
		r.gives("run_script", readFiles, `"saved":true`)
		r.gives("run_command", `{"command":"tellraw @a \"hello\""}`, "output")
		r.gives("run_script", readFiles, `"saved":true`)
		r.gives("run_command", `{"command":"forceload add 500 500"}`, "Marked")
		r.gives("run_script", readFiles, `"saved":false`)
		if result := r.script("find_block_entities", `{}`); !strings.Contains(result, "changed since") || countSaves(game) != 1 {
			t.Errorf("got %s after %q", result, game.Commands())
		}
	})
}

func TestABuilderInspectsTheirOwnChange(t *testing.T) {
	t.Parallel()
	const inspect = `{"name":"inspect_area","args":{"x1":0,"y1":64,"z1":0,"x2":0,"y2":64,"z2":0}}`
	game := startTerrain(t, minecraft.Config{})
	r := start(t, withData(t, game.Settings()))
	r.gives("run_command", `{"command":"forceload add 0 0"}`, "Marked")
	r.gives("run_command", `{"command":"setblock 0 64 0 gold_block"}`, "Changed")
	saves := countSaves(game)
	if got := r.As(proto.Read).MustCall("run_script", inspect, nil).Result; !strings.Contains(string(got), `"saved":false`) {
		t.Errorf("a reader got %s", got)
	}
	for range 2 {
		r.gives("run_script", inspect, `"minecraft:gold_block":1`)
	}
	if countSaves(game) != saves+1 {
		t.Errorf("sent %q", game.Commands())
	}
}

func TestAQuestionFromChatCausesNoSave(t *testing.T) {
	t.Parallel()
	onAnyServer(t, func(t *testing.T, config minecraft.Config) {
		game := startTerrain(t, config)
		game.Join("Kim")
		r := start(t, game.Settings())
		r.Client = r.InChat(proto.Player{Name: "Kim", Verified: true, Operator: true})
		for _, script := range []string{
			readFiles, `{"name":"render_map","args":{"x":0,"z":0,"radius":8}}`, `{"name":"cat_spawn_check","args":{"player":"Kim"}}`,
		} {
			r.gives("run_script", script, `"saved":false`)
		}
		if countSaves(game) != 0 {
			t.Errorf("sent %q", game.Commands())
		}
	})
}

func TestNoSaveIsSentWhileSavingIsOff(t *testing.T) {
	t.Parallel()
	for name, quiet := range map[string]bool{"logged": false, "not logged": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEachServer(t, func(t *testing.T, config minecraft.Config) {
				config.QuietRCON = quiet
				game := startTerrain(t, config)
				// A backup job has a data folder of its own, so only the server can tell Waygate.
				backup := &rig{t: t, settings: withData(t, game.Settings())}
				backup.script("rcon", `{"command":"save-off"}`)
				must(t, game.RotateLog())
				game.Log("A new day")

				alone := &rig{t: t, settings: withData(t, game.Settings())}
				if result := alone.script("find_block_entities", `{}`); !strings.Contains(result, `"saved":false`) {
					t.Errorf("with nothing else running: got %s", result)
				}
				r := start(t, withData(t, game.Settings()))
				r.gives("run_script", readFiles, "save-off")
				r.gives("run_script", `{"name":"capture_structure","args":{"name":"stone","x1":0,"y1":64,"z1":0,"x2":0,"y2":64,"z2":0}}`, `"saved":false`)
				r.refuses(proto.Write, "run_script", placeStone+`}}`, proto.Conflict, "undo=false")
				r.gives("run_script", placeStone+`,"undo":false}}`, "Loaded template")
				if countSaves(game) != 0 {
					t.Errorf("sent %q", game.Commands())
				}

				backup.script("rcon", `{"command":"save-on"}`)
				r.gives("run_script", readFiles, `"saved":true`)
				r.gives("run_command", `{"command":"save-off"}`, "disabled")
				r.gives("run_script", readFiles, `"saved":false`)
			})
		})
	}
}

func TestNoSaveIsSentAfterASaveOffThatSpigotKeepsOutOfTheLog(t *testing.T) {
	t.Parallel()
	game := startTerrain(t, minecraft.Config{Flavour: minecraft.Paper})
	settings := withData(t, game.Settings())
	must(t, os.WriteFile(filepath.Join(settings["MC_DIR"], "spigot.yml"), []byte("commands:\n  silent-commandblock-console: true\n"), 0o600))
	r := start(t, settings)
	r.gives("run_command", `{"command":"save-on"}`, "turned on")
	game.Do(func(g *minecraft.Game) { g.SavingOff = true }) // as a backup does, with no line in the log
	r.gives("run_script", readFiles, "save-off")
	if countSaves(game) != 0 {
		t.Errorf("sent %q", game.Commands())
	}
}

func TestAFreshCopyOfTheWorldIsNotSaved(t *testing.T) {
	t.Parallel()
	onAnyServer(t, func(t *testing.T, config minecraft.Config) {
		game := startTerrain(t, config)
		settings := game.Settings()
		settings["WORLD_DIR"] = testenv.TempDir(t)
		must(t, os.CopyFS(settings["WORLD_DIR"], os.DirFS(filepath.Join(settings["MC_DIR"], "world"))))
		r := start(t, settings)
		r.gives("run_script", readFiles, `"saved":false`)
		r.gives("run_script", readFiles, "a copy")
	})
}

func TestReadersOfACopyShareTheServersSave(t *testing.T) {
	t.Parallel()
	game := startTerrain(t, minecraft.Config{})
	r := start(t, withData(t, game.Settings()))
	r.gives("run_script", readFiles, `"saved":true`)
	for range 2 {
		ofCopy := &rig{t: t, settings: maps.Clone(r.settings)}
		ofCopy.settings["WORLD_DIR"] = testenv.TempDir(t)
		must(t, os.CopyFS(ofCopy.settings["WORLD_DIR"], os.DirFS(filepath.Join(r.settings["MC_DIR"], "world"))))
		if result := ofCopy.script("find_block_entities", `{}`); !strings.Contains(result, "a copy") {
			t.Errorf("got %s", result)
		}
		r.gives("run_script", readFiles, `"saved":true`)
	}
	if saves := countSaves(game); saves != 1 {
		t.Errorf("the server saved %d times", saves)
	}
}

func withData(t *testing.T, settings map[string]string) map[string]string {
	settings["WAYGATE_DATA"] = testenv.TempDir(t)
	return settings
}
