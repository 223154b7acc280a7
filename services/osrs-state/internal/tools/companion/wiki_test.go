package companion_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

func TestDropsAreValuedAndADryStreakHasItsChance(t *testing.T) {
	t.Parallel()
	r := startWithGoods(t, knight())
	// After tax, that is 200 scales at 147, and in two rolls a fang at 9,114,000, 35 logs at 187 and 3,000 coins.
	r.want("drops", `{"monster":"zulrah"}`, fields{
		"averageKill": "48752", "drops.#.valuePerKill": "[29400,18228,600,523.6]", "notValued": `["Pet Snakeling","Shark"]`, "kills": "500",
		"wiki": "https://oldschool.runescape.wiki/w/Zulrah",
	})
	dry := r.want("drops", `{"monster":"Zulrah","item":"tanz fang"}`, fields{"drops.#": "1", "dry.oneIn": "500.3", "dry.received": "2", "averageKill": "48752"})
	if got, want := gjson.GetBytes(dry.Result, "dry.chanceOfNone").Num, math.Pow(0.999, 1000); math.Abs(got-want) > 1e-9 {
		t.Errorf("the chance is %v, want %v", got, want)
	}
	r.want("drops", `{"monster":"Zulrah","item":"Shark"}`, fields{"dry": "", noted("gives no rate"): "1"})
	r.want("drops", `{"monster":"Vorky","item":"head"}`, fields{"version": "Post-quest", "drops.#.rarity": `["1/50"]`, noted("Give kills"): "1"})
	r.want("drops", `{"monster":"Vorkath","item":"head","kills":1}`, fields{"dry.chanceOfNone": "0.98"})
	r.want("drops", `{"monster":"Vorkath","version":"dragon slayer"}`, fields{"drops.#.rarity": `["Always"]`, "otherVersions": `["Post-quest"]`})
	r.wantError("drops", `{"monster":"Zulrah","item":"whip"}`, proto.NotFound, "drops nothing that matches")
	r.wantError("drops", `{"monster":"Fire cape"}`, proto.NotFound, "no drop table")
	r.wantError("drops", `{"monster":"serpent"}`, proto.NotFound, "did you mean Zulrah?")

	r = startWithGoods(t)
	r.Sim.Fail(osrsweb.Prices, osrsweb.Outage)
	r.want("drops", `{"monster":"Zulrah"}`, fields{"averageKill": "", "drops.#": "6", noted("Prices are left out"): "1"})
}

func TestAnItemsSourcesAndWhatTheBankCanMake(t *testing.T) {
	t.Parallel()
	r := startWithGoods(t, knight())
	r.want("item_sources", `{"item":"whip"}`, fields{"item": "Abyssal whip", "price": "1500000", "drops.#": "3", "drops.0.[from,oneIn]": `["Greater abyssal demon",167]`})
	r.want("item_sources", `{"item":"vial of water"}`, fields{"shops": `[{"name":"Jatix's Herblore Shop","price":4,"currency":"Coins","stock":"∞"}]`})
	r.want("item_sources", `{"item":"pet snakeling"}`, fields{"drops.0.from": "Zulrah"})
	r.want("item_sources", `{"item":"fire cape"}`, fields{"drops": "[]", "wiki": "https://oldschool.runescape.wiki/w/Fire_cape"})
	r.want("item_sources", `{"item":"prayer potion"}`, fields{
		"recipes.0.[cost,profit,canMakeNow,skills.0.xp]": "[6500,654,10,87.5]", "recipes.0.missing": `[{"name":"Ranarr potion (unf)","quantity":1}]`,
	})
	r.want("item_sources", `{"item":"Yew longbow (u)"}`, fields{"recipes.0.[canMakeNow,levelsLacking,profit]": `[0,["Fletching 70 (have 10)"]]`})
	r.wantError("item_sources", `{"item":"Sword of nothing"}`, proto.NotFound, "no page")
	r.wantError("item_sources", `{}`, proto.InvalidArguments, "either item")
}

func TestBankedXPFollowsChainsAndCountsEachItemOnce(t *testing.T) {
	t.Parallel()
	r := startWithGoods(t, knight())
	// The 60 vials limit what the 100 herbs can add to the 10 unfinished potions.
	r.want("item_sources", `{"skill":"herblore"}`, fields{
		"bankedXp.[xp,level,levelAfter]": "[6125,40,41]", "bankedXp.steps.#.[makes,times]": `[["Prayer potion(3)",70],["Ranarr potion (unf)",60]]`,
	})
	short := knight()
	short.Bank = container(map[int]int64{257: 100, 227: 100, 231: 30})
	startWithGoods(t, short).want("item_sources", `{"skill":"Herblore"}`, fields{
		"bankedXp.xp": "2625", "bankedXp.blocked": `[{"makes":"Prayer potion(3)","times":70,"xp":6125,"missing":[{"name":"Snape grass","quantity":70}]}]`,
	})
	r.want("item_sources", `{"skill":"Fletching"}`, fields{"bankedXp.xp": "0"})
	r.wantError("item_sources", `{"skill":"Attack"}`, proto.InvalidArguments, "Herblore")
}

func TestTheWikiIsSearchedAndReadAsText(t *testing.T) {
	t.Parallel()
	r := startWithGoods(t)
	r.want("wiki", `{"search":"undead dragon"}`, fields{"results": `[{"title":"Vorkath","snippet":"Vorkath mentions undead"}]`})
	r.want("wiki", `{"search":"nothing at all"}`, fields{"results": "[]"})
	before := r.requests(osrsweb.Wiki)
	r.want("wiki", `{"page":"Vorky"}`, fields{"title": "Vorkath", "sections": `["Strategy","Acid phase","Drops"]`, "credit": "OSRS Wiki contributors (oldschool.runescape.wiki), CC BY-NC-SA 3.0"})
	r.want("wiki", `{"page":"Vorky","section":"strategy"}`, fields{"text": "Bring a Salve amulet(ei) and Prayer 70.\n\n=== Acid phase ===\nWalk, and do not run."})
	r.want("wiki", `{"page":"Vorky#Acid phase"}`, fields{"text": "Walk, and do not run."})
	if n := r.requests(osrsweb.Wiki) - before; n != 1 {
		t.Errorf("%d requests for one page", n)
	}
	r.want("wiki", `{"page":"ABYSSAL WHIP"}`, fields{"text": "The abyssal whip is dropped by abyssal demons."})
	r.wantError("wiki", `{"page":"Vorkath","section":"Trivia"}`, proto.NotFound, "Strategy; Acid phase")
	r.wantError("wiki", `{"page":"Vorkath","offset":9999}`, proto.InvalidArguments, "characters")

	long := strings.Repeat("é & ", 9000) + "end"
	r.Sim.SetPage("Long", long)
	var whole strings.Builder
	for offset := int64(0); offset > 0 || whole.Len() == 0; {
		part := r.want("wiki", fmt.Sprintf(`{"page":"Long","offset":%d}`, offset), nil).Result
		whole.WriteString(gjson.GetBytes(part, "text").Str)
		if offset = gjson.GetBytes(part, "nextOffset").Int(); len(part) > 50_000 {
			t.Fatalf("a part has %d bytes", len(part))
		}
	}
	if whole.String() != long {
		t.Errorf("the parts add up to %d bytes, not %d", whole.Len(), len(long))
	}
}

func TestANameNeverBecomesQueryCode(t *testing.T) {
	t.Parallel()
	r := startWithGoods(t)
	// The simulator runs queries as Lua. Unquoted, the first would return Zulrah's drops.
	names := []string{`Zulrah').run() --`, `Zulrah\').run() --`, `a\`, `K'ril "]] &action=x%27`}
	rows := []osrsweb.Row{osrsweb.DropRow("Zulrah", "Coins", "Always", 1, 1, 1)}
	for _, name := range names {
		rows = append(rows, osrsweb.DropRow(name, name, "Always", 1, 1, 1))
	}
	r.Sim.SetBucket("dropsline", rows)
	for _, name := range names {
		quoted, _ := json.Marshal(name)
		r.want("drops", fmt.Sprintf(`{"monster":%s}`, quoted), fields{"drops.#": "1", "drops.0.item": name})
		r.want("item_sources", fmt.Sprintf(`{"item":%s}`, quoted), fields{"drops.#": "1", "drops.0.from": name})
	}
	before := r.requests(osrsweb.Wiki)
	r.wantError("drops", `{"monster":"Zul\nrah"}`, proto.InvalidArguments, "control character")
	if r.requests(osrsweb.Wiki) != before {
		t.Error("a name with a line break was sent")
	}
}

func TestTheRecordedTablesAreReadWhole(t *testing.T) {
	t.Parallel()
	r := start(t, sourcetest.Recorded(t))
	r.want("drops", `{"monster":"Zulrah"}`, fields{"averageKill": "131122", "drops.#": "75", "freshness.skippedEntries": "", `drops.#(item="Magic fang").oneIn`: "512.3"})
	r.want("item_sources", `{"item":"Bronze bar"}`, fields{"recipes.#.method": `["Normal furnace","Blast Furnace"]`})
	r.want("item_sources", `{"item":"Abyssal tentacle"}`, fields{"recipes.0.unpriced": `["Abyssal tentacle"]`})
	r.want("item_sources", `{"item":"whip"}`, fields{`drops.#(from="Abyssal demon").rarity`: "1/512"})
}
