package osrsstate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/service/servicetest"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
)

func TestOneFailingRouteDoesNotStopTheRest(t *testing.T) {
	w := newWorld(t)
	pc := w.newPC("")
	pc.play(farmer("Zezima"))
	pc.SetFault("/grand-exchange", osrs.Hangs)
	for _, route := range []string{"/snapshot", "/slayer", "farming_state"} {
		pc.SetFault(route, osrs.Throws)
	}
	pc.OpenBank()
	pc.Play(func(p *osrs.Player) { p.Kills["Zulrah"], p.Offers[0].Completed = 13, 500 })
	w.await("game_state", nil, "bossKc.bosses.1.kills", "13").has("slayer.points", "120")
	w.await("find_item", `{"query":"whip"}`, "totalMatches", "1")
	w.await("client_status", nil, `problems.#(%"/slayer*")`, "/slayer: the plugin answered HTTP 500")
	testenv.Eventually(t, "the status is degraded", func() bool { return w.hub.Spoke(address).State == "degraded" })

	for _, route := range []string{"/grand-exchange", "/snapshot", "/slayer", "farming_state"} {
		pc.SetFault(route, osrs.Healthy)
	}
	w.await("grand_exchange", nil, "offers.0.quantityFilled", "500")
	w.await("client_status", nil, "problems", "")

	pc.SetFault("/state", osrs.Throws)
	pc.Play(setAttack(200_000))
	w.await("game_state", nil, attackXP, "200000")
	pc.Close()
	w.await("client_status", nil, "[gameState,problems]", `["CLOSED"]`)
}

func replacing(pairs ...string) func([]byte) []byte {
	return func(body []byte) []byte { return []byte(strings.NewReplacer(pairs...).Replace(string(body))) }
}

func TestGameUpdate(t *testing.T) {
	w, pc := seenAll(t)
	pc.Rewrite("/state", replacing(`"kudos":28`, `"kudos":"many","online":"maybe","ship":{"hull":3}`, `"NORMAL"`, `"PIRATE"`))
	pc.Rewrite("/snapshot", replacing(
		`"qty":250`, `"qty":"250"`, `"name":"Rune scimitar"`, `"name":"Rune scimitar","shiny":true`, `"slayer":{`, `"voyages":{"done":4},"slayer":{`))
	pc.Play(setAttack(200_000))

	w.await("game_state", nil, attackXP, "200000").has("state.ship.hull", "3", "state.kudos", "28", "state.accountType", "PIRATE")
	w.await("game_state", nil, "voyages.done", "4").has("bank.items.2.qty", "250")
	w.await("find_item", `{"query":"rune scim"}`, "matches.0.shiny", "true")
	w.read("state").has("online", "true")
	w.await("client_status", nil, "problems",
		`["bank: the type of /items/2/qty has changed","state: left out /kudos, whose type has changed"]`)
	w.refused("game_state", `{"account":"Nobody"}`, proto.NotFound)
}

func TestSectionsWithEverNewNamesStopAtTheLink(t *testing.T) {
	w := newWorld(t)
	pc := w.newPC("")
	pc.play(farmer("Zezima"))
	reads := 0
	pc.Rewrite("/snapshot", func(body []byte) []byte {
		reads++ // each is faulty, so that it would also stay among the problems
		return replacing(`"slayer":{`, fmt.Sprintf(`"new%d":{"done":1,"available":7},"slayer":{`, reads))(body)
	})
	pc.reads("/snapshot", 12)
	w.await("client_status", nil, `problems.#(%"added sections*")#|#`, "1").has(`problems.#(%"new*")#|#`, "6")
	w.await("game_state", nil, `@keys|#(%"new*")#|#`, "6").has("slayer.points", "120")
}

func TestWithoutWorldTypesNothingLandsOnTheMain(t *testing.T) {
	w := newWorld(t)
	pc := w.newPC("")
	for _, route := range []string{"/state", "/snapshot"} {
		pc.Rewrite(route, replacing(`"worldTypes"`, `"worldKinds"`))
	}
	pc.Login(farmer("Zezima"), "SEASONAL")
	const problem = "/state: worldTypes is missing or has changed, so the game mode is unknown"
	w.await("client_status", nil, "problems.0", problem).has("account", "")
	examine(t, linkService, linkSettings(pc.Plugin, nil), true, problem)
}

func TestAFreeWorldHasNoTypesAndIsTheMain(t *testing.T) {
	w := newWorld(t)
	pc := w.newPC("")
	for _, route := range []string{"/state", "/snapshot"} {
		pc.Rewrite(route, replacing(`["MEMBERS"]`, `[]`))
	}
	pc.Login(farmer("Zezima"))
	w.await("game_state", nil, "state.worldTypes", "[]").has("account", "Zezima")
}

func TestSecondStateServiceTakesNoReports(t *testing.T) {
	w := newWorld(t)
	second := servicetest.Start(t, w.hub, stateService, bus.Identity{}, w.web.Settings())
	links := func() (count float64) {
		families, err := second.Env.Metrics.Gather()
		if err != nil {
			t.Fatal(err)
		}
		for _, family := range families {
			if family.GetName() == "waygate_osrs_links" {
				return family.GetMetric()[0].GetGauge().GetValue()
			}
		}
		return -1
	}
	testenv.Eventually(t, "the second one has loaded", func() bool { return links() == 0 })
	w.newPC("").play(farmer("Zezima"))
	if n := links(); n != 0 {
		t.Errorf("the one that stands aside hears %v links", n)
	}
}
