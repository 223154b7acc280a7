package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
)

func TestArgumentsAsRealClientsSendThem(t *testing.T) {
	server := startMinecraft(t, "Alex")
	check(t, server.KeepTerrain())
	web, err := osrsweb.Start()
	check(t, err)
	t.Cleanup(web.Close)
	s := newSite(t).with(server.Settings()).with(web.Settings())
	s.Up()

	for name, client := range map[string]*session{"HTTP": connect(t, s.overHTTP("/mcp"), eras[0]), "stdio": connect(t, s.overStdio(), eras[1])} {
		for _, c := range []struct{ tool, arguments, want string }{
			{"mc_run_script", `{"name":"check_chunk_generated","args":"{\"x\":0,\"z\":0}"}`, `"generated":`},
			{"mc_run_script", `{"name":"check_chunk_generated","args":{"x":"0","z":"-1.5","dimension":"","player":null,"undo_id":""}}`, `"generated":`},
			{"mc_run_script", `{"name":"list_structures","args":null,"instance":""}`, `"total":`},
			{"mc_run_script", `{"name":"list_structures","args":""}`, `"total":`},
			{"mc_recent_log", `{"limit":"5","contains":""}`, `"lines":`},
			{"mc_send_message", `{"text":42,"player":null,"instance":null}`, `"messages":1`},
			{"mc_run_command", `{"command":"time set noon","cursor":"","max_bytes":""}`, "6000"},
			{"osrs_ge_price", `{"nameOrId":4151,"account":""}`, "Abyssal whip"},
			{"mc_send_message", `{"text":"a secret","player":""}`, "invalid_arguments: player: an empty string is refused"},
			{"mc_send_message", `{"text":"a secret","playr":"Alex"}`, "did you mean 'player'?"},
			{"mc_run_script", `{"name":"undo_build","args":{"undo_id":""}}`, "invalid_arguments: undo_id: an empty string is refused"},
			{"mc_run_script", `{"name":"undo_build","args":"{\"undoId\":\"a\"}"}`, "did you mean 'undo_id'?"},
			{"mc_run_script", `{"name":"undo_build","args":""}`, "invalid_arguments: args: an empty string is refused"},
			{"mc_run_script", `{"name":"reset_trial_spawners","args":{"player":" "}}`, "invalid_arguments: player: an empty string is refused"},
			{"mc_remember", `{"content":"a note","scope":""}`, "invalid_arguments: scope: an empty string is refused"},
			{"osrs_forget_account", `{"account":""}`, "invalid_arguments: Name the account"},
		} {
			if text, _ := client.try(c.tool, c.arguments); !strings.Contains(text, c.want) {
				t.Errorf("over %s, %s %s gave %.300s; want %q", name, c.tool, c.arguments, text, c.want)
			}
		}
	}
	if slices.ContainsFunc(server.Commands(), func(command string) bool { return strings.Contains(command, "a secret") }) {
		t.Error("a message for one player was sent")
	}

	// The policy judges the converted command, and the audit log shows what ran.
	writer := s.with(map[string]string{"WAYGATE_TOKEN": s.Waygate("token", "create", "writer", "--role", "write")})
	client := connect(t, writer.overStdio(), "")
	refusal, _ := client.try("mc_run_script", `{"name":"rcon","args":"{\"command\":\"op Alex\"}"}`)
	harness.Contains(t, refusal, "approval_required: ", "/-/approvals/")
	client.call("mc_run_script", `{"name":"rcon","args":"{\"command\":\"time set 7\",\"max_bytes\":\"2000\",\"cursor\":null}"}`)
	logged := gjson.Get(s.Waygate("call", "hub_audit_log", "game=mc"), `entries.#(caller=="writer")#.arguments`).Array()
	want := `[{"name":"rcon","args":{"command":"op Alex"}} {"name":"rcon","args":{"command":"time set 7","max_bytes":2000}}]`
	if got := fmt.Sprint(logged); got != want {
		t.Errorf("the audit log shows %s, want %s", got, want)
	}
}

func TestListedSchemasSuitGeminiAndFitEveryScript(t *testing.T) {
	s := newSite(t)
	s.Up()
	client := connect(t, s.overHTTP("/mcp"), "")
	var visit func(path string, node gjson.Result)
	visit = func(path string, node gjson.Result) {
		if node.Get("type").Str == "object" && len(node.Get("properties").Map()) == 0 || node.Get(proto.EmptyKeyword).Exists() {
			t.Errorf("%s is listed as %s", path, node.Raw)
		}
		for key, child := range node.ForEach {
			if child.IsObject() || child.IsArray() {
				visit(path+"."+key.String(), child)
			}
		}
	}
	var scriptArguments gjson.Result
	for tool, err := range client.Tools(t.Context(), nil) {
		check(t, err)
		schema, _ := json.Marshal(tool.InputSchema)
		visit(tool.Name, gjson.ParseBytes(schema))
		if tool.Name == "mc_run_script" {
			scriptArguments = gjson.GetBytes(schema, "properties.args.properties")
		}
	}
	for _, script := range gjson.Get(client.call("mc_list_scripts", "{}"), "scripts").Array() {
		for name := range scriptSchema(t, script.Get("name").Str).Get("properties").ForEach {
			if !scriptArguments.Get(name.Str).Exists() {
				t.Errorf("run_script does not list %s of %s", name, script.Get("name"))
			}
		}
	}
}

func TestAnOSRSRouteServesTheAccountThatIsNamed(t *testing.T) {
	game, settings := startRuneLite(t)
	s := newSite(t).with(settings)
	s.Up()
	for _, name := range []string{"Zezima", "Lynx Titan"} {
		game.Logout()
		game.Login(osrs.NewPlayer(name))
		s.waitForRoute("/osrs/state", name)
	}
	for path, want := range map[string]string{
		"/osrs/state?account=zezima": "Zezima", "/osrs/health?account=Zezima": "Zezima", "/osrs/state?account=Lynx+Titan": "Lynx Titan",
	} {
		if status, body := s.Get(path); status != http.StatusOK || gjson.Get(body, "account").Str != want {
			t.Errorf("%s gave %d %.200s", path, status, body)
		}
	}
	for path, want := range map[string]int{"/osrs/state?account=Nobody": http.StatusNotFound, "/osrs/state?player=Zezima": http.StatusBadRequest} {
		if status, body := s.Get(path); status != want {
			t.Errorf("%s gave %d %.200s", path, status, body)
		}
	}
}

func TestALongOutputComesInPagesOfOneRun(t *testing.T) {
	server := startMinecraft(t)
	var runs atomic.Int64
	output := func(run int64) string { return strings.Repeat(fmt.Sprintf(`run %d says "é"; `, run), 10_000) }
	server.Handle("dump", func(call *minecraft.Call) error {
		call.Reply("%s", output(runs.Add(1)))
		return nil
	})
	s := newSite(t).with(server.Settings())
	s.Up()
	testenv.Eventually(t, "RCON works", func() bool {
		_, _, err := s.Try("waygate", "call", "mc_run_command", "command=list")
		return err == nil
	})
	client := connect(t, s.overHTTP("/mcp/mc"), "")
	var someCursor string
	for tool, form := range map[string]string{"run_command": `%s`, "run_script": `{"name":"rcon","args":%s}`} {
		before := runs.Load()
		var joined strings.Builder
		for arguments := `{"command":"dump"}`; arguments != ""; {
			page := client.call(tool, fmt.Sprintf(form, arguments))
			if len(page) > 50_000 {
				t.Fatalf("%s gave %d bytes", tool, len(page))
			}
			joined.WriteString(gjson.Get(page, "output").Str)
			if arguments = ""; gjson.Get(page, "next_cursor").Exists() {
				someCursor = gjson.Get(page, "next_cursor").Str
				arguments = fmt.Sprintf(`{"cursor":%q}`, someCursor)
			}
		}
		if joined.String() != output(before+1) || runs.Load() != before+1 {
			t.Errorf("%s gave %d bytes in %d runs", tool, joined.Len(), runs.Load()-before)
		}
	}
	whole := gjson.Get(client.call("run_command", `{"command":"dump","max_bytes":1000000}`), "output").Str
	fromShell := gjson.Get(s.Waygate("script", "rcon", "command=dump"), "output").Str // which keeps nothing for a cursor
	if whole != output(3) || fromShell != output(4) {
		t.Errorf("got %d and %d bytes, want %d", len(whole), len(fromShell), len(output(3)))
	}
	client.Close()
	other := s.with(map[string]string{"WAYGATE_TOKEN": s.Waygate("token", "create", "other", "--role", "admin")})
	other.Fails([]string{"not_found", "nothing was run"}, "waygate", "call", "mc_run_command", "cursor="+someCursor)
}
