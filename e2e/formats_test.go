package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/sim/model"
)

func blockAt(x int) minecraft.BlockPos {
	return minecraft.BlockPos{Dimension: minecraft.Overworld, X: x, Y: 64}
}

func (s *site) script(name, args string) string {
	s.T.Helper()
	return s.Waygate("call", "mc_run_script", "name="+name, "args="+args)
}

// gives checks a call's result, written without spaces between its fields.
func (s *site) gives(call []string, parts ...string) {
	s.T.Helper()
	var result bytes.Buffer
	check(s.T, json.Compact(&result, []byte(s.Waygate(append([]string{"call"}, call...)...))))
	harness.Contains(s.T, result.String(), parts...)
}

func TestAnEarlierDataFolderOpens(t *testing.T) {
	forEachSample(t, func(t *testing.T, sample sample) {
		c := newChatSite(t, model.Obedient)
		sample.redate(t, sample.copy(c.site, "data", c.Env["WAYGATE_DATA"]))
		c.Up()
		c.gives([]string{"hub_recent_events", "game=mc", "kind=chat"}, `"player":"Alex"`, "my dog is called Rex")
		c.gives([]string{"hub_audit_log", "game=mc"}, "send_message", "Grüße from the past")
		c.ask("Alex", "ai what is my dog called?", "You said")
		if requests := c.model.Requests(); len(requests) != 1 {
			t.Errorf("the model got %d requests, so an old question was answered again", len(requests))
		} else {
			harness.Contains(t, requests[0].Text(), "my dog is called Rex")
		}
		checkWhatNeverExpires(c, sample)
		if sample.Snapshot != "" { // A backup leaves snapshots out.
			c.Waygate("snapshot", "verify")
			exported := filepath.Join(t.TempDir(), "world")
			c.Waygate("snapshot", "export", sample.Snapshot, exported)
			harness.Contains(t, c.Waygate("script", "find_blocks", "block_id=gold_block", "--world-dir", exported), `"total": 2`)
		}
	})
}

func TestAnEarlierBackupOpens(t *testing.T) {
	forEachSample(t, func(t *testing.T, sample sample) {
		restore := func(s *site) { s.Waygate("restore", filepath.Join(sample.dir, "backup.tar.gz")) }
		t.Run("games", func(t *testing.T) {
			c := newChatSite(t, model.Obedient)
			restore(c.site)
			c.Up()
			checkWhatNeverExpires(c, sample)
		})
		t.Run("avatars", func(t *testing.T) {
			a := newAvatarSite(newSite(t), model.Obedient)
			restore(a.site)
			a.Up()
			checkAvatars(a)
		})
	})
}

func checkWhatNeverExpires(c chatSite, sample sample) {
	t := c.T
	for token, want := range map[string]int{
		sample.Token: http.StatusOK, sample.OwnersToken: http.StatusForbidden, sample.RevokedToken: http.StatusUnauthorized, "": http.StatusUnauthorized,
	} {
		if status, body := c.Get("/mc/status", bearer(token)...); status != want {
			t.Errorf("the token %q gets %d, want %d: %s", token, status, want, body)
		}
	}

	checkState(c.site)
	if sample.ExpiredToken != "" {
		if status, _ := c.Get("/mc/status", bearer(sample.ExpiredToken)...); status != http.StatusUnauthorized {
			t.Errorf("the expired token gets %d", status)
		}
		c.gives([]string{"osrs_price_alert"}, `"item":"Abyssal whip"`, `"below":1000`)
		c.gives([]string{"osrs_find_item", "query=whip", "account=Lynx Titan"}, "account-data-exporter")
	}

	// The catalog remembers a spoke that is not running, and its hub user gets in.
	c.WaitForSpoke("dice", "default", "offline")
	harness.Contains(t, c.Waygate("tools"), "dice_roll")
	c.with(map[string]string{"NATS_URL": sample.relocate(c.site, sample.DiceLogin)}).Start("dice")
	c.WaitForSpoke("dice", "default", "ready")

	c.gives([]string{"osrs_find_item", "query=whip", "account=Zezima"}, "Zezima", "Abyssal whip", `"container":"bank"`)
	c.gives([]string{"osrs_progress_delta", "period=session", "chart=false", "account=Zezima"}, `"metric":"woodcutting","kind":"skill","gained":4321,"end":5321`)

	// A friend's link remembers its login, and delivers what it saw while the hub was down.
	c.with(map[string]string{"WAYGATE_DATA": sample.copy(c.site, "friend", t.TempDir())}).Start("osrs-link")
	c.waitForRoute("/osrs/bank", "alice:Alice A", bearer(sample.OwnersToken)...)
	c.waitForRoute("/osrs/bank", "Abyssal whip", bearer(sample.OwnersToken)...)

	c.gives([]string{"mc_read_memory"}, "Spawn is at 0 64 0")
	c.ask("Sam", "ai where do I live?", "You said")
	requests := c.model.Requests()
	harness.Contains(t, requests[len(requests)-1].Text(), "Sam: Sam lives in a birch house") // as a note has it, and history does not

	c.game.Do(func(g *minecraft.Game) { g.Blocks[blockAt(5)] = minecraft.Block{ID: "minecraft:gold_block"} })
	check(t, c.game.KeepTerrain())
	c.adoptWorld()
	c.script("undo_build", `{}`)
	c.script("place_template", `{"template":"nugget","x":9,"y":64,"z":0}`)
	c.game.Do(func(g *minecraft.Game) {
		if undone, placed := g.Blocks[blockAt(5)].ID, g.Blocks[blockAt(9)].ID; undone != "minecraft:stone" || placed != "minecraft:gold_block" {
			t.Errorf("undo left %q, and the template placed %q", undone, placed)
		}
	})
}

// checkState reads the hub itself, since no tool shows the state.
func checkState(s *site) {
	conn, err := bus.Dial(s.Waygate("join", "mcp-front"), slog.New(slog.DiscardHandler))
	check(s.T, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	check(s.T, err)
	stored, _, err := hubstore.Tail(s.T.Context(), js, hubstore.TailQuery{Stream: "WG_STATE", Filter: "wg.state.rsbot.default.avatar-alder", Limit: 10})
	if err != nil || len(stored) != 1 {
		s.T.Fatalf("the avatar has %d states: %v", len(stored), err)
	}
	harness.Contains(s.T, string(stored[0].Data), `"owner":"alice"`, `"state":"stopped"`)
}

// Each service's own tests do the same for the values in its bucket.
func TestANewerFileIsRefusedAndKept(t *testing.T) {
	undo, note := []string{"call", "mc_run_script", "name=undo_build"}, []string{"call", "mc_remember", "content=more", "shared=true"}
	forEachSample(t, func(t *testing.T, sample sample) {
		for file, command := range map[string][]string{
			"data/waygate.json":                    {"up"},
			"data/hub/users.json":                  {"up"},
			"data/hub/key.json":                    {"up"},
			"data/memory/default/server.md":        note,
			"data/mc/default/undo/*.json":          undo,
			"friend/logins/osrs-link/default.json": {"run", "osrs-link"},
			"friend/osrs-link/alice/*-bank.json":   {"run", "osrs-link"},
		} {
			t.Run(file, func(t *testing.T) {
				game := startMinecraft(t)
				check(t, game.KeepTerrain())
				s := newSite(t).with(game.Settings())
				folder, pattern, _ := strings.Cut(file, "/")
				untouched := raiseVersion(t, onlyFile(t, sample.copy(s, folder, s.Env["WAYGATE_DATA"]), pattern))
				if command[0] == "call" {
					s.Up()
				}
				s.Fails([]string{"newer"}, "waygate", command...)
				untouched()
			})
		}
	})
}

func TestANewerArchiveIsRefusedAndKept(t *testing.T) {
	const manifest = `{"v":999}`
	var newer bytes.Buffer
	zipped := gzip.NewWriter(&newer)
	archive := tar.NewWriter(zipped)
	check(t, archive.AddFS(fstest.MapFS{"waygate-backup.json": {Data: []byte(manifest)}}))
	check(t, errors.Join(archive.Close(), zipped.Close()))

	s := newSite(t)
	s.Hub().Stop() // so that there is something to back up
	path := filepath.Join(s.Dir, "later.tar.gz")
	check(t, os.WriteFile(path, newer.Bytes(), 0o600))
	for _, command := range []string{"restore", "backup"} {
		s.Fails([]string{"newer", "upgrade Waygate"}, "waygate", command, path)
	}
	if readText(t, path) != newer.String() {
		t.Error("the archive was changed")
	}
}
