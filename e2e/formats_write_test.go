package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
)

var newSample = flag.String("write-formats", "", "write a sample of the stored formats to this new folder of "+samplesDir)

// TestWriteASampleOfTheStoredFormats uses every part of the built programs, and keeps what they stored.
func TestWriteASampleOfTheStoredFormats(t *testing.T) {
	if *newSample == "" {
		t.Skip("it runs only with -write-formats")
	}
	target := filepath.Join(samplesDir, *newSample)
	if _, err := os.Stat(target); err == nil {
		t.Fatalf("%s exists. A sample stands for data that people have, so it never changes: choose a new name", target)
	}
	out := t.TempDir()
	runelite, settings := startRuneLite(t)
	c := newChatSite(t, model.Obedient)
	web, err := osrsweb.Start()
	check(t, err)
	t.Cleanup(web.Close)
	folder := osrs.Folder(t.TempDir())
	check(t, folder.ExportData(osrs.Login{Player: osrs.NewPlayer("Lynx Titan"), World: 302, At: time.Now(), BankSeenAt: time.Now()}))
	settings["RUNELITE_DIR"], settings["OSRS_PRICES_URL"] = string(folder), web.Settings()["OSRS_PRICES_URL"]
	avatars := newAvatarSite(c.with(settings), playOneGoal)
	c.site = avatars.site
	check(t, c.game.KeepTerrain())
	up := c.Up()

	facts := sampleFacts{
		HubAddr:      c.Env["WAYGATE_HUB_ADDR"],
		Token:        c.Waygate("token", "create", "laptop", "--role", "read"),
		OwnersToken:  c.Waygate("token", "create", "alices", "--role", "write", "--owner", "alice"),
		RevokedToken: c.Waygate("token", "create", "lost", "--role", "admin"),
		ExpiredToken: c.Waygate("token", "create", "guest", "--role", "read", "--expires", "1s"),
		DiceLogin:    c.Waygate("join", "dice"),
	}
	c.Waygate("token", "revoke", "lost")
	dice := c.with(map[string]string{"NATS_URL": facts.DiceLogin}).Start("dice")
	c.WaitForSpoke("dice", "default", "ready")
	dice.Stop()
	storeMinecraft(c)
	var taken struct{ Snapshot string }
	check(t, json.Unmarshal([]byte(c.Waygate("script", "snapshot_world")), &taken))
	facts.Snapshot = taken.Snapshot
	storeAnAccount(c.site, runelite)
	c.waitForCall("Lynx Titan", "osrs_list_accounts")
	c.Waygate("call", "osrs_price_alert", "item=Abyssal whip", "below=1000")
	facts.GamePassword = storeAnAvatar(avatars)

	friend := c.with(map[string]string{"WAYGATE_DATA": filepath.Join(out, "friend")})
	friendsGame, settings := startRuneLite(t)
	settings["RUNELITE_DIR"] = "off"
	link := friend.with(settings).Start("osrs-link", "join", c.Waygate("join", "osrs-link", "--owner", "alice"))
	c.waitForRoute("/osrs/health", "LOGIN_SCREEN", bearer(facts.OwnersToken)...)
	c.Waygate("avatars", "export", filepath.Join(out, "avatars.dump"))
	c.Waygate("backup", filepath.Join(out, "backup.tar.gz"))
	up.Stop()

	// With the hub gone, the link keeps what it sees.
	seen := friendsGame.Requests("/snapshot")
	friendsGame.Login(osrs.NewPlayer("Alice A"))
	friendsGame.OpenBank()
	testenv.Eventually(t, "the link has read the bank", func() bool { return friendsGame.Requests("/snapshot") >= seen+2 })
	link.Stop()
	// Two lists of the game's own would be a third of the sample.
	for _, list := range []string{"collectionCatalog", "combatTasks"} {
		check(t, os.Remove(onlyFile(t, out, "friend/osrs-link/alice/*-"+list+".json")))
	}

	// PostgreSQL's own files belong to its version, and the dump stands for them.
	for _, name := range []string{"rsbot/live", "cache", datadir.LockFile} {
		check(t, os.RemoveAll(filepath.Join(c.Env["WAYGATE_DATA"], name)))
	}
	check(t, os.CopyFS(filepath.Join(out, "data"), os.DirFS(c.Env["WAYGATE_DATA"])))
	facts.Made = time.Now().UTC()
	text, err := json.MarshalIndent(facts, "", "  ")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(out, "facts.json"), append(text, '\n'), 0o600))
	if !t.Failed() {
		check(t, os.CopyFS(target, os.DirFS(out)))
	}
}

func storeMinecraft(c chatSite) {
	c.ask("Alex", "ai my dog is called Rex", "You said")
	c.ask("Sam", `ai call remember {"content":"Sam lives in a birch house"}`, `"shared":false`)
	c.Waygate("call", "mc_remember", "content=Spawn is at 0 64 0", "shared=true")
	c.Waygate("call", "mc_send_message", "text=Grüße from the past")
	c.game.Do(func(g *minecraft.Game) {
		g.Blocks[blockAt(0)] = minecraft.Block{ID: "minecraft:gold_block"}
		g.Blocks[blockAt(5)] = minecraft.Block{ID: "minecraft:stone"}
	})
	c.script("capture_structure", `{"name":"nugget","x1":0,"y1":64,"z1":0,"x2":0,"y2":64,"z2":0}`)
	harness.Contains(c.T, c.script("place_template", `{"template":"nugget","x":5,"y":64,"z":0}`), `"undoable": true`)
}

func storeAnAccount(s *site, runelite *osrs.Plugin) {
	player := osrs.NewPlayer("Zezima")
	player.XP["Woodcutting"] = 1000
	runelite.Login(player)
	runelite.OpenBank()
	s.waitForCall("Abyssal whip", "osrs_find_item", "query=whip", "account=Zezima")
	runelite.Play(func(p *osrs.Player) { p.XP["Woodcutting"] += 4321 })
	s.waitForCall("4321", "osrs_progress_delta", "period=session", "chart=false", "account=Zezima")
	runelite.Logout()
	s.waitForCall("LOGIN_SCREEN", "osrs_client_status")
}

// playOneGoal chops a tree, writes a note and a script, ends its goal, and then thinks for ever.
func playOneGoal(ctx context.Context, request model.Request) model.Reply {
	const write = `cd bots/alder; echo 'Trees are tall.' >> lab_log.md; printf '// Chops a tree.\\nchop()\\n' > offered-skills/chop.ts`
	prompt, answered := request.Question(), len(request.Results()) > 0
	switch {
	case strings.Contains(request.Text(), "Noted."):
		<-ctx.Done()
		return model.Say("Nobody is listening.")
	case strings.Contains(prompt, "Wrap up"):
		return model.Say("Noted.")
	case strings.Contains(prompt, "Cut ten logs") && answered:
		return model.Say("STATUS: done")
	case strings.Contains(prompt, "Cut ten logs"):
		return model.Use(request.Tool("bash"), `{"command":"`+write+`"}`)
	case answered:
		return model.Say("GOAL: Cut ten logs\nSTATUS: continue")
	default:
		return model.Use(request.Tool("execute_code"), `{"bot_name":"alder","code":"return await bot.chopTree()"}`)
	}
}

func storeAnAvatar(a avatarSite) (gamePassword string) {
	a.storeCredential("waygate", "alice")
	a.Waygate("avatars", "budget", "alice", "7.50")
	a.Waygate("avatars", "invite", "bob")
	a.Waygate("avatars", "suspend", "bob")
	a.waitForCall("alder", "rsbot_create_avatar", "avatar=alder", "owner=alice", "engine=claude-code", "direction=Gather wood.")
	a.Waygate("call", "rsbot_start_avatar", "avatar=alder")
	a.waitForCall("Noted.", "rsbot_avatar_log", "avatar=alder")
	a.Waygate("call", "rsbot_stop_avatar", "avatar=alder")
	a.waitForCall(`"state": "stopped"`, "rsbot_avatar_status", "avatar=alder")
	a.waitForCall("625", "rsbot_hiscores", "skill=woodcutting")
	approveTheScript(a)
	return a.world.Record().Logins[0].Password
}

var hiddenField = regexp.MustCompile(`name="(csrf|sha256)" value="([^"]+)"`)

func approveTheScript(a avatarSite) {
	jar, _ := cookiejar.New(nil)
	browser, portal := &http.Client{Jar: jar}, "http://"+a.Env["RSBOT_ADDR"]
	read := func(response *http.Response, err error) string {
		check(a.T, err)
		defer response.Body.Close()
		page, _ := io.ReadAll(response.Body)
		return string(page)
	}
	read(browser.PostForm(portal+"/invite", url.Values{"link": {a.Waygate("avatars", "invite", "operator", "--operator")}})) //nolint:bodyclose // read does
	form := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(read(browser.Get(portal+"/library/1")), -1) { //nolint:bodyclose // read does
		form.Set(field[1], field[2])
	}
	read(browser.PostForm(portal+"/library/1/approve", form)) //nolint:bodyclose // read does
	harness.Contains(a.T, a.Waygate("call", "rsbot_list_skills"), "approved")
}
