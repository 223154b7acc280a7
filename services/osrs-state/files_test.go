package osrsstate_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service/servicetest"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderSettings(folder osrs.Folder, data string) config.Settings {
	return config.Settings{"RUNELITE_DIR": string(folder), "RUNELITE_BRIDGE_HOST": "off", "OSRS_POLL_INTERVAL": "50ms", "WAYGATE_DATA": data}
}

// follow starts a link that follows a folder, and no plugin.
func (w *world) follow(folder osrs.Folder, data string) servicetest.Running {
	return servicetest.Start(w.t, w.hub, linkService, bus.Identity{}, folderSettings(folder, data))
}

func sampleFolder(t *testing.T, edit func(name, text string) string) osrs.Folder {
	folder := osrs.Folder(t.TempDir())
	must(t, folder.CopySamples(testenv.Shared(t, "osrs/runelite"), edit))
	return folder
}

// eventsOf waits for n events of a kind, fails if there are more, and returns the last.
func (w *world) eventsOf(kind string, n int) result {
	w.t.Helper()
	testenv.Eventually(w.t, "the event "+kind, func() bool { return len(w.client.Events(kind)) >= n })
	events := w.client.Events(kind)
	if len(events) != n {
		w.t.Errorf("got %d events %s, want %d", len(events), kind, n)
	}
	return result{w.t, events[n-1].Data}
}

// syncBuffer gathers text from several goroutines.
type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// contentsOf returns the names and contents of all the files in a folder.
func contentsOf(t *testing.T, dir string) string {
	var all strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path) // The hub may remove a temporary file meanwhile.
			fmt.Fprintf(&all, "%s\n%s\n", strings.TrimPrefix(path, dir), data)
		}
		return nil
	}))
	return all.String()
}

// plantSecrets adds a secret to every object of an exporter's file, and to every group of the profile file.
func plantSecrets(name, text string) string {
	if name != osrs.ProfilePath {
		return regexp.MustCompile(`\{\s*"`).ReplaceAllString(strings.ReplaceAll(text, `Users\\player`, "PLANTED"), `{"PLANTEDkey":"PLANTED","`)
	}
	text = strings.ReplaceAll(text, `{"`, `{"PLANTEDkey"\:"PLANTED","`) + "# PLANTED\nwebhook=PLANTED\n"
	for group := range strings.FieldsSeq(`rsprofile killcount personalbest slayer timetracking geoffer grandexchange loottracker
		itemCharge chatcommands questhelper dinkplugin`) {
		text += group + ".rsprofile.3sZgXGwJ.PLANTEDkey=PLANTED\n" + group + ".rsprofile.3sZgXGwJ.PLANTEDnumber=7\n" + group + ".token=PLANTED\n"
	}
	return text + "timetracking.rsprofile.3sZgXGwJ.12083.4774.compost=PLANTED\ngeoffer.rsprofile.4aS513Ro.0=PLANTED\n" +
		"rsprofile.rsprofile.other.accountHash=5\nrsprofile.rsprofile.other.type=STANDARD\nrsprofile.rsprofile.other.displayName=PLANTED@example.org\n" +
		`loottracker.rsprofile.3sZgXGwJ.drops_PLAYER_PLANTED={"type"\:"PLAYER","name"\:"PLANTED","kills"\:1,"first"\:5,"last"\:5,"drops"\:[526,1]}` + "\n"
}

func TestEveryToolWorksFromTheFilesAndNoSecretLeavesThem(t *testing.T) {
	w := newWorld(t)
	folder, data := sampleFolder(t, plantSecrets), t.TempDir()
	for _, name := range []string{
		"credentials.properties", "session", "settings.properties", "logs/client.log", "profiles2/default-1.properties", "profiles2/profiles.json",
		osrs.ProfilePath + ".lck", "account-data-exporter/latest.json", "account-data-exporter/PLANTED.json", "account-data-exporter/notes.txt",
		"character-exporter/Sample Iron/PLANTED.json", "character-exporter/PLANTED/character.json",
	} {
		must(t, folder.Write(name, []byte("killcount.rsprofile.3sZgXGwJ.PLANTED=1\nJX_SESSION_ID=PLANTED\n")))
	}
	before := contentsOf(t, string(folder))
	var seen syncBuffer
	spy := w.hub.Connect(bus.Identity{Service: "osrs-state"})
	_, err := spy.Subscribe("wg.private.osrs.link.*.report", func(msg *nats.Msg) { fmt.Fprintf(&seen, "%s\n", msg.Data) })
	must(t, err)
	must(t, spy.Flush())
	w.state.Stop()
	w.hub.Logger = slog.New(slog.NewTextHandler(&seen, &slog.HandlerOptions{Level: slog.LevelDebug}))
	w.startState()
	link := w.follow(folder, data)

	const main, iron = `{"account":"Sample Main"}`, `{"account":"Sample Iron"}`
	w.await("client_status", nil, "fileSources", `["runelite","quest-helper","account-data-exporter","character-export"]`)
	w.await("bank_snapshot", main, "ageUnknown", "true").has("observedAt", "", "sources.bank.source", "quest-helper", "valuation.cash", "12800000")
	w.call("list_accounts", nil).has("accounts.#", "3", "accounts.#(online==true)", "")
	w.call("find_item", `{"account":"Sample Main","query":"whip"}`).has("matches.0.name", "Abyssal whip", "matches.0.ageSeconds", "")
	w.call("find_item", `{"account":"Sample Iron","query":"ranarr seed"}`).has("matches.0.container", "seedVault")
	w.call("game_state", main).has("slayer.task", "Abyssal demons", `bossKc.bosses.#(name=="Zulrah").kills`, "412", "sources.bossKc.source", "runelite")
	w.call("game_state", `{"account":"Sample Main/seasonal"}`).has("bossKc.bosses.#.kills", "[1500]", "bank.items.0.qty", "900000000")
	w.call("game_state", iron).has("state.accountType", "IRONMAN", "state.loggedIn", "false", "quests.summary.finished", "201", "unknownSections.0", "collectionLog")
	w.call("bank_snapshot", iron).has("items.1.name", "Bandos chestplate").near("observedAt", time.UnixMilli(1782173612072))
	w.call("grand_exchange", main).has("offers.#.item", `["Shark","Abyssal whip","Nature rune"]`)
	w.call("farming_state", main).has(`patches.#(region=="Ardougne").stage`, "4", `patches.#(region=="Lumbridge").needsHealthCheck`, "true", "birdHouses.summary.readyToDismantle", "2")
	w.call("combat_achievements", `{"account":"Sample Iron","tier":"easy"}`).has("totalCompleted", "19")
	w.call("collection_log", iron).has("catalog.Bosses.Kraken.obtainedInViewedPage", "2")
	w.call("solve_requirements", `{"account":"Sample Iron","quest":"Lost City"}`).has("status", "finished")
	w.call("whats_next", main).has("account", "Sample Main", "slayer.sources", `{"bank":{"source":"quest-helper"},"slayer":{"source":"runelite"}}`)
	w.call("money", `{"account":"Sample Main","report":"profit"}`).has("profit.profit", "60000", "profit.tax", "30000", "profit.otherSalesAfterTax", "3740000", "profit.unsoldCost", "35000")
	w.call("money", `{"account":"Sample Main","report":"loot"}`).has("loot.sources.0.value", "2151923647", "notes.0",
		"Abyssal demon has a drop at 2,147,483,647, where RuneLite stops counting, so it made more than is shown.")
	w.call("drops", `{"account":"Sample Main","monster":"Zulrah"}`).has("kills", "412")
	w.refused("money", `{"account":"Sample Iron","report":"flips"}`, proto.InvalidArguments)
	w.refused("bank_snapshot", `{"account":"Sample Main","tab":1}`, proto.InvalidArguments)
	w.call("game_state", main).has("charges.chargedItems.0.charges", "22")
	w.read("diaries").has("account", "Sample Iron", "regions.Varrock.hard.complete", "true")

	var doctor strings.Builder
	for _, finding := range linkService.Doctor(t.Context(), link.Env) {
		fmt.Fprintln(&doctor, finding)
	}
	link.Stop()
	w.state.Stop()
	places := map[string]string{"the hub's storage": contentsOf(t, w.hub.Settings.DataDir()), "the reports and logs": seen.String(), "the doctor's findings": doctor.String()}
	for place, text := range places {
		if !strings.Contains(text, "Sample Main") {
			t.Errorf("the search does not reach %s", place)
		}
	}
	places["the link's folder"] = contentsOf(t, data)
	for place, text := range places {
		// After what was planted come the two account hashes, a profile's key and the exporter's session.
		for _, secret := range []string{"PLANTED", "4821937465019283746", "7310582946173920481", "3sZgXGwJ", "3f2b6c1e"} {
			if lead, _, found := strings.Cut(text, secret); found {
				t.Errorf("%s has %s, after %q", place, secret, lead[max(0, len(lead)-100):])
			}
		}
	}
	if contentsOf(t, string(folder)) != before {
		t.Error("RuneLite's folder was written to")
	}
}

func TestPlayShowsThroughTheFiles(t *testing.T) {
	w := newWorld(t)
	folder, data, start := osrs.Folder(t.TempDir()), t.TempDir(), time.Now()
	profile := osrs.Profile{Hash: 7, Type: "STANDARD", Name: "Zezima", Values: map[string]string{
		"killcount.zulrah": "300", "geoffer.0": `{"itemId":385,"totalQuantity":10,"price":900,"state":"BUYING"}`,
	}}
	profile.SetLoot("Zulrah", 300, start.AddDate(0, -3, 0), start.AddDate(0, 0, -9), 1516, 600)
	must(t, folder.SaveProfiles(profile))
	w.web.SetPlayer(osrsweb.Player{Name: "Zezima", Skills: []osrsweb.Stat{{Name: "Attack", End: osrs.XPFor(49), Level: 49}}})
	link := w.follow(folder, data)
	w.await("game_state", nil, "state.skills.Attack.level", "49").has("sources.state.source", "hiscores", "state.accountType", "", "online", "false")
	const last100 = `{"report":"loot","name":"zul","kills":100}`
	w.call("money", last100).has("loot.sources.0.basis", "average", "loot.value", "38000", "loot.sources.0.drops.0.name", "Yew logs")

	session := osrs.Login{Player: osrs.NewPlayer("Zezima"), World: 302, At: time.Now(), BankSeenAt: time.Now()}
	must(t, folder.ExportData(session))
	w.await("game_state", nil, "sources.state.source", "account-data-exporter").has("online", "true")
	w.await("bank_snapshot", nil, "ownedItems", "3")
	session.XP["Attack"], session.Quests["Druidic Ritual"], session.At = osrs.XPFor(52), "FINISHED", time.Now()
	must(t, folder.ExportData(session))
	w.eventsOf("level_up", 2).has("level", "52", "previousLevel", "50")
	w.eventsOf("quest_finished", 1).has("quest", "Druidic Ritual")
	w.call("money", `{"report":"flips"}`).has("flips.cash", "1000000", `flips.items.#(name=="Shark").marginAfterTax`, "30", `flips.items.#(name=="Abyssal whip")`, "")

	profile.Values["killcount.zulrah"], profile.Values["geoffer.0"] = "400", `{"itemId":385,"quantitySold":10,"totalQuantity":10,"price":900,"spent":9000,"state":"BOUGHT"}`
	profile.SetLoot("Zulrah", 400, start.AddDate(0, -3, 0), time.Now(), 995, 5000, 1516, 700)
	must(t, folder.SaveProfiles(profile))
	w.await("money", last100, "loot.sources.0.basis", "exact").has("loot.value", "24000", "loot.valueAfterTax", "23700")
	w.call("money", `{"report":"loot","days":30}`).has("loot.value", "24000", "loot.sources.0.unplaced.kills", "300")
	w.call("money", `{"report":"loot","days":1}`).has("loot.value", "24000", "loot.sources.0.basis", "exact")
	w.eventsOf("offer_filled", 1).has("item", "Shark", "coins", "9000")

	// Everything restarts, and the player has changed name meanwhile.
	link.Stop()
	w.state.Stop()
	profile.Name = "Lynx Titan"
	must(t, folder.SaveProfiles(profile))
	w.startState()
	w.follow(folder, data)
	w.await("list_accounts", nil, "accounts.#.account", `["Lynx Titan"]`)
	w.call("money", last100).has("loot.value", "24000")
	reply := w.client.MustCall("progress_delta", `{"period":"day"}`, nil)
	if gains := gjson.GetBytes(reply.Result, "gains.#.gained").Raw; gains != fmt.Sprintf("[%d,100]", osrs.XPFor(52)-osrs.XPFor(49)) || len(reply.PNG) == 0 {
		t.Errorf("got the gains %s, and a chart of %d bytes", gains, len(reply.PNG))
	}
	w.eventsOf("offer_filled", 1)
	w.eventsOf("level_up", 2)
}

func TestThePluginWorksBesideTheFiles(t *testing.T) {
	w := newWorld(t)
	folder, game, player := osrs.Folder(t.TempDir()), startPlugin(t), osrs.NewPlayer("Zezima")
	must(t, folder.SaveProfiles(osrs.Profile{Hash: 7, Type: "STANDARD", Name: "Zezima", Values: map[string]string{"killcount.zulrah": "5", "killcount.obor": "9"}}))
	must(t, folder.ExportData(osrs.Login{Player: player, World: 302, At: time.Now().Add(-time.Hour), BankSeenAt: time.Now().Add(-time.Hour)}))
	servicetest.Start(t, w.hub, linkService, bus.Identity{}, linkSettings(game, config.Settings{"RUNELITE_DIR": string(folder)}))
	game.Login(player)
	w.await("game_state", nil, "sources.bossKc.source", "mcp-server-plugin").has("bossKc.bosses.#.kills", "[9,0,12]", "sources.bank.source", "account-data-exporter")
	game.OpenBank()
	w.await("bank_snapshot", nil, "sources.bank.source", "mcp-server-plugin")
	w.call("list_accounts", nil).has("accounts.#", "1")
}

func TestTheHiscoresShowAnIronman(t *testing.T) {
	w := newWorld(t)
	folder := osrs.Folder(t.TempDir())
	must(t, folder.SaveProfiles(osrs.Profile{Hash: 7, Type: "STANDARD", Name: "Iron Sample"}))
	w.follow(folder, t.TempDir())
	w.await("game_state", nil, "state.accountType", "IRONMAN")
}

func TestAnAccountThatFindsNoRoomIsNamed(t *testing.T) {
	w := newWorld(t)
	folder := osrs.Folder(t.TempDir())
	var profiles []osrs.Profile
	for hash := range int64(21) {
		profiles = append(profiles, osrs.Profile{Hash: hash, Type: "STANDARD", Name: fmt.Sprint("Alt ", hash)})
	}
	must(t, folder.SaveProfiles(profiles...))
	w.follow(folder, t.TempDir())
	w.await("client_status", nil, `leftOut.#(%"runelite, Alt *: Waygate keeps 20 accounts*")#|#`, "1")
}

func TestAPriceAlertBelongsToItsOwnerAndFiresOnce(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.as("alice"), w.as("bob")
	const whip = `{"item":"whip","below":1400000}`
	caller{t, alice.client.As(proto.Read)}.refused("price_alert", whip, proto.Forbidden)
	alice.refused("price_alert", `{"item":"whip"}`, proto.InvalidArguments)
	alice.refused("price_alert", `{"item":"rune plate","below":5}`, proto.InvalidArguments)
	alice.refused("price_alert", `{"item":"fire cape","below":5}`, proto.NotFound)
	id := alice.call("price_alert", whip).has("set.item", "Abyssal whip", "price", "1500000").get("set.id").Str
	alice.call("price_alert", whip).has("alerts.#", "1")
	bob.refused("price_alert", `{"remove":"`+id+`"}`, proto.NotFound)
	id = bob.call("price_alert", whip).has("alerts.#", "1").get("set.id").Str
	bob.call("price_alert", `{"remove":"`+id+`"}`).has("alerts", "[]")

	w.state.Stop()
	must(t, os.RemoveAll(filepath.Join(w.hub.Settings.DataDir(), "cache")))
	w.web.SetItems([]osrsweb.Item{{ID: 4151, Name: "Abyssal whip", High: 1_390_000, Low: 1_380_000}})
	w.startState()
	w.eventsOf("price_alert", 1).has("item", "Abyssal whip", "price", "1390000", "below", "1400000")
	if owner := w.client.Events("price_alert")[0].Owner; owner != "alice" {
		t.Errorf("the event is for %q", owner)
	}
	w.as("alice").await("price_alert", nil, "alerts", "[]")
}

func TestDoctorSaysWhichPluginWouldAddWhat(t *testing.T) {
	t.Parallel()
	folder := osrs.Folder(t.TempDir())
	settings := folderSettings(folder, t.TempDir())
	must(t, folder.SaveProfiles(osrs.Profile{Hash: 7, Type: "STANDARD", Name: "Zezima"}))
	examine(t, linkService, settings, false, "RuneLite's profiles: Zezima", "Account Data Exporter: no account found; it would add levels, the bank")
	must(t, folder.ExportData(osrs.Login{Player: osrs.NewPlayer("Zezima"), At: time.Now()}))
	examine(t, linkService, settings, false, "Account Data Exporter: Zezima", "Character Export: no account found")
	must(t, folder.Write("account-data-exporter/Zezima.json", []byte("{")))
	examine(t, linkService, settings, true, "account-data-exporter, zezima: it is half written")
	examine(t, linkService, folderSettings(folder+"/absent", t.TempDir()), true, "there is none at")
	examine(t, linkService, folderSettings(folder+"/profiles2", t.TempDir()), false, "has no profiles2")
	examine(t, linkService, folderSettings("off", t.TempDir()), false, "not followed")
}
