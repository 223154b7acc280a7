package runelite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/testenv"
)

func TestTheSamplesReadAsThePluginsParts(t *testing.T) {
	t.Parallel()
	r := withSamples(t, unedited)
	all := r.read()
	r.says("")

	const main = "Sample Main runelite "
	all.has(t, main+"bossKc", `bosses.#(name=="K'ril Tsutsaroth").kills`, "57", `bosses.#(name=="Zulrah").personalBestSeconds`, "58.2",
		`bosses.#(name=="Vorkath").kills`, "230", `bosses.#(name=="Chambers of Xeric").kills`, "31")
	all.has(t, main+"slayer", "task", "Abyssal demons", "taskRemaining", "83", "area", "Catacombs of Kourend", "streak", "212")
	all.has(t, main+"grandExchange", "offers.#.state", `["BUYING","SOLD","CANCELLED_BUY"]`, "offers.0.quantityFilled", "400", "offers.1.buying", "false",
		"buyLimitUsage.items.0.windowStartedAt", "2026-06-22T22:43:32.0720095Z")
	all.has(t, main+"trades", "trades.#", "4", "trades.1.price", "1410000")
	all.has(t, main+"loot", "sources.#", "5", `sources.#(name=="K'ril Tsutsaroth").drops`, "[[995,412000],[11824,1]]")
	all.has(t, main+"charges", "chargedItems.#.charges", "[22,7]")
	all.has(t, main+"activities", "farmingContract.itemId", "22934")
	// The ranarr was planted at 23:43:32. With ticks 13 minutes early, the last was at 23:27, and four more finish it.
	all.has(t, main+"farming", `patches.#(region=="Ardougne").readyAt`, "2026-06-23T00:47:00Z", `patches.#(region=="Ardougne").compost`, "ULTRACOMPOST",
		`patches.#(region=="Falador").ready`, "true", `patches.#(region=="Kourend").bare`, "true", `patches.#(region=="Lumbridge").protected`, "true",
		"birdHouses.houses.#.state", `["SEEDED","SEEDED","BUILT","EMPTY"]`, "birdHouses.houses.0.type", "Yew Bird House")
	all.has(t, "Sample Main quest-helper bank", "items.#", "15", "items.14", `{"id":13204,"qty":300,"bankSlot":17}`)
	all.has(t, "Sample Main/seasonal runelite bossKc", "bosses.#.kills", "[1500]")
	all.lacks(t, "Old Sample")
	all.lacks(t, "Sample Iron/")
	all.lacks(t, "Sample Iron quest-helper")
	if bank := all["Sample Main quest-helper bank"]; !bank.At.IsZero() {
		t.Errorf("a bank without a time is dated %s", bank.At)
	}

	for _, source := range []string{"account-data-exporter", "character-export"} {
		iron := "Sample Iron " + source + " "
		all.has(t, iron+"state", "skills.Attack.xp", "4364964", "combatLevel", "108", "overall.totalLevel", "1827", "world", "619")
		all.has(t, iron+"equipment", `items.#(slot=="WEAPON").name`, "Arkan blade", `items.#(slot=="AMMO").name`, "Rada's blessing 2")
		all.has(t, iron+"bank", "items.0.qty", "8500000")
		all.has(t, iron+"quests", "quests.Animal Magnetism", "FINISHED")
		all.has(t, iron+"diaries", "regions.Varrock.hard.complete", "true", "summary.tiersComplete", "22")
		all.has(t, iron+"combatTasks", "totalCompleted", "55", "tiers.0.tasks.0.completed", "true")
		all.has(t, iron+"combatAchievements", "totalTasks", "637", "tiers.0.tasks", "")
		if all[iron+"state"].Character != all["Sample Iron runelite profile"].Character {
			t.Errorf("%s is not joined to its profile", source)
		}
	}
	all.has(t, "Sample Iron account-data-exporter slayer", "points", "221", "task", "")
	all.has(t, "Sample Iron character-export seedVault", "items.0.qty", "31")
	all.has(t, "Sample Iron character-export collectionCatalog", "catalog.Bosses.Kraken.items.1.obtained", "true")
	if at := all["Sample Iron account-data-exporter bank"].At; at.UnixMilli() != 1782173570072 {
		t.Errorf("the bank is dated %s, and not by when it was last seen", at)
	}
}

func TestFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	t.Parallel()
	want := withSamples(t, unedited).read()
	for name, edit := range map[string]func(string) string{
		"CRLF and a byte order mark": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return text
		},
		"no last line end, and Java's other spellings": func(text string) string {
			return strings.NewReplacer(
				"zulrah=412", "zulrah=412.0", `"kills"\:388`, `"kills"\:388.0`, "=Sample Main", `=Sample\u00a0Main`,
				`"t"\:1781773612000`, `"t"\:{"seconds"\:1781773612,"nanos"\:0}`, `"schemaVersion":"1.0.1"`, `"schemaVersion":1`,
			).Replace(strings.TrimSpace(text))
		},
	} {
		got := withSamples(t, func(_, text string) string { return edit(text) }).read()
		sameBody := cmp.Comparer(slices.Equal[[]byte])
		if diff := cmp.Diff(want, got, sameBody); diff != "" {
			t.Errorf("%s: %.1000s", name, diff)
		}
	}
}

func TestTheFarmingTablesAreRuneLites(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(testenv.Shared(t, "osrs/runelite/farming-tables.json"))
	if err != nil {
		t.Fatal(err)
	}
	want := gjson.ParseBytes(data)
	crops, types := want.Get("produce").Map(), want.Get("types").Map()
	checked := map[string]bool{}
	for i, patch := range want.Get("patches").Array() {
		info := farming().patches[i]
		if info.key != patch.Get("key").Str || info.region != patch.Get("region").Str || info.kind != patch.Get("type").Str {
			t.Errorf("got %v, want %s", info, patch)
		}
		if checked[info.kind] {
			continue
		}
		checked[info.kind] = true
		for _, value := range types[info.kind].Get("values").Array() {
			row := value.Array()
			p := growth{}.patch(info, visit{int(row[0].Int()), time.Now()})
			if got := fmt.Sprint(p.Produce, p.State, *p.Stage); got != fmt.Sprint(crops[row[1].Str].Get("name").Str, row[2].Str, row[3].Int()) {
				t.Errorf("%s %s reads as %s", info.kind, value, got)
			}
		}
	}
}

func TestCropsGrowFiveTimesAsFastInALeague(t *testing.T) {
	t.Parallel()
	noon := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	for g, want := range map[growth]time.Duration{
		{}: 80 * time.Minute, {league: true}: 16 * time.Minute, {offset: 13, precision: 10}: 80 * time.Minute, {offset: 33, precision: 40}: 67 * time.Minute,
	} {
		if got := g.patch(patchInfo{kind: "HERB"}, visit{32, noon}).ReadyAt.Sub(noon); got != want {
			t.Errorf("%+v: a ranarr takes %s, want %s", g, got, want)
		}
	}
}

func TestLocate(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		system   string
		settings config.Settings
		want     []string
	}{
		{"linux", nil, nil},
		{"linux", config.Settings{"HOME": "/h", Setting: "OFF"}, nil},
		{"linux", config.Settings{"HOME": "/h", Setting: "/games/rl"}, []string{"/games/rl"}},
		{"darwin", config.Settings{"HOME": "/h"}, []string{"/h/.runelite"}},
		{"windows", config.Settings{"HOME": "/h", "USERPROFILE": "/u"}, []string{"/u/.runelite"}},
		{"linux", config.Settings{"HOME": "/h", "XDG_DATA_HOME": "/x"}, []string{
			"/h/.runelite", "/h/.var/app/net.runelite.RuneLite/.runelite", "/x/bolt-launcher/.runelite", "/h/.var/app/com.adamcake.Bolt/data/bolt-launcher/.runelite",
		}},
	} {
		if got, err := Locate(test.settings, test.system); err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s %v: got %q, %v", test.system, test.settings, got, err)
		}
	}
}

// BenchmarkPoll measures a poll that finds nothing new, and one that finds a new snapshot with a full bank.
func BenchmarkPoll(b *testing.B) {
	const name = "account-data-exporter/Sample Iron.json"
	r := withSamples(b, func(file, text string) string {
		if file != name {
			return text
		}
		coins := `{"slot":0,"id":995,"name":"Coins","quantity":8500000,"price":1,"value":8500000},`
		return strings.Replace(text, coins, strings.Repeat(coins, 1400), 1)
	})
	r.read()
	b.Run("idle", func(b *testing.B) {
		for b.Loop() {
			r.Poll()
			r.Status()
		}
	})
	for _, file := range []string{name, osrs.ProfilePath} {
		b.Run(filepath.Dir(file), func(b *testing.B) {
			at := time.Now().Add(-time.Hour)
			for b.Loop() {
				at = at.Add(time.Millisecond)
				r.must(os.Chtimes(filepath.Join(string(r.Folder), file), at, at))
				if len(r.Poll()) == 0 {
					b.Fatal("the change was not seen")
				}
			}
		})
	}
}
