package wiki_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
	"github.com/waygate/waygate/services/osrs-state/internal/source/wiki"
)

func TestALongTableIsPagedAndABadRowCostsOnlyItself(t *testing.T) {
	t.Parallel()
	w := sourcetest.New(t)
	rows := []osrsweb.Row{{"item_name": "Coins", "drop_json": "{"}}
	for i := range 1200 {
		rows = append(rows, osrsweb.DropRow(fmt.Sprint("Monster ", i), "Coins", "1/2", 1, 1, 1))
	}
	w.Sim.SetBucket("dropsline", rows)
	got, err := w.Wiki.DropsOf(t.Context(), "Coins")
	if err != nil || len(got.List) != 1200 || got.Freshness.SkippedEntries != 1 || got.Incomplete || len(w.Sim.Requests()) != 2 {
		t.Errorf("%d rows in %d requests, %+v, %v", len(got.List), len(w.Sim.Requests()), got.Freshness, err)
	}
}

func TestAFailureWithStatus200IsNotAnEmptyTable(t *testing.T) {
	t.Parallel()
	w := sourcetest.New(t)
	w.Sim.Fail(osrsweb.Wiki, osrsweb.Throttled)
	if _, err := w.Wiki.Shops(t.Context(), "Coif"); proto.CodeOf(err) != proto.Unavailable || !strings.Contains(err.Error(), "limits the rate") {
		t.Errorf("got %v", err)
	}
	serve(t, w, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"error":"Bucket storeline does not exist."}`)
	})
	if _, err := w.Wiki.Shops(t.Context(), "Coif"); proto.CodeOf(err) != proto.Unavailable || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("got %v", err)
	}
}

// serve points the world's wiki client at a handler.
func serve(t *testing.T, w *sourcetest.World, handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	w.Settings["OSRS_WIKI_URL"] = server.URL
	w.Restart(t)
}

func TestTheWikiIsAskedOneThingAtATime(t *testing.T) {
	t.Parallel()
	w := sourcetest.New(t)
	var running atomic.Int32
	serve(t, w, func(w http.ResponseWriter, _ *http.Request) {
		if running.Add(1) > 1 {
			t.Error("two requests overlap")
		}
		for range 2000 {
			runtime.Gosched()
		}
		running.Add(-1)
		fmt.Fprint(w, `{"bucket":[]}`)
	})
	var callers sync.WaitGroup
	for i := range 16 {
		callers.Go(func() {
			if _, err := w.Wiki.Shops(t.Context(), fmt.Sprint("Item ", i)); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
}

func TestRarities(t *testing.T) {
	for rarity, want := range map[string]float64{"Always": 1, "1/512": 1.0 / 512, "4.5/250": 0.018, "1/1,250.0": 0.0008, "Rare": 0, "1/0": 0, "NaN/2": 0, "3/2": 0, "": 0} {
		if got, known := (wiki.Drop{Rarity: rarity}).Chance(); got != want || known != (want > 0) {
			t.Errorf("%q gives %v, %v", rarity, got, known)
		}
	}
}

var wikitexts = map[string]string{
	"'''Bold''' [[Page|label]] [[whip]]s [https://example.com site] &amp; more<br/>text":           "Bold label whips site & more text",
	"a<!-- note -->b<ref name=x/>c<ref>{{CiteNews|url=y}}</ref>[[File:X.png|thumb|[[nested]]]]":    "abc",
	"{{Infobox Item\n|name = [[A|B]]\n|image = X.png\n|value = {{Coins|5}}\n|empty =\n}}":          "Infobox Item (name: B; value: 5 coins)",
	"{| class=\"wikitable\"\n!Item!!Level\n|-\n| style=\"x\" | {{plink|Coif|pic=y}}\n|20\n|}\nend": "Item | Level\nCoif | 20\nend",
	"==A==\nx\n\n\n\n=== [[B]] ===\n{{never closed":                                                "== A ==\nx\n\n=== B ===\n{{never closed",
}

func TestPlainText(t *testing.T) {
	for wikitext, want := range wikitexts {
		if got := wiki.PlainText(wikitext); got != want {
			t.Errorf("%q gives %q, want %q", wikitext, got, want)
		}
	}
}

func FuzzPlainText(f *testing.F) {
	for wikitext := range wikitexts {
		f.Add(wikitext)
	}
	f.Add(strings.Repeat("{{a|[[", 200) + strings.Repeat("]]}}", 200))
	f.Fuzz(func(t *testing.T, wikitext string) {
		page := wiki.Page{Text: wiki.PlainText(wikitext)}
		for _, section := range page.Sections() {
			if !strings.Contains(page.Text, section.Text) {
				t.Errorf("the section %q is not in the page", section.Heading)
			}
		}
	})
}

func TestAPlanMakesNoXPFromACycleAndNamesWhatBlocksIt(t *testing.T) {
	recipe := func(output string, xp float64, materials ...string) wiki.Recipe {
		r := wiki.Recipe{Output: wiki.Amount{Name: output, Quantity: 1}, Skills: []wiki.SkillUse{{Name: "Crafting", XP: &xp}}}
		for _, material := range materials {
			r.Materials = append(r.Materials, wiki.Amount{Name: material, Quantity: 1})
		}
		return r
	}
	stock, vague := wiki.Stock{}, recipe("Crown", 900, "Gem")
	vague.Vague = true
	stock.Add("Gem", 5)
	stock.Add("Bar", 2)
	plan := stock.Plan("Crafting", []wiki.Recipe{recipe("Ring", 10, "Gem", "Bar"), recipe("Bar", 1, "Ring"), recipe("Gem", 50), vague})
	want := wiki.Plan{
		XP: 20, Steps: []wiki.Step{{Makes: "Ring", Times: 2, XP: 20}}, Skipped: 1,
		Blocked: []wiki.Step{{Makes: "Ring", Times: 3, XP: 30, Missing: []wiki.Amount{{Name: "Bar", Quantity: 3}}}},
	}
	if diff := cmp.Diff(want, plan); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
