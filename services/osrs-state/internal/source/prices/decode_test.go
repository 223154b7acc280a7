package prices

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

func recorded(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "osrs/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRecordedAnswersDecode(t *testing.T) {
	catalog, _, err := fetch.JSON(readCatalog)(recorded(t, "prices/v1-mapping-2022.json"))
	if err != nil || len(catalog.byID) != 3889 || catalog.Item(10344).Limit != 8 {
		t.Errorf("mapping: %v", err)
	}
	averages, _, err := fetch.JSON(readByID[Average])(recorded(t, "prices/v1-24h-2022.json"))
	if err != nil || len(averages) != 3542 || *averages[2].AvgLowPrice != 215 {
		t.Errorf("averages: %d, %v", len(averages), err)
	}
	history, _, err := fetch.JSON(readHistory)(recorded(t, "prices/v1-timeseries-1h-8778-2022.json"))
	if err != nil || len(history.Points) != 300 || history.Step != time.Hour || history.Summary().FirstPrice != 438 {
		t.Errorf("history: %+v, %v", history.Summary(), err)
	}
}

func TestExemptionsMatchTheRecordedList(t *testing.T) {
	var exempt []struct{ ID int }
	if err := json.Unmarshal(recorded(t, "items/ge-tax-exempt.json"), &exempt); err != nil || len(exempt) != len(exemptIDs) {
		t.Fatalf("%d recorded, %d known, %v", len(exempt), len(exemptIDs), err)
	}
	for _, item := range exempt {
		if !TaxExempt(item.ID) {
			t.Errorf("item %d is taxed", item.ID)
		}
	}
}

func TestSummary(t *testing.T) {
	history, _, err := fetch.JSON(readHistory)([]byte(`{"timestep": 21600, "data": [
		{"timestamp": 0, "avgHighPrice": null, "avgLowPrice": null},
		{"timestamp": 21600, "avgHighPrice": 110.5, "avgLowPrice": 89.5, "highPriceVolume": 10, "lowPriceVolume": 20},
		{"timestamp": 43200, "avgHighPrice": null, "avgLowPrice": 80.25, "lowPriceVolume": 30},
		{"timestamp": 151200, "avgHighPrice": 125, "avgLowPrice": null, "highPriceVolume": 40}]}`))
	if err != nil {
		t.Fatal(err)
	}
	want := Summary{
		Points: 4, StepMinutes: 360, From: time.Unix(0, 0).UTC(), To: time.Unix(151200, 0).UTC(),
		FirstPrice: 100, LastPrice: 125, MinPrice: 80.25, MaxPrice: 125, ChangePercent: 25,
		TotalVolume: 100, AverageDailyVolume: 50,
	}
	if got := *history.Summary(); got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if got := (History{Points: history.Points[:1]}).Summary(); got != nil {
		t.Errorf("without trades: %+v", got)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`[{"id":1,"name":"A"},{"id":2,"name":"a"},null]`, "a")
	f.Add(`{"timestep":0,"data":[{"timestamp":1,"avgHighPrice":0},{"timestamp":1}]}`, "")
	f.Fuzz(func(t *testing.T, body, query string) {
		if catalog, _, err := fetch.JSON(readCatalog)([]byte(body)); err == nil && slices.Contains(catalog.Find(query), nil) {
			t.Error("found a nil item")
		}
		if history, _, err := fetch.JSON(readHistory)([]byte(body)); err == nil {
			if s := history.Summary(); history.Step <= 0 || (s != nil && s.MinPrice > s.MaxPrice) {
				t.Errorf("step %s, summary %+v", history.Step, s)
			}
		}
	})
}

func TestBadEntriesAreSkippedAndCounted(t *testing.T) {
	catalog, skipped, err := fetch.JSON(readCatalog)([]byte(`[{"id":1,"name":"A"},{"id":2,"name":"B","limit":"n/a"},{"id":3,"name":"C"}]`))
	if err != nil || skipped != 1 || len(catalog.byID) != 2 {
		t.Errorf("mapping: %d skipped, %v", skipped, err)
	}
	latest, skipped, err := fetch.JSON(readByID[Latest])([]byte(`{"data":{"1":{"high":5},"2":{"high":-5},"3":{"low":1e30},"x":{},"4":{},"5":{"low":2}}}`))
	if err != nil || skipped != 3 || len(latest) != 3 {
		t.Errorf("latest: %v, %d skipped, %v", latest, skipped, err)
	}
	history, skipped, err := fetch.JSON(readHistory)([]byte(`{"data":[{"timestamp":-1},{"timestamp":1},null,{"timestamp":2},{"timestamp":3,"lowPriceVolume":-1},{"timestamp":4}]}`))
	if err != nil || skipped != 3 || len(history.Points) != 3 {
		t.Errorf("history: %v, %d skipped, %v", history, skipped, err)
	}
	if _, _, err := fetch.JSON(readByID[Latest])([]byte(`{"data":{"1":{"high":"5"},"2":{"high":"6"},"3":{}}}`)); err == nil {
		t.Error("a changed format would replace the last good copy")
	}
}

func TestTheBuiltInItemsAgreeWithTheRecordedOnes(t *testing.T) {
	var variants struct{ Noted, Placeholder map[int]int }
	if err := json.Unmarshal(recorded(t, "items/id-variants.json"), &variants); err != nil {
		t.Fatal(err)
	}
	table := untradeables()
	for id, item := range table {
		if base, noted := variants.Noted[id]; noted && (table[base] == nil || !slices.Equal(item.Parts, table[base].Parts)) {
			t.Errorf("the noted item %d is not valued as %d", id, base)
		}
		if variants.Placeholder[id] != 0 {
			t.Errorf("%d is a placeholder", id)
		}
	}
	if len(table) < 12_000 {
		t.Errorf("only %d items were read", len(table))
	}
}
