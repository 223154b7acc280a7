package companion_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

func known[T any](value T) *account.Known[T] { return &account.Known[T]{Value: value} }

// ironman logged out at now, an hour after buying whips.
func ironman(now time.Time) *account.Account {
	return &account.Account{
		Key: account.Key{Name: "iron sample", Mode: plugin.Standard}, Name: "Iron Sample", LastSeen: now,
		State: known(plugin.State{
			AccountType: "GROUP_IRONMAN", QuestPoints: new(32), Kudos: new(95), CombatLevel: new(70),
			Skills: map[string]plugin.Skill{
				"Crafting": {Level: 28}, "Woodcutting": {Level: 40}, "Mining": {Level: 50}, "Herblore": {Level: 3}, "Firemaking": {Level: 50},
			},
		}),
		Quests: known(plugin.Quests{Quests: map[string]string{
			"Cook's Assistant": "FINISHED", "Recipe for Disaster - Another Cook's Quest": "FINISHED",
			"Recipe for Disaster - Wartface & Bentnoze": "IN_PROGRESS",
			"Druidic Ritual": "NOT_STARTED", "Lost City": "NOT_STARTED", "Dragon Slayer I": "NOT_STARTED",
			"Heroes' Quest": "NOT_STARTED", "Dragon Slayer II": "NOT_STARTED", "Vale Totems": "NOT_STARTED",
		}}),
		Sections: map[plugin.Part]*account.Known[plugin.Section]{plugin.PartDiaries: known(plugin.Section{
			Extra: plugin.Extra(`{"regions":{"KANDARIN":{"started":true,"easy":{"complete":true},"medium":{"complete":false}}}}`),
		})},
		Exchange: known(account.Exchange{
			Latest: plugin.Exchange{Offers: []plugin.Offer{
				{State: "SOLD", Item: "Shark", QuantityFilled: 100, CoinsExchanged: 98_000},
				{State: "BUYING", Item: "Yew logs", QuantityFilled: 5},
			}},
			Purchases: []account.Purchase{{Bought: plugin.Bought{ItemID: 4151, Item: "Abyssal whip", BoughtInWindow: 30, WindowStartedAt: now.Add(-time.Hour)}}},
		}),
	}
}

func startWithIronman(t *testing.T) rig {
	t.Helper()
	w := sourcetest.New(t)
	return start(t, w, ironman(w.Now()))
}

func TestAccountDataStaysWithItsOwner(t *testing.T) {
	t.Parallel()
	r := startWithIronman(t)
	chat, friend := r, r
	chat.client = chat.client.InChat(proto.Player{Name: "Kim"})
	friend.client = r.client.For("ada")
	for _, stranger := range []rig{chat, friend} {
		for tool, arguments := range map[string]string{"ge_price": `{"nameOrId":"whip"}`, "item_info": `{"name":"whip"}`} {
			stranger.want(tool, arguments, fields{"buyLimit.limit": "70", "buyLimit|@keys": `["limit","note"]`})
		}
	}
	chat.want("ge_price", `{"nameOrId":"whip","account":"Iron Sample"}`, fields{"buyLimit|@keys": `["limit","note"]`})
	for tool, arguments := range map[string]string{"whats_next": `{}`, "hiscores": `{}`, "solve_requirements": `{"quest":"ds2"}`} {
		chat.wantError(tool, arguments, proto.Forbidden, "not shared")
		friend.wantError(tool, arguments, proto.NotFound, "no such account")
	}
}

func TestASourceThatIsOffNamesItsSetting(t *testing.T) {
	t.Parallel()
	w := sourcetest.New(t)
	for setting := range w.Sim.Settings() {
		w.Settings[setting] = "off"
	}
	w.Restart(t)
	r := start(t, w, ironman(w.Now()))
	r.wantError("ge_price", `{"nameOrId":"whip"}`, proto.NotConfigured, "OSRS_PRICES_URL=off")
	r.wantError("quest_info", `{"name":"ds2"}`, proto.NotConfigured, "OSRS_QUESTS_URL=off")
	r.wantError("hiscores", `{}`, proto.NotConfigured, "OSRS_HISCORES_URL=off")
	r.wantError("dps", `{"monster":"Vorkath"}`, proto.NotConfigured, "OSRS_COMBAT_URL=off")
	r.wantError("drops", `{"monster":"Vorkath"}`, proto.NotConfigured, "OSRS_WIKI_URL=off")
	start(t, w, knight()).want("whats_next", `{}`, fields{"slayer.[task,taskRemaining,gear]": `["Abyssal demons",120]`, noted("OSRS_COMBAT_URL=off"): "1"})
	r.want("whats_next", `{}`, fields{"ready.#": "1", "quests": "", noted("OSRS_QUESTS_URL=off"): "1"})
}

func TestHiscores(t *testing.T) {
	t.Parallel()
	w := sourcetest.New(t)
	leagues := ironman(w.Now())
	leagues.Name, leagues.Key.Mode = "Leaguer", "seasonal"
	w.Sim.SetPlayer(osrsweb.Player{Name: "Leaguer", Tables: []string{"_seasonal"}})
	r := start(t, w, ironman(w.Now()), leagues)

	r.want("hiscores", `{}`, fields{"username": "Iron Sample", "table": "main", "skills.1.level": "75", `activities.#(name="Zulrah").score`: "112"})
	r.want("hiscores", `{"username":"iron_sample","table":"ironman"}`, fields{"table": "ironman", "skills.4": `{"name":"Sailing"}`})
	r.want("hiscores", `{"account":"Leaguer"}`, fields{"table": "seasonal", "activities": "[]"})
	r.wantError("hiscores", `{"username":"Nobody"}`, proto.NotFound, "check the name")
	r.wantError("hiscores", `{"username":"me@example.com"}`, proto.InvalidArguments, "in-game name")
	w.Sim.Fail(osrsweb.Hiscores, osrsweb.RateLimited)
	r.wantError("hiscores", `{"username":"Other"}`, proto.Unavailable, "try again in 2m0s")
}

func TestTheContractsAreCheapToList(t *testing.T) {
	t.Parallel()
	size := 0
	for tool := range strings.FieldsSeq("ge_price item_info ge_history quest_info solve_requirements hiscores whats_next") {
		var contract map[string]any
		if err := json.Unmarshal(proto.Contract("osrs", tool), &contract); err != nil {
			t.Fatal(err)
		}
		delete(contract, "outputSchema")
		listed, _ := json.Marshal(contract)
		size += len(listed)
	}
	if size > 4500 {
		t.Errorf("the contracts take %d bytes", size)
	}
}

func TestTheLargestRealResultsFitAModel(t *testing.T) {
	t.Parallel()
	w := sourcetest.Recorded(t)
	table, _, err := w.Quests.Table(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	fresh := ironman(w.Now())
	for _, name := range table.Find("e", nil) {
		fresh.Quests.Value.Quests[name] = "NOT_STARTED"
	}
	r := start(t, w, fresh)
	for _, call := range [][2]string{
		{"ge_history", `{"nameOrId":"3rd age axe","lookback":"1y","points":365}`},
		{"ge_price", `{"nameOrId":"a"}`},
		{"quest_info", `{"name":"While Guthix Sleeps"}`},
		{"solve_requirements", `{"quest":"Elite Kandarin Diary"}`},
		{"solve_requirements", `{"quest":"rfd"}`},
		{"whats_next", `{"limit":200}`},
	} {
		if size := len(r.want(call[0], call[1], nil).Result); size > 50_000 || size < 1000 {
			t.Errorf("%v: %d bytes", call, size)
		}
	}
}
