package mcrcon_test

import (
	"bytes"
	"cmp"
	"image/png"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
)

func TestCopyABuildingSeeItAndUndoIt(t *testing.T) {
	t.Parallel()
	onEachServer(t, copyABuildingSeeItAndUndoIt)
}

func copyABuildingSeeItAndUndoIt(t *testing.T, config minecraft.Config) {
	game := startTerrain(t, config)
	r := start(t, game.Settings())
	call := func(tool, args, want string) {
		t.Helper()
		role := proto.Write
		if strings.Contains(args, "save-all") {
			role = proto.Admin
		}
		reply, err := r.As(role).Call(t.Context(), tool, args)
		if err != nil || !strings.Contains(string(reply.Result), want) {
			t.Fatalf("%s: got %s, %v; want %s", args, reply.Result, err, want)
		}
		if strings.Contains(args, "render_map") {
			_, err := png.Decode(bytes.NewReader(reply.PNG))
			must(t, err)
		}
	}
	const (
		place = `{"name":"place_template","args":{"template":"tower","x":100,"y":70,"z":100}}`
		look  = `{"name":"render_map","args":{"x":100,"z":100,"radius":8}}`
	)
	call("run_command", `{"command":"forceload add 0 0"}`, "Marked")
	call("run_command", `{"command":"fill 0 64 0 2 73 2 gold_block"}`, "filled 90")
	call("run_script", `{"name":"capture_structure","args":{"name":"tower","x1":0,"y1":64,"z1":0,"x2":2,"y2":73,"z2":2}}`, `"blocks":90`)
	r.refuses(proto.Read, "run_script", place, proto.Forbidden, "write")
	call("run_script", place, `"undoable":true`)
	call("run_script", look, `"saved":false`) // readers share the save from before the build
	call("run_command", `{"command":"save-all flush"}`, "Saved the game")
	call("run_script", look, `"center":{"y":79,"block":"minecraft:gold_block"`)
	call("run_script", `{"name":"undo_build"}`, `"remaining_total":1`)
	call("run_command", `{"command":"save-all flush"}`, "Saved the game")
	call("run_script", look, `"pixels_per_block":60,"chunks_drawn":1`) // no centre: the air is back
}

func TestABuildAndItsPicturesReachTheCaller(t *testing.T) {
	t.Parallel()
	r := start(t, startTerrain(t, minecraft.Config{}).Settings())
	const walls = `{"name":"build","args":{"x":0,"y":64,"z":0,"steps":[{"type":"layers","legend":{"#":"bricks"},"layers":[["###","# #"]]}]}}`
	r.refuses(proto.Read, "run_script", walls, proto.Forbidden, "write")
	for _, call := range [][3]string{
		{"run_script", walls, `"changed":5`},
		{"render_area", `{"x1":0,"y1":64,"z1":0,"x2":2,"y2":64,"z2":1}`, `"blocks":5`},
	} {
		reply, err := r.As(proto.Write).Call(t.Context(), call[0], call[1])
		must(t, err)
		if _, err := png.DecodeConfig(bytes.NewReader(reply.PNG)); err != nil || !strings.Contains(string(reply.Result), call[2]) {
			t.Errorf("%s: got %s, with a picture that gives %v", call[0], reply.Result, err)
		}
	}
}

func TestAfterABuildAndAFillTheFillIsUndone(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, config minecraft.Config) {
		game := startTerrain(t, config)
		game.Join("Kim")
		r := start(t, withData(t, game.Settings()))
		expect := func(want string) {
			t.Helper()
			var row []string
			game.Do(func(g *minecraft.Game) {
				for x := range 4 {
					row = append(row, cmp.Or(strings.TrimPrefix(g.Blocks[minecraft.BlockPos{Dimension: minecraft.Overworld, X: x, Y: 64}].ID, "minecraft:"), "air"))
				}
			})
			if got := strings.Join(row, " "); got != want {
				t.Fatalf("the row is %q, not %q", got, want)
			}
		}
		r.gives("run_script", `{"name":"capture_structure","args":{"name":"stone","x1":0,"y1":64,"z1":0,"x2":0,"y2":64,"z2":0}}`, `"blocks":1`)
		r.gives("run_script", `{"name":"place_template","args":{"template":"stone","x":1,"y":64,"z":0}}`, `"undoable":true`)
		saves := countSaves(game)
		r.gives("run_command", `{"command":"fill 2 64 0 3 64 0 dirt"}`, "filled 2")
		r.gives("run_command", `{"command":"forceload add 500 500"}`, "Marked")
		// Another process shares the save, and knows of the fill.
		if result := r.script("rcon", `{"command":"setblock 3 64 0 sand"}`); countSaves(game) != saves {
			t.Errorf("got %s after %q", result, game.Commands())
		}
		expect("stone stone dirt sand")
		r.gives("run_script", `{"name":"undo_build"}`, `"undo_id"`)
		expect("stone stone dirt dirt")
		var undone struct {
			RedoID string `json:"redo_id"`
		}
		r.MustCall("run_script", `{"name":"undo_build"}`, &undone)
		expect("stone stone air air")
		r.gives("run_script", `{"name":"undo_build","args":{"undo_id":"`+undone.RedoID+`"}}`, `"name":"fill"`)
		expect("stone stone dirt dirt")

		r.gives("run_command", `{"command":"execute at Kim run setblock ~3 ~ ~ sand"}`, `"undoable":false`)
		r.refuses(proto.Write, "run_script", `{"name":"undo_build"}`, proto.Conflict, "setblock, cannot be undone")
		expect("stone stone dirt sand")
	})
}

func TestADryRunOfAMissingTemplateIsAnError(t *testing.T) {
	t.Parallel()
	r := start(t, startTerrain(t, minecraft.Config{}).Settings())
	r.refuses(proto.Admin, "run_script", `{"name":"place_template","args":{"template":"nonesuch","x":0,"y":64,"z":0,"dry_run":true}}`, proto.NotFound, "nonesuch")
}
