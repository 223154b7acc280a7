package osrsstate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
)

var pluginCalls = []struct{ tool, arguments string }{
	{"client_status", `{}`},
	{"game_state", `{}`},
	{"game_state", `{"sections":["quests","slayer","nonsense"]}`},
	{"combat_achievements", `{"tier":"easy"}`},
	{"combat_achievements", `{"completed":true}`},
	{"combat_achievements", `{"search":"NUMBER 65"}`},
	{"collection_log", `{"page":"zulrah"}`},
	{"collection_log", `{"search":"snakeling"}`},
	{"collection_log", `{"obtained":false}`},
	{"bank_snapshot", `{}`},
	{"find_item", `{"query":"WHIP"}`},
	{"find_item", `{"query":"1333","containers":["equipment"]}`},
	{"grand_exchange", `{}`},
	{"farming_state", `{"states":["HARVESTABLE"]}`},
	{"farming_state", `{"tabs":["TREE"],"includeBare":true}`},
	{"farming_state", `{"tabs":["HERB"]}`},
	{"farming_state", `{"tabs":["HOPS"]}`},
}

// seenAll returns a world in which a player has shown the plugin everything.
func seenAll(t *testing.T) (*world, *pc) {
	t.Helper()
	return seenAllOf(t, farmer("Zezima"))
}

// seenAllWithWholeLog is like seenAll, with a collection log that is too large for one result.
func seenAllWithWholeLog(t *testing.T) (*world, *pc) {
	t.Helper()
	player := farmer("Zezima")
	player.LogPages = osrs.NewPlayer("").LogPages
	return seenAllOf(t, player)
}

func seenAllOf(t *testing.T, player *osrs.Player) (*world, *pc) {
	t.Helper()
	w := newWorld(t)
	pc := w.newPC("")
	pc.play(player)
	pc.OpenBank()
	pc.OpenLogPage("Zulrah")
	pc.Buy(osrs.Item{ID: 561, Name: "Nature rune", Qty: 400}, 0)
	w.await("bank_snapshot", nil, "available", "true")
	w.await("collection_log", `{"obtained":true}`, "catalog.Bosses.Zulrah.items.0.name", "Tanzanite fang")
	w.await("game_state", nil, "collectionLog.capture.pagesCapturedThisSession", "1")
	w.await("grand_exchange", nil, "buyLimitUsage.items.#", "1")
	w.await("farming_state", nil, "available", "true")
	return w, pc
}

func TestResultsValidateAgainstThePluginsSchemas(t *testing.T) {
	schemas := map[string]*proto.Schema{}
	for _, tool := range pluginTools {
		var err error
		if schemas[tool], err = proto.CompileSchema(pluginSchema(t, tool)); err != nil {
			t.Fatal(err)
		}
	}
	w, pc := seenAllWithWholeLog(t)
	calls := append([]struct{ tool, arguments string }{
		{"collection_log", `{}`}, {"combat_achievements", `{}`}, {"game_state", `{"detail":["collection_log","combat_achievements"]}`},
	}, pluginCalls...)
	validate := func(when string) {
		for _, c := range calls {
			if err := schemas[c.tool].Validate(w.call(c.tool, c.arguments).body); err != nil {
				t.Errorf("%s, %s %s: %v", when, c.tool, c.arguments, err)
			}
		}
	}
	pc.Play(func(p *osrs.Player) { p.Kills["Nex"] = -1 })
	w.await("game_state", nil, "bossKc.uncounted", `["Nex"]`)
	validate("online")
	pc.Close()
	w.await("client_status", nil, "gameState", "CLOSED")
	validate("with the game closed")
}

// Every field that the plugin gives has the same value in Waygate's answer.
func TestAnswersAgreeWithThePlugin(t *testing.T) {
	w, pc := seenAllWithWholeLog(t)
	base := fmt.Sprintf("http://127.0.0.1:%d/", pc.Port())
	for _, c := range pluginCalls {
		rpc := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, c.tool, c.arguments)
		theirs := gjson.GetBytes(fetch(t, http.MethodPost, base+"mcp", rpc), "result.structuredContent").Raw
		compareWithPlugin(t, c.tool+" "+c.arguments, []byte(theirs), w.call(c.tool, c.arguments).body)
	}

	routes := gjson.GetBytes(fetch(t, http.MethodGet, base, ""), "endpoints").Array()
	if got := len(w.hub.Spoke(address).Manifest.Resources); len(routes) != 17 || got != 17 {
		t.Errorf("the plugin has %d routes and Waygate %d resources, want 17", len(routes), got)
	}
	for _, route := range routes {
		name := route.String()[1:]
		ours := w.read(name).has("account", "Zezima", "online", "true")
		ours.near("observedAt", time.Now())
		if name != "farming" { // the same but for the order, which the calls above avoid
			compareWithPlugin(t, "/"+name, fetch(t, http.MethodGet, base+name, ""), ours.body)
		}
	}
	w.read("farming").has("patches.#.region", `["Catherby","Falador","Varlamore"]`)
}

func fetch(t *testing.T, method, url, body string) json.RawMessage {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var answer json.RawMessage
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		t.Fatal(err)
	}
	return answer
}

func compareWithPlugin(t *testing.T, what string, theirs, ours []byte) {
	t.Helper()
	want, got := leaves(gjson.ParseBytes(theirs), "", map[string]string{}), leaves(gjson.ParseBytes(ours), "", map[string]string{})
	if len(want) < 3 {
		t.Fatalf("%s: the plugin answered %s", what, theirs)
	}
	skip := cmpopts.IgnoreMapEntries(func(path, _ string) bool {
		_, fromPlugin := want[path]
		ticks := strings.Contains(path, "capturedAt") || strings.Contains(path, "Seconds") && !strings.HasSuffix(path, "windowSeconds")
		return !fromPlugin || ticks
	})
	if diff := cmp.Diff(want, got, skip); diff != "" {
		t.Errorf("%s (-plugin +Waygate):\n%.3000s", what, diff)
	}
}

// leaves flattens JSON to its values and the lengths of its arrays.
func leaves(value gjson.Result, path string, into map[string]string) map[string]string {
	if !value.IsObject() && !value.IsArray() {
		into[path] = value.String()
		return into
	}
	if value.IsArray() {
		into[path+".#"] = value.Get("#").String()
	}
	value.ForEach(func(key, member gjson.Result) bool {
		leaves(member, path+"."+key.String(), into)
		return true
	})
	return into
}

func TestPlaceholdersAreNotOwned(t *testing.T) {
	w := newWorld(t)
	pc := w.newPC("")
	player := osrs.NewPlayer("Zezima")
	player.Bank = []osrs.Item{
		{ID: 995, Name: "Coins", Qty: 7}, {ID: 13204, Name: "Platinum token", Qty: 2}, {ID: 386, Name: "Shark", Qty: 10}, // noted
		{ID: 14044, Name: "Dragon scimitar"},
		{ID: 14032, Name: "Abyssal whip", Qty: 1}, // as older clients gave a placeholder
		{ID: 20594, Name: "Bank filler", Qty: 1},
	}
	pc.play(player)
	w.call("bank_snapshot", nil).has("available", "false", "items", "")
	w.call("find_item", `{"query":"whip"}`).has("bankAvailable", "false", "note", "The bank has never been seen, so the item may be there.")

	pc.OpenBank()
	w.await("find_item", `{"query":"whip"}`, "bankAvailable", "true").has("totalMatches", "0", "placeholders.0.qty", "0")
	w.call("bank_snapshot", nil).has("uniqueItems", "6", "ownedItems", "3", "placeholderCount", "2", "valuation.unpricedCount", "0",
		"valuation.cash", "2007", "valuation.totalHigh", "12007", "valuation.taxHigh", "200")
	w.refused("find_item", `{"query":" "}`, proto.InvalidArguments)
}

func TestFindItemReadsNamesAsPlayersTypeThem(t *testing.T) {
	w := newWorld(t)
	pc, player := w.newPC(""), osrs.NewPlayer("Zezima")
	player.Bank = nil
	for i, name := range []string{"Dragon scimitar", "Dharok's helm 75", "Shortbow", "Twisted bow", "Rune arrow", "Rune fire arrow"} {
		player.Bank = append(player.Bank, osrs.Item{ID: 100 + i, Name: name, Qty: 1})
	}
	pc.Login(player)
	pc.OpenBank()
	w.await("bank_snapshot", nil, "available", "true")
	for query, want := range map[string]string{
		"d scim":       `["Dragon scimitar"]`,
		"dharoks helm": `["Dharok's helm 75"]`,
		"tbow":         `["Shortbow","Twisted bow"]`,
		"twisted bows": `["Twisted bow"]`,
		"rune arrow":   `["Rune arrow"]`, // what the plugin finds is not widened
		"?":            `[]`,
	} {
		w.call("find_item", map[string]string{"query": query}).has("matches.#.name", want)
	}
}

func TestBankIsServedWithoutPrices(t *testing.T) {
	w := newWorld(t)
	w.web.Fail(osrsweb.Prices, osrsweb.Outage)
	pc := w.newPC("")
	pc.play(osrs.NewPlayer("Zezima"))
	pc.OpenBank()
	bank := w.await("bank_snapshot", nil, "available", "true").has("items.#", "4")
	if bank.get("valuation").Raw != "null" || !strings.Contains(bank.get("note").String(), "no valuation") {
		t.Errorf("want a null valuation and a note, got %s", bank.body)
	}
}

func TestFullBankIsValuedFromTheRealPricesAndFitsTheCap(t *testing.T) {
	dir := testenv.Shared(t, "osrs")
	listed, err := osrsweb.RealItems(dir)
	if err != nil {
		t.Fatal(err)
	}
	player := osrs.NewPlayer("Zezima")
	player.Bank, player.BankTabs = nil, []int{100}
	var high, low int64
	for i, item := range listed {
		// Without a date, each counts as just traded, and so at its own price even if it has parts.
		listed[i].TradedAt = 0
		if item.Name != "" && item.High > 0 && item.Low > 0 && len(player.Bank) < 1400 {
			qty := int64(i%50 + 2)
			player.Bank = append(player.Bank, osrs.Item{ID: item.ID, Name: item.Name, Qty: qty})
			high, low = high+qty*item.High, low+qty*item.Low
		}
	}
	w := newWorld(t)
	w.web.SetItems(listed)
	pc := w.newPC("")
	pc.play(player)
	pc.OpenBank()

	page := w.await("bank_snapshot", nil, "uniqueItems", "1400").has("items", "", "itemsOmitted", "1400",
		"valuation.totalHigh", fmt.Sprint(high), "valuation.totalLow", fmt.Sprint(low), "valuation.valuedItems", "1400")
	var slots []gjson.Result
	for cursor := page.get("next_cursor"); cursor.Exists(); cursor = page.get("next_cursor") {
		page = w.call("bank_snapshot", map[string]any{"cursor": cursor.String()})
		slots = append(slots, page.get("items.#.bankSlot").Array()...)
		fits(page)
	}
	if len(slots) != 1400 || slots[1399].String() != strconv.Itoa(1399) {
		t.Errorf("the pages held %d items, want each of 1400 once", len(slots))
	}
	w.call("bank_snapshot", `{"tab":1,"limit":60}`).has("items.#", "60", "itemsOmitted", "40", "next_cursor", "60")
	w.refused("bank_snapshot", `{"cursor":"soon"}`, proto.InvalidArguments)
	w.read("bank").has("items.#", "1400")
	w.read("snapshot").has("bank.items.#", "1400")

	for _, c := range []struct{ tool, arguments, argumentForRest string }{
		{"game_state", `{}`, "cursor"}, {"find_item", `{"query":"e"}`, "query"}, {"collection_log", `{}`, "page"},
	} {
		if r := fits(w.call(c.tool, c.arguments)); !strings.Contains(r.get("note").String(), c.argumentForRest) {
			t.Errorf("%s: the note %q does not name %s", c.tool, r.get("note"), c.argumentForRest)
		}
	}
	fits(w.call("combat_achievements", nil)).has("totalTasks", "655")
	w.call("game_state", `{"detail":["collection_log"]}`).has("collectionLog.catalog.Bosses.Zulrah.items.#", "3")
}

func fits(r result) result {
	r.t.Helper()
	if len(r.body) > 50_000 {
		r.t.Errorf("a result of %d bytes passes the cap: %.200s", len(r.body), r.body)
	}
	return r
}

func TestBeforeAnyLogin(t *testing.T) {
	w := newWorld(t)
	w.call("client_status", nil).has("gameState", "UNKNOWN", "linkConnected", "false")
	w.call("list_accounts", nil).has("accounts", "[]")
	w.refused("game_state", nil, proto.NotFound)
	if state := w.hub.Spoke(address).State; state != "needs_setup" {
		t.Errorf("the status is %s", state)
	}

	pc := w.newPC("")
	w.await("client_status", nil, "gameState", "LOGIN_SCREEN").has("version", "0.2.0", "build", "43a7500", "username", "")
	pc.reads("/health", 5)
	if n := pc.Requests("/state") + pc.Requests("/snapshot"); n > 0 {
		t.Errorf("the link read the game %d times at the login screen", n)
	}
	pc.Login(osrs.NewPlayer("Zezima"))
	testenv.Eventually(t, "the status is ready", func() bool { return w.hub.Spoke(address).State == "ready" })
	if requests := w.web.Requests(); len(requests) > 0 {
		t.Errorf("outside services were called unasked: %v", requests)
	}
}

func TestToolListFitsItsBudget(t *testing.T) {
	w := newWorld(t)
	size, tools := 0, w.hub.Spoke(address).Manifest.Tools
	for _, tool := range tools {
		tool.OutputSchema, tool.OwnerScoped, tool.Public = nil, false, false // Clients are not sent the last two.
		listed, err := json.Marshal(tool)
		if err != nil {
			t.Fatal(err)
		}
		size += len(listed)
	}
	if len(tools) != 26 || size > 17<<10+600 {
		t.Errorf("%d tools take %d bytes, want 26 in 17.6 KiB", len(tools), size)
	}
}

func TestABankIsValuedByTradeablePartsAndNamesTheRest(t *testing.T) {
	w := newWorld(t)
	w.web.SetItems([]osrsweb.Item{
		{ID: 22486, Name: "Scythe of vitur (uncharged)", High: 1_500_000_000, Low: 1_400_000_000},
		{ID: 20011, Name: "3rd age axe", High: 2_147_483_647, Low: 2_147_483_647},
	})
	player := osrs.NewPlayer("Zezima")
	player.Bank = []osrs.Item{{ID: 22325, Name: "Scythe of vitur", Qty: 1}, {ID: 20011, Name: "3rd age axe", Qty: 1}, {ID: 6570, Name: "Fire cape", Qty: 1}}
	game := w.newPC("")
	game.play(player)
	game.OpenBank()
	w.await("bank_snapshot", nil, "valuation.totalLow", "3547483647").
		has("valuation.unpricedItems", `["Fire cape"]`, "valuation.atCap", `["3rd age axe"]`, "valuation.topItems.1.pricedAs", "22486", "valuation.topItems.#(pricedAs==0)#|#", "0")

	game.Play(func(p *osrs.Player) {
		for n := range 1000 {
			p.Bank = append(p.Bank, osrs.Item{ID: 900_000 + n, Name: fmt.Sprint("A keepsake of quest ", n), Qty: 1})
		}
	})
	game.OpenBank()
	bank := w.await("bank_snapshot", nil, "valuation.unpricedCount", "1001")
	if named, omitted := bank.get("valuation.unpricedItems.#").Int(), bank.get("valuation.unpricedOmitted").Int(); named < 400 || named+omitted != 1001 {
		t.Errorf("%d are named, and %d omitted", named, omitted)
	}
	w.call("bank_snapshot", `{"unpriced":true,"cursor":"1000"}`).has("items.#.name", `["A keepsake of quest 999"]`)
	w.await("progress_delta", `{"source":"waygate"}`, "bankValue.end", "3547483647")
}
