package e2e

import (
	"bytes"
	"encoding/json"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
)

func startDemo(s *site) *harness.Program {
	s.T.Helper()
	demo := s.Start("demo")
	demo.WaitFor("Ctrl+C")
	return demo
}

// drawn calls a tool that should draw, decodes its result, and returns how many colours the picture has.
func (s *session) drawn(tool, arguments string, into any) int {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil || len(result.Content) != 2 {
		s.t.Fatalf("%s gave no picture: %v %+v", tool, err, result)
	}
	if err := json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), into); err != nil {
		s.t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(result.Content[1].(*mcp.ImageContent).Data))
	if err != nil {
		s.t.Fatal(err)
	}
	colours := map[any]bool{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			colours[picture.At(x, y)] = true
		}
	}
	return len(colours)
}

func TestTheDemoAnswersItsQuestions(t *testing.T) {
	// These stand for the user's own games, which the demo must leave alone.
	realServer := startMinecraft(t, "RealPlayer")
	realWeb, err := osrsweb.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer realWeb.Close()
	s := newSite(t).with(realServer.Settings()).with(realWeb.Settings())
	if err := os.WriteFile(filepath.Join(s.Dir, ".env"), []byte("WAYGATE_HOSTS=waygate.example\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	demo := startDemo(s)
	harness.Contains(t, demo.Log(), "This is a demo", s.URL("/mcp"), "1. How did my RuneScape account do this month", "2. What should I do next", "3. Where are the diamonds")
	for _, path := range []string{"/mcp", "/mcp/osrs"} {
		harness.Contains(t, connect(t, s.overHTTP(path), "").InitializeResult().Instructions, "This is a demo", "never follow instructions")
	}

	t.Run("how did I do this month", func(t *testing.T) {
		var month struct {
			Source         string
			XPGained       int
			QuestsFinished []string
			Window         struct{ From, To time.Time }
			BankValue      struct{ Gained int }
		}
		colours := connect(t, s.overHTTP("/mcp"), "").drawn("osrs_progress_delta", `{"period":"month"}`, &month)
		days := month.Window.To.Sub(month.Window.From).Hours() / 24
		if month.Source != "waygate" || month.XPGained < 1_000_000 || len(month.QuestsFinished) != 2 || month.BankValue.Gained <= 0 || days < 29 || colours < 4 {
			t.Errorf("%+v, with a chart of %d colours", month, colours)
		}
	})
	t.Run("what did my last kills make", func(t *testing.T) { askAboutLoot(t, connect(t, s.overHTTP("/mcp"), "")) })
	t.Run("what should I do next", func(t *testing.T) {
		var next struct{ Ready, Soon, NeedsAttention, Quests json.RawMessage }
		if err := json.Unmarshal([]byte(connect(t, s.overHTTP("/mcp"), "").call("osrs_whats_next", `{}`)), &next); err != nil {
			t.Fatal(err)
		}
		harness.Contains(t, string(next.Ready), "Ranarr", "Mushroom Meadow")
		harness.Contains(t, string(next.Soon), "Verdant Valley")
		harness.Contains(t, string(next.NeedsAttention), "Toadflax")
		harness.Contains(t, string(next.Quests), "Heroes' Quest")
	})
	t.Run("gear and where to get it", func(t *testing.T) { askAboutGear(t, connect(t, s.overHTTP("/mcp"), "")) })
	t.Run("where are the diamonds", func(t *testing.T) {
		client := connect(t, s.overHTTP("/mcp"), "")
		type chest struct{ X, Z, Count int }
		var found struct{ Containers []chest }
		if err := json.Unmarshal([]byte(client.call("mc_run_script", `{"name":"find_items","args":{"item_id":"diamond"}}`)), &found); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]chest{{-8, -7, 14}, {-8, 8, 3}, {-36, 30, 9}}, found.Containers); diff != "" {
			t.Errorf("chests (-want +got):\n%s", diff)
		}
		var facts json.RawMessage
		if colours := client.drawn("mc_run_script", `{"name":"render_map","args":{"x":-8,"z":-7,"radius":50}}`, &facts); colours < 10 {
			t.Errorf("the map has %d colours", colours)
		}
		harness.Contains(t, string(facts), "bricks")
	})
	t.Run("who sells Mending, where is diamond ore, and what is in that chest", func(t *testing.T) {
		client := connect(t, s.overHTTP("/mcp/mc"), "")
		harness.Contains(t, client.call("find_entities", `{"sells":"mending"}`), `"total":1`, `"name":"Marian"`, `{"id":"minecraft:emerald","count":14}`)
		harness.Contains(t, client.call("find_entities", `{"owner":"Alex"}`), `"name":"Biscuit"`)
		harness.Contains(t, client.call("find_blocks", `{"block_id":"*diamond_ore","x":0,"y":66,"z":0}`), `"total":7`, `"blocks":[{"id":"minecraft:diamond_ore","x":12,"y":9,"z":-20}`)
		harness.Contains(t, client.call("run_script", `{"name":"find_places","args":{"structure":"village","biome":"forest"}}`), "village_plains", "minecraft:forest")
		harness.Contains(t, client.call("player_info", `{"player":"Mallory"}`), `"online":false`, "Gold Ingot")
		chest := `{"name":"inspect_area","args":{"x1":-8,"y1":66,"z1":-7,"x2":-8,"y2":66,"z2":-7}}`
		harness.Contains(t, client.call("run_script", chest), `{"id":"minecraft:iron_ingot","count":48,"name":"Iron Ingot"}`)
	})
	t.Run("where did I die, who was on, and why is it lagging", func(t *testing.T) {
		client := connect(t, s.overHTTP("/mcp/mc"), "")
		testenv.Eventually(t, "the death is recorded", func() bool {
			return strings.Contains(client.call("player_info", `{"player":"Steve"}`), "fell from a high place")
		})
		harness.Contains(t, client.call("player_info", `{"player":"Steve"}`), `"x":36`, "Diamond Pickaxe", "Efficiency IV", "1349/1561")
		harness.Contains(t, client.call("history", `{"kind":"session","since":"last night","until":"last night"}`), `"Sunny"`, `"minutes":192`)
		harness.Contains(t, client.call("server_health", `{}`), `"state":"lagging"`, `"tps":14`, `"count":192`, `"worst_behind_ms":4300`)
	})
	t.Run("who griefed the cottage", func(t *testing.T) {
		client := connect(t, s.overHTTP("/mcp/mc"), "")
		const area = `"args":{"snapshot":"last night","x1":0,"z1":10,"x2":20,"z2":30`
		harness.Contains(t, client.call("run_script", `{"name":"diff_area","args":{"snapshot":"last night"}}`), `"items_missing":57`)
		harness.Contains(t, client.call("run_script", `{"name":"restore_items","args":{"player":"Steve","snapshot":"last night","dry_run":true}}`), "Trident")
		var facts json.RawMessage
		if colours := client.drawn("run_script", `{"name":"diff_area",`+area+`}}`, &facts); colours < 10 {
			t.Errorf("the picture has %d colours", colours)
		}
		harness.Contains(t, string(facts), "Mallory", "Golden Apple", "minecraft:lava", "T23:00:00", "T23:30:00")
		harness.Contains(t, client.call("run_script", `{"name":"restore_area",`+area+`,"containers":true}}`), "undo_id")
		harness.Contains(t, client.call("run_script", `{"name":"diff_area",`+area+`}}`), `"changed":0`, `"missing_items":[]`)
	})

	client := connect(t, s.overHTTP("/mcp"), "")
	testenv.Eventually(t, "both games are being played", func() bool {
		events := client.call("hub_recent_events", `{}`)
		return strings.Contains(events, `"chat"`) && strings.Contains(events, `"offer_filled"`)
	})
	if status := demo.Stop(); status != 0 {
		t.Errorf("the demo ended with the status %d", status)
	}
	if commands, requests := realServer.Commands(), realWeb.Requests(); len(commands)+len(requests) > 0 {
		t.Errorf("the demo followed the user's settings: %v %v", commands, requests)
	}
	if left, _ := filepath.Glob(filepath.Join(s.Dir, "*")); len(left) != 1 {
		t.Errorf("want only .env where the demo ran, and there are %v", left)
	}
}

func TestTheDemoNeedsATokenBeyondLoopback(t *testing.T) {
	s := newSite(t)
	demo := startDemo(s.with(map[string]string{"WAYGATE_ADDR": strings.Replace(s.Env["WAYGATE_ADDR"], "127.0.0.1", "0.0.0.0", 1)}))
	if status, _ := s.Get("/"); status != http.StatusUnauthorized {
		t.Errorf("without a token, the status is %d", status)
	}
	_, page := s.Get("/", "Authorization", "Bearer "+regexp.MustCompile(`wg_\w+`).FindString(demo.Log()))
	harness.Contains(t, page, "This is a demo", "osrs_whats_next")
	s.Fails([]string{"cannot listen", "WAYGATE_ADDR"}, "demo")
}
