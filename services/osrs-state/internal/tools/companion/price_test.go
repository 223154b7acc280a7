package companion_test

import (
	"bytes"
	"image/png"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

func TestPrices(t *testing.T) {
	t.Parallel()
	r := startWithIronman(t)
	if requests := r.Sim.Requests(); len(requests) > 0 {
		t.Errorf("before any call: %v", requests)
	}
	r.want("ge_price", `{"nameOrId":"whip"}`, fields{
		"item.id": "4151", "latest.high": "1500000", "avg5m.avgLowPrice": "1480000", "avg1h.highPriceVolume": "180",
		"tax":                     `{"exempt":false,"atHigh":30000,"atLow":29600,"marginAfterTax":-10000}`,
		"buyLimit.observedBought": "30", "buyLimit.remainingAtBest": "40", "buyLimit.windowResetsAt": "2026-06-17T21:00:00Z",
		"buyLimit.online": "false", "notes.0": `Took "whip" to mean Abyssal whip.`, "ambiguous": "",
	})
	r.want("item_info", `{"name":"20014"}`, fields{"latest.high": "12000000000", "tax.atHigh": "5000000", "buyLimit.remainingAtBest": "40", "notes": "[]"})
	r.want("item_info", `{"name":"bond"}`, fields{"tax.exempt": "true", "tax.atHigh": "0"})
	r.want("item_info", `{"name":"bucket"}`, fields{"latest.high": "", "latest.low": "3", "buyLimit.limit": ""})
	r.want("item_info", `{"name":"beer glass"}`, fields{"latest": "", "avg5m": "", "tax": "", noted("No trade"): "1"})
	if requests := r.Sim.Requests(); len(requests) != 4 {
		t.Errorf("five items took %v", requests)
	}
	r.Advance(3 * time.Hour)
	r.want("ge_price", `{"nameOrId":"whip"}`, fields{"buyLimit.remainingAtBest": "70", "buyLimit.observedSecondsAgo": "10800"})
}

func TestAnUnclearItemIsNeverGuessed(t *testing.T) {
	t.Parallel()
	r := startWithIronman(t)
	r.want("ge_price", `{"nameOrId":"rune plate"}`, fields{
		"ambiguous": "true", "item": "", "candidates.#.name": `["Rune platebody","Rune platelegs"]`, "candidates.0.high": "38500",
	})
	r.want("ge_history", `{"nameOrId":"prayer pot"}`, fields{"candidates.#.id": "[139,2434]", "series": ""})
	r.wantError("ge_price", `{"nameOrId":"abysal whip"}`, proto.NotFound, "did you mean Abyssal whip?")
	r.wantError("ge_price", `{"nameOrId":"4152"}`, proto.NotFound, "noted")
	r.wantError("ge_price", `{"nameOrId":"whip","account":"Typo"}`, proto.NotFound, "no such account")
}

func TestAnOldTradeIsPointedOut(t *testing.T) {
	t.Parallel()
	w := sourcetest.New(t)
	w.Sim.SetItems([]osrsweb.Item{{ID: 1, Name: "Rarity", High: 9, TradedAt: 1_700_000_000}})
	start(t, w).want("ge_price", `{"nameOrId":"rarity"}`, fields{noted("2023-11-14"): "1"})
}

func TestPricesInAnOutage(t *testing.T) {
	t.Parallel()
	w := sourcetest.New(t)
	r := start(t, w)
	w.Sim.Fail(osrsweb.Prices, osrsweb.Outage)
	r.wantError("ge_price", `{"nameOrId":"shark"}`, proto.Unavailable, "503")

	w.Sim.Fail(osrsweb.Prices, osrsweb.Healthy)
	w.Advance(time.Minute)
	r.want("ge_history", `{"nameOrId":"shark"}`, nil) // leaves the item list, and no prices
	w.Sim.Fail(osrsweb.Prices, osrsweb.Outage)
	r.want("item_info", `{"name":"shark"}`, fields{"item.highalch": "102", "latest": "", noted("missing"): "3"})

	w.Sim.Fail(osrsweb.Prices, osrsweb.Healthy)
	w.Advance(time.Minute)
	r.want("ge_price", `{"nameOrId":"shark"}`, fields{"freshness.stale": ""})
	w.Sim.Fail(osrsweb.Prices, osrsweb.Outage)
	w.Advance(24 * time.Hour)
	r.want("ge_price", `{"nameOrId":"shark"}`, fields{
		"latest.high": "1000", "freshness.stale": "true", "freshness.ageSeconds": "86400", noted("is as of"): "2",
	})
}

func TestHistory(t *testing.T) {
	t.Parallel()
	r := start(t, sourcetest.New(t))
	reply := r.want("ge_history", `{"nameOrId":"d scim"}`, fields{
		"lookback": "30d", "pointsReturned": "48", "pointsOmitted": "72", "series.#": "48", "series.47.at": "2026-06-17T12:00:00Z",
		"summary.points": "120", "summary.stepMinutes": "360", "summary.lastPrice": "59500", "notes.#": "1",
	})
	if picture, err := png.DecodeConfig(bytes.NewReader(reply.PNG)); err != nil || picture.Width != 960 {
		t.Errorf("chart: %+v, %v", picture, err)
	}
	r.want("ge_history", `{"nameOrId":"shark","lookback":"24h","points":365}`, fields{"pointsReturned": "288", "pointsOmitted": "0"})
	if reply := r.want("ge_history", `{"nameOrId":"beer glass"}`, fields{"summary": "", "series": "[]"}); len(reply.PNG) > 0 {
		t.Error("a chart of no trades")
	}
	r.Advance(200 * 24 * time.Hour)
	r.want("ge_history", `{"nameOrId":"shark","lookback":"1y"}`, fields{noted("may not compare"): "1"})
}

func TestABondsMarginCountsTheFeeToTradeItAgain(t *testing.T) {
	t.Parallel()
	start(t, sourcetest.Recorded(t)).want("ge_price", `{"nameOrId":"bond"}`, fields{
		"latest.high": "13400000", "latest.low": "13146374", "tax.conversionFee": "1327318", "tax.marginAfterTax": "-1073692", noted("tradeable again"): "1",
	})
}

func TestAPriceAtTheCapIsPointedOut(t *testing.T) {
	t.Parallel()
	r := start(t, sourcetest.Recorded(t))
	r.want("ge_price", `{"nameOrId":"3rd age axe"}`, fields{"latest.high": "2147483647", noted("at the cap"): "1"})
	r.want("ge_price", `{"nameOrId":"3rd age bow"}`, fields{noted("at the cap"): "0"})
}

func TestUntradeableItemsAreNotTakenForOthers(t *testing.T) {
	t.Parallel()
	r := start(t, sourcetest.Recorded(t))
	for query, want := range map[string]string{
		"fire cape": "Fire cape is untradeable", "6570": "Fire cape is untradeable", "Firecapes": "Fire cape is untradeable",
		"d defender": "Dragon defender is untradeable", "barrows gloves": "Barrows gloves is untradeable",
		"elite void": "only untradeable ones: Elite void robe, Elite void top", "coins": "money",
	} {
		r.wantError("ge_price", `{"nameOrId":"`+query+`"}`, proto.NotFound, want)
		r.wantError("ge_history", `{"nameOrId":"`+query+`"}`, proto.NotFound, want)
	}
	for query, want := range map[string]string{"scythe": "22486", "fang": "26219", "sharks": "385", "rune scim": "1333"} {
		r.want("ge_price", `{"nameOrId":"`+query+`"}`, fields{"item.id": want, "untradeable": ""})
	}
	r.want("ge_price", `{"nameOrId":"potion"}`, fields{"ambiguous": "true"})
}

func TestAnUntradeableIsPricedByItsParts(t *testing.T) {
	t.Parallel()
	r := start(t, sourcetest.Recorded(t))
	r.want("ge_price", `{"nameOrId":"22325"}`, fields{"untradeable.id": "22325", "item.id": "22486", noted("valued as"): "1"})
	r.want("item_info", `{"name":"berserker ring (i)"}`, fields{"item.name": "Berserker ring"})
	r.want("ge_price", `{"nameOrId":"crystal body"}`, fields{"item": "", "untradeable.parts.0.qty": "3", noted("3 × Crystal armour seed"): "1"})
	r.want("ge_price", `{"nameOrId":"amulet of fury (or)"}`, fields{"item": "", "untradeable.parts.#.id": "[6585,12526]"})
	r.want("ge_history", `{"nameOrId":"dharoks greataxe 100"}`, fields{"item.id": "4718", noted("valued as"): "1"})
	r.want("ge_history", `{"nameOrId":"amulet of fury (or)"}`, fields{"candidates.#.id": "[6585,12526]"})
}
