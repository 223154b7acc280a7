package companion_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

// container holds stacks by id, without names, as Quest Helper's bank does.
func container(stacks map[int]int64) *account.Known[plugin.Container] {
	c := plugin.Container{Available: true}
	for _, id := range slices.Sorted(maps.Keys(stacks)) {
		c.Items = append(c.Items, plugin.Item{ID: id, Qty: stacks[id]})
	}
	return known(c)
}

// knight wears a scimitar, has middling gear and herbs in the bank, and is on a task of abyssal demons.
// The d'hide body is a bank note, and the gloves are a placeholder.
func knight() *account.Account {
	skills := map[string]plugin.Skill{"Prayer": {Level: 70}, "Slayer": {Level: 85}, "Herblore": {Level: 40, XP: 37_224}, "Fletching": {Level: 10}}
	for _, name := range []string{"Attack", "Strength", "Defence", "Ranged", "Magic", "Hitpoints"} {
		skills[name] = plugin.Skill{Level: 80}
	}
	bank := container(map[int]int64{
		4151: 1, 12018: 1, 11865: 1, 10828: 1, 1704: 1, 12954: 1, 9185: 1, 9144: 50, 2504: 1, 20997: 1, 892: 500, 1387: 1,
		7462: 0, 257: 100, 99: 10, 227: 60, 231: 80, 1515: 1000,
	})
	bank.Value.Items = append(bank.Value.Items, plugin.Item{ID: 12695, Name: "Super combat potion(4)", Qty: 5})
	return &account.Account{
		Key: account.Key{Name: "knight", Mode: plugin.Standard}, Name: "Knight",
		State:  known(plugin.State{AccountType: "NORMAL", Skills: skills}),
		Quests: known(plugin.Quests{Quests: map[string]string{"King's Ransom": "FINISHED"}}),
		Kills:  known(plugin.Kills{Bosses: []plugin.Boss{{Name: "Zulrah", Kills: new(int64(500))}}}),
		Loot:   known(account.Loot{Sources: []account.LootRecord{{LootSource: plugin.LootSource{Type: "NPC", Name: "Zulrah", Kills: 90, Drops: []plugin.Quantity{{12922, 2}, {995, 7}}}}}}),
		Bank:   bank, Equipment: container(map[int]int64{20000: 1}),
		Sections: map[plugin.Part]*account.Known[plugin.Section]{
			plugin.PartSlayer:  known(plugin.Section{Extra: plugin.Extra(`{"task":"Abyssal demons","taskRemaining":120}`)}),
			plugin.PartDiaries: known(plugin.Section{Extra: plugin.Extra(`{"regions":{"KANDARIN":{"hard":{"complete":true}}}}`)}),
		},
	}
}

func startWithGoods(t *testing.T, accounts ...*account.Account) rig {
	t.Helper()
	w := sourcetest.New(t)
	w.Sim.SetItems(append(osrsweb.SampleItems(), osrsweb.SampleGoods()...))
	return start(t, w, accounts...)
}

func (r rig) requests(service osrsweb.Service) int {
	return len(slices.DeleteFunc(r.Sim.Requests(), func(request osrsweb.Request) bool { return request.Service != service }))
}

func TestDPSAnswersTheCalculatorsCasesWithoutAnAccount(t *testing.T) {
	t.Parallel()
	w, dir := sourcetest.Recorded(t), testenv.Shared(t, "osrs")
	cases, err := os.ReadFile(filepath.Join(dir, "combat", "dps-cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	r := start(t, w)
	for line := range bytes.Lines(cases) {
		arguments := gjson.GetBytes(line, `{"monster":monster.id,"version":monster.version,"equipment":equipment.@values,dart,"attack_type":style.type,`+
			`"stance":style.stance,spell,prayers,levels,boosts,on_task,in_wilderness,kandarin_diary}`).Raw
		got, want := gjson.ParseBytes(r.want("dps", arguments, fields{"leftOut": "{}"}).Result), gjson.GetBytes(line, "expected")
		for field, name := range map[string]string{"maxHit": "max_hit", "accuracy": "accuracy", "dps": "dps"} {
			if math.Abs(got.Get(field).Num-want.Get(name).Num) > 1e-6 {
				t.Errorf("%s: %s is %s, want %s", gjson.GetBytes(line, "id"), field, got.Get(field), want.Get(name))
			}
		}
	}
	r.want("dps", `{"monster":"vork","equipment":["scythe","Dharok's helm 75","Amulet of glory(4)"]}`,
		fields{"monster.version": "Post-quest", "equipment.#.id": "[4881,1712,22325]"})
	r.want("dps", `{"monster":"Vardorvis","equipment":["Rune crossbow","Onyx bolts (e)","Brimstone ring"]}`,
		fields{"notModelled.#": "3", `notModelled.#(%"Onyx*")`: "Onyx bolts (e): the enchantment"})
	for bolts, slower := range map[string]bool{"Ruby bolts (e)": true, "Diamond bolts (e)": false} {
		got := gjson.ParseBytes(r.want("dps", `{"monster":"Vorkath","equipment":["rcb","`+bolts+`"]}`, nil).Result)
		if extra := got.Get("secondsToKill").Num - 750/got.Get("dps").Num; extra > 10 != slower || extra < -0.01 {
			t.Errorf("with %s a kill takes %v s more than its first DPS suggests", bolts, extra)
		}
	}
}

func TestDPSFillsInWhatIsLeftOutAndSaysSo(t *testing.T) {
	t.Parallel()
	r := startWithGoods(t, knight())
	// Strength is (80 + 17) × 1.23 + 11 = 130, so the max hit is (130 × (65 + 64) + 320) / 640.
	r.want("dps", `{"monster":"abby demon"}`, fields{
		"maxHit": "26", "equipment.#.name": `["Dragon scimitar (or)"]`, "prayers": `["Piety"]`, "potions": `["Super combat"]`,
		"onTask": "true", "kandarinDiary": "true", "account": "Knight",
		"leftOut": `{"attack_type":"best choice","boosts":"account","equipment":"account","in_wilderness":"default","kandarin_diary":"account",` +
			`"levels":"account","on_task":"account","prayers":"best choice","stance":"best choice"}`,
	})
	r.want("dps", `{"monster":"Vorkath","equipment":[],"boosts":{},"prayers":[],"stance":"aggressive"}`,
		fields{"maxHit": "9", "equipment": "[]", "prayers": "[]", "boosts": "{}", "onTask": "false", "monster.otherVersions": `["Dragon Slayer II"]`})
	r.want("dps", `{"monster":"Vorkath","equipment":["tbow","rune arrow","Dragon defender"],"boosts":{"potions":["Ranging potion(4)"]}}`,
		fields{"boosts": `{"ranged":12}`, "stance": "Rapid", "effects": `["Twisted bow"]`, noted("needs ranged 85"): "1", noted("both hands"): "1"})
	r.want("dps", `{"monster":"Zulrah","equipment":["blowpipe"]}`, fields{"equipment.#.id": "[12926,811]", "leftOut.dart": "best choice"})
	r.want("dps", `{"monster":"Zulrah","equipment":["Staff of fire"]}`, fields{"spell": "Wind Wave", "stance": "Autocast", "leftOut.spell": "best choice"})
	r.want("dps", `{"monster":"Zulrah","equipment":["whip"],"spell":"ice barrage"}`, fields{"stance": "Manual Cast", "attackTicks": "5"})
	r.want("dps", `{"monster":"Zulrah","equipment":["whip"]}`, fields{"dps": "0", "secondsToKill": "", `effects.#(%"*immune*")#|#`: "1"})

	unseen := knight()
	unseen.Equipment = nil
	startWithGoods(t, unseen).want("dps", `{"monster":"Vorkath","attack_type":"ranged"}`,
		fields{"leftOut.equipment": "best choice", `equipment.#(slot="weapon").name`: "Rune crossbow"})
}

func TestDPSNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	r := startWithGoods(t)
	for arguments, text := range map[string]string{
		``:                               "give equipment",
		`,"equipment":["whip","d scim"]`: "both go in the weapon slot",
		`,"equipment":["dragon"]`:        "fits 6 names",
		`,"equipment":["whip"],"attack_type":"stab"`:    "slash Accurate, slash Controlled",
		`,"equipment":[],"prayers":["Smite"]`:           "Piety",
		`,"equipment":[],"levels":{"attack":118}`:       "goes in boosts",
		`,"equipment":[],"boosts":{"strength":-200}`:    "-99 to 99",
		`,"equipment":[],"boosts":{"potions":["beer"]}`: "Super combat",
		`,"equipment":["blowpipe"],"dart":"whip"`:       "cannot hold",
	} {
		r.wantError("dps", `{"monster":"Vorkath"`+arguments+"}", proto.InvalidArguments, text)
	}
	r.wantError("dps", `{"monster":"`+strings.Repeat("a", 201)+`"}`, proto.InvalidArguments, "at most 200 bytes")
	r.wantError("dps", `{"monster":"Vorkarth"}`, proto.NotFound, "try Vorkath")
	r.wantError("dps", `{"monster":"Vorkath","version":"Hard"}`, proto.NotFound, "Post-quest; Dragon Slayer II")
	r.wantError("dps", `{"monster":"Vorkath","equipment":["1"]}`, proto.NotFound, "id 1")
	r.wantError("dps", `{"monster":"Vorkath","equipment":[],"account":"Nobody"}`, proto.NotFound, "no such account")
}

func TestBestGearUsesWhatIsOwnedAndWearable(t *testing.T) {
	t.Parallel()
	r := startWithGoods(t, knight())
	r.want("best_gear", `{"monster":"Vorkath"}`, fields{
		// Vorkath is weak to stab, which the scimitar has and the whip lacks.
		"styles.#.style":            `["ranged","melee","magic"]`,
		"styles.0.equipment.#.name": `["Slayer helmet (i)","Salve amulet(ei)","Runite bolts","Rune crossbow","Black d'hide body"]`,
		"styles.1.equipment.#.name": `["Helm of neitiznot","Salve amulet(ei)","Dragon scimitar (or)","Dragon defender"]`,
		"styles.2.spell":            "Wind Wave", "styles.0.purchases": "",
		"cannotWear": `["Twisted bow (needs ranged 85)"]`, noted("only 50 × Runite bolts"): "1",
	})
	r.want("best_gear", `{"monster":"Abyssal demon","style":"melee"}`, fields{"styles.#": "1", "styles.0.equipment.0.name": "Slayer helmet (i)"})
	r.want("best_gear", `{"monster":"Zulrah"}`, fields{"styles.2": `{"style":"melee"}`, noted("harms Zulrah with melee"): "1"})
	r.want("whats_next", `{}`, fields{"slayer.task": "Abyssal demons", "slayer.monster.id": "415", "slayer.gear.effects": `["Slayer helmet or black mask"]`})
	r.want("best_gear", `{"budget":20000000}`, fields{"monster.name": "Zulrah", noted("most killed boss"): "1"})
	novice := knight()
	novice.Kills = nil
	startWithGoods(t, novice).want("best_gear", `{}`, fields{"monster.name": "Abyssal demon", "onTask": "true"})
	novice = knight()
	novice.Kills, novice.Sections = nil, nil
	startWithGoods(t, novice).wantError("best_gear", `{}`, proto.InvalidArguments, "give monster")

	lacking := knight()
	lacking.Quests.Value.Quests = map[string]string{"King's Ransom": "IN_PROGRESS", "The Fremennik Isles": "NOT_STARTED"}
	startWithGoods(t, lacking).want("best_gear", `{"monster":"Vorkath","style":"melee"}`, fields{
		"styles.0.prayers": `["Ultimate Strength","Incredible Reflexes"]`, "cannotWear.0": "Helm of neitiznot (needs The Fremennik Isles)",
	})
	startWithIronman(t).wantError("best_gear", `{"monster":"Vorkath"}`, proto.Unavailable, "open the bank")
}

func TestABudgetRanksPurchasesByGainForEachCoin(t *testing.T) {
	t.Parallel()
	r := startWithGoods(t, knight())
	result := gjson.ParseBytes(r.want("best_gear", `{"monster":"Vorkath","budget":20000000}`, fields{
		"styles.1.purchases.#.items.0.name": `["Zamorakian hasta"]`, // Neither the boots nor the ring would raise the max hit alone.
		"styles.1.withinBudget.buy.#.name":  `["Berserker ring","Dragon boots","Zamorakian hasta"]`, "styles.1.withinBudget.cost": "7650000",
		`styles.0.withinBudget.buy.#(qty>1)#.[name,qty,cost]`: `[["Rune dart",1000,200000]]`,
	}).Result)
	for _, style := range result.Get("styles").Array() {
		rates := style.Get("purchases.#.dpsGainPerMillion").Array()
		if !slices.IsSortedFunc(rates, func(a, b gjson.Result) int { return int(math.Copysign(1, b.Num-a.Num)) }) {
			t.Errorf("%s is ranked %v", style.Get("style"), rates)
		}
	}
	r.want("best_gear", `{"monster":"Vorkath","style":"melee","budget":60000000}`, fields{`styles.0.withinBudget.equipment.#(slot="weapon").name`: "Dragon hunter lance"})
	r.want("best_gear", `{"monster":"Vorkath","style":"melee","budget":0}`, fields{"styles.0.purchases": "", noted("Nothing within the budget"): "1"})
}

func TestAnIronmanIsToldWhereToGetUpgrades(t *testing.T) {
	t.Parallel()
	iron := knight()
	iron.State.Value.AccountType = "IRONMAN"
	r := startWithGoods(t, iron)
	r.Sim.SetBucket("dropsline", []osrsweb.Row{osrsweb.DropRow("Hydra", "Dragon hunter lance", "1/1,000", 1, 1, 1)})
	const call = `{"monster":"Vorkath","style":"melee","budget":1}`
	r.want("best_gear", call, fields{
		"styles.0.toObtain.0.[name,sources]": `["Dragon hunter lance",["Hydra: 1/1,000"]]`, "styles.0.purchases": "", "styles.0.withinBudget": "",
	})
	r = startWithGoods(t, iron)
	r.Sim.Fail(osrsweb.Wiki, osrsweb.RateLimited)
	r.want("best_gear", call, fields{"styles.0.toObtain.0.name": "Dragon hunter lance", noted("sources are left out"): "1"})
}

func TestAnIronmansBudgetCountsInShops(t *testing.T) {
	t.Parallel()
	iron := knight()
	iron.State.Value.AccountType = "IRONMAN"
	r := startWithGoods(t, iron)
	shop := func(name, price, currency, stock string) osrsweb.Row {
		return osrsweb.Row{"sold_by": name, "sold_item": "Dragon hunter lance", "store_sell_price": price, "store_currency": currency, "store_stock": stock}
	}
	r.Sim.SetBucket("storeline", []osrsweb.Row{shop("Buyer", "5", "Coins", "0"), shop("Cave", "9", "Tokkul", "1"), shop("Smithy", "100,000", "Coins", "1")})
	r.Sim.SetBucket("dropsline", []osrsweb.Row{osrsweb.DropRow("Hydra", "Dragon hunter lance", "1/1,000", 1, 1, 1)})
	for budget, want := range map[string]string{
		"100000": `["Sold by Smithy for 100000 Coins","Hydra: 1/1,000","Sold by Cave for 9 Tokkul"]`,
		"99999":  `["Hydra: 1/1,000","Sold by Smithy for 100000 Coins, which is over the budget","Sold by Cave for 9 Tokkul"]`,
	} {
		r.want("best_gear", `{"monster":"Vorkath","style":"melee","budget":`+budget+`}`, fields{"styles.0.toObtain.0.sources": want, noted("only in shops"): "1"})
	}
}

func TestCombatDataLoadsOnFirstNeedAndOutlivesAnOutage(t *testing.T) {
	t.Parallel()
	r := startWithGoods(t)
	const call = `{"monster":"Vorkath","equipment":["whip"]}`
	if n := len(r.Sim.Requests()); n != 0 {
		t.Errorf("%d requests before any call", n)
	}
	r.want("dps", call, nil)
	r.want("dps", call, nil)
	if n := r.requests(osrsweb.Combat); n != 4 {
		t.Errorf("%d requests for four files", n)
	}
	r.Advance(48 * time.Hour)
	r.Sim.SetCombatFile("monsters.json", []byte(`[{"name":"Vorkath","stats":[]}]`))
	r.Restart(t)
	start(t, r.World).want("dps", call, fields{"monster.hitpoints": "750", "freshness.stale": "true", "freshness.ageSeconds": "172800"})
}

func TestChatGetsCombatAndWikiAnswersWithoutTheAccount(t *testing.T) {
	t.Parallel()
	chat := startWithGoods(t, knight())
	chat.client = chat.client.InChat(proto.Player{Name: "Kim"})
	chat.want("dps", `{"monster":"Abyssal demon","equipment":["whip"],"account":"Knight"}`, fields{"account": "", "levels.attack": "99", "onTask": "false"})
	chat.want("drops", `{"monster":"Zulrah","item":"Tanzanite fang"}`, fields{"account": "", "kills": "", "dry": ""})
	chat.want("item_sources", `{"item":"Prayer potion(3)"}`, fields{"account": "", "recipes.0.profit": "654", "recipes.0.canMakeNow": ""})
	chat.wantError("dps", `{"monster":"Vorkath"}`, proto.InvalidArguments, "give equipment")
	chat.wantError("best_gear", `{"monster":"Vorkath"}`, proto.Forbidden, "not shared")
	chat.wantError("item_sources", `{"skill":"Herblore"}`, proto.Forbidden, "not shared")
}

func TestRealAdviceKeepsToTheMainGameAndFitsAModel(t *testing.T) {
	t.Parallel()
	w := sourcetest.Recorded(t)
	player := knight()
	// These are a broken helm, an empty blowpipe, a Gauntlet bow, a league's blowpipe, a minigame's arrows with a bow, darts and a whip.
	player.Bank = container(map[int]int64{4884: 1, 12924: 1, 23903: 1, 30374: 1, 22229: 500, 861: 1, 811: 500, 4151: 1})
	player.Sections[plugin.PartSlayer].Value.Extra = plugin.Extra(`{"task":"Abyssal demons","taskRemaining":9,"area":"Catacombs of Kourend"}`)
	r := start(t, w, player)
	r.want("dps", `{"monster":"Zulrah","equipment":["blowpipe"],"dart":"rune","prayers":["Rigour","Eagle Eye"]}`,
		fields{"equipment.1.name": "Rune dart", noted("do not add up"): "1"})
	r.want("whats_next", `{}`, fields{"slayer.monster.version": "Catacombs of Kourend"})
	r.want("best_gear", `{"monster":"Abyssal demon","style":"melee","budget":1000000}`, fields{
		`styles.0.purchases.#(items.#>1).items.#.note`: `["Already owned; part of Abyssal tentacle.","Part of Abyssal tentacle."]`,
	})
	result := r.want("best_gear", `{"monster":"Vorkath","budget":20000000}`, fields{
		"bestWithinBudget": "ranged", `styles.#(style="ranged").purchases.#`: "22", `styles.#(style="ranged").purchases.#(cost=15057009).items.0.name`: "Twisted buckler",
		`styles.#(style="ranged").equipment.#.name`:  `["Rune dart"]`,
		`styles.#(style="ranged").purchases.0.items`: `[{"id":12926,"name":"Toxic blowpipe","qty":1,"cost":0,"note":"Already owned; charge or repair it, which is not priced."}]`,
	}).Result
	if len(result) > 35_000 || !json.Valid(result) || strings.Contains(string(result), "Vesta") || strings.Contains(string(result), "Leather vambraces") {
		t.Errorf("%d bytes: %.2000s", len(result), result)
	}
}

func TestAdviceHoldsForTheWholeKill(t *testing.T) {
	t.Parallel()
	w := sourcetest.Recorded(t)
	player := knight()
	// These are a Dragon hunter crossbow, ruby and diamond dragon bolts, a whip, an Ivandis flail and a bow without arrows.
	player.Bank = container(map[int]int64{21012: 1, 21944: 500, 21946: 500, 4151: 1, 22398: 1, 861: 1})
	r := start(t, w, player)
	got := gjson.ParseBytes(r.want("best_gear", `{"monster":"Rune dragon","style":"ranged","budget":100}`, fields{
		`styles.0.equipment.#(slot="ammo").name`: "Ruby dragon bolts (e)", `styles.0.fasterKill.equipment.#(slot="ammo").name`: "Diamond dragon bolts (e)",
		`styles.0.withinBudget.fasterKill.equipment.#(slot="ammo").name`: "Diamond dragon bolts (e)", noted("no ammunition for Magic shortbow"): "1",
	}).Result).Get("styles.0")
	if got.Get("fasterKill.secondsToKill").Num >= got.Get("secondsToKill").Num {
		t.Errorf("got %s", got)
	}
	r.want("best_gear", `{"monster":"Vyrewatch Sentinel"}`, fields{`styles.0.equipment.#(slot="weapon").name`: "Ivandis flail", noted("Vyrewatch Sentinel with ranged"): "1"})
}
