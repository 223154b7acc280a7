package mcrcon_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
)

var allScripts = sync.OnceValues(mcrcon.Scripts)

// checkScriptResult checks what run_script gave against the script's own output schema.
func (r *rig) checkScriptResult(request rpc.Request, result json.RawMessage) {
	var run struct{ Name string }
	_ = json.Unmarshal(request.Arguments, &run) // Other tools may have no arguments.
	scripts, _ := allScripts()
	for _, script := range scripts {
		if request.Name == "run_script" && script.Name == run.Name {
			toolboxtest.CheckResult(r.t, script.Contract, result)
		}
	}
}

func TestEveryContractHasItsScript(t *testing.T) {
	scripts, err := allScripts()
	must(t, err)
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(t), "proto/tools/mc/scripts/*.json"))
	if len(paths) == 0 {
		t.Fatal("there are no contracts")
	}
	for _, path := range paths {
		if !slices.ContainsFunc(scripts, func(s toolbox.Script) bool { return s.Name+".json" == filepath.Base(path) }) {
			t.Errorf("no package that mc-rcon imports calls toolbox.Register for %s", filepath.Base(path))
		}
	}
}

// A script's input schema is compiled only when the script first runs.
func TestEveryInputSchemaCompiles(t *testing.T) {
	scripts, err := allScripts()
	must(t, err)
	for _, script := range scripts {
		if _, err := proto.CompileSchema(script.InputSchema); err != nil {
			t.Errorf("%s: %v", script.Name, err)
		}
	}
}

func TestTheListOfScriptsIsShortAndGivesDetailOnRequest(t *testing.T) {
	t.Parallel()
	r := start(t, nil)
	var list struct{ Scripts []json.RawMessage }
	whole := r.MustCall("list_scripts", nil, &list).Result
	t.Logf("%d scripts take %d bytes", len(list.Scripts), len(whole))
	// The second limit keeps room for 37 scripts.
	if len(whole) >= 8000 || len(whole)/len(list.Scripts) > 8000/37 {
		t.Errorf("%d scripts take %d bytes: shorten the first sentences of their descriptions", len(list.Scripts), len(whole))
	}
	if want := `"role":"read","takes":"x z radius biomes? dimension? mark? max_y?"}`; !strings.Contains(string(whole), want) {
		t.Errorf("got %s, want it to hold %s", whole, want)
	}

	var detail struct {
		Scripts []struct {
			Description  string
			Args, Result struct{ Required []string }
		}
	}
	r.MustCall("list_scripts", `{"name":"render_map"}`, &detail)
	if s := detail.Scripts; len(s) != 1 || !strings.Contains(s[0].Description, "1.13") || !slices.Contains(s[0].Args.Required, "radius") || !slices.Contains(s[0].Result.Required, "min_x") {
		t.Errorf("got %+v", detail)
	}
	r.refuses(proto.Read, "list_scripts", `{"name":"nope"}`, proto.NotFound, "render_map")
}

func TestASearchIsAReadOnlyToolWithTheTimeOfRunScript(t *testing.T) {
	t.Parallel()
	tools := map[string]wire.Tool{}
	for _, tool := range start(t, nil).hub.Spoke(address).Manifest.Tools {
		tools[tool.Name] = tool
	}
	run := tools["run_script"]
	for _, name := range []string{"find_blocks", "find_entities", "find_items", "find_block_entities", "render_map", "player_info"} {
		if tool := tools[name]; !tool.ReadOnly() || *tool.Annotations.Destructive || tool.Timeout() != run.Timeout() {
			t.Errorf("%s is listed as %+v", name, tool)
		}
	}
	if !*run.Annotations.Destructive || !strings.Contains(string(run.InputSchema), `"undo_id"`) {
		t.Errorf("run_script is listed as %+v", run)
	}
}

func TestAScriptBehavesTheSameByEitherRoute(t *testing.T) {
	t.Parallel()
	onAnyServer(t, func(t *testing.T, server minecraft.Config) {
		_, r := startWithPlayers(t, server, "")
		var progressed atomic.Bool
		r.Progress = func(wire.ProgressReport) { progressed.Store(true) }
		for _, c := range []struct {
			who              proto.Player
			name, args, want string
		}{
			{operatorPlayer, "find_block_entities", `{"block_id":"chest","x":"1.5","z":0,"limit":2.0,"cursor":null,"dimension":""}`, `"total":1,`},
			{operatorPlayer, "find_items", `{"item_id":"diamond"}`, `"total_items":0,`},
			{operatorPlayer, "render_map", `{"x":0,"z":0,"radius":8}`, `"chunks_drawn":1`},
			{operatorPlayer, "render_map", `{"x":0,"z":0,"radius":2049}`, "radius: maximum"},
			{plainPlayer, "find_items", `{"item_id":"diamond"}`, "hides this"},
			{plainPlayer, "player_info", `{"player":"Alex"}`, "hides this"},
			{plainPlayer, "player_info", `{"player":"Kim"}`, `"health":`},
		} {
			var outcomes []string
			for _, q := range []question{{c.name, c.args}, asScript(c.name, c.args)} {
				progressed.Store(false)
				reply, err := r.InChat(c.who).Call(t.Context(), q.tool, q.args)
				if got := fmt.Sprint(string(reply.Result), err); !strings.Contains(got, c.want) {
					t.Errorf("%s %s: got %s, want %s", q.tool, q.args, got, c.want)
				}
				if c.name == "find_block_entities" {
					testenv.Eventually(t, q.tool+" reports progress", progressed.Load)
				}
				if err != nil {
					outcomes = append(outcomes, string(proto.CodeOf(err)))
				} else {
					outcomes = append(outcomes, fmt.Sprintf("private: %t, picture: %d bytes", reply.Private, len(reply.PNG)))
				}
			}
			if outcomes[0] != outcomes[1] {
				t.Errorf("%s %s: the tool and run_script gave %q", c.name, c.args, outcomes)
			}
		}
		testenv.Eventually(t, "the four refusals are audited", func() bool {
			var refused []string
			for _, record := range r.Audit() {
				refused = append(refused, record.Tool)
			}
			slices.Sort(refused)
			return strings.Join(refused, " ") == "find_items player_info run_script run_script"
		})
	})
}
