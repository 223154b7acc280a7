package prices_test

import (
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

func catalogOf(t *testing.T, w *sourcetest.World) *prices.Catalog {
	t.Helper()
	catalog, _, err := w.Prices.Catalog(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func checkFinds(t *testing.T, catalog *prices.Catalog, cases map[string]string) {
	t.Helper()
	for query, want := range cases {
		var names []string
		for _, item := range catalog.Find(query) {
			names = append(names, item.Name)
		}
		if got := strings.Join(names, "|"); got != want {
			t.Errorf("Find(%q) = %q, want %q", query, got, want)
		}
	}
}

var everydayQueries = map[string]string{
	"4151":             "Abyssal whip",
	"4152":             "",
	"whip":             "Abyssal whip",
	"Abby Whip":        "Abyssal whip",
	"d scim":           "Dragon scimitar",
	"D scimmy":         "Dragon scimitar",
	"rune scim":        "Rune scimitar",
	"tbow":             "Twisted bow",
	"dharoks greataxe": "Dharok's greataxe",
	"sharks":           "Shark",
	"nats":             "Nature rune",
	"prayer pot 4":     "Prayer potion(4)",
	"bond":             "Old school bond",
	"3rd age pick":     "3rd age pickaxe",
	"no such thing":    "",
}

func TestFind(t *testing.T) {
	catalog := catalogOf(t, sourcetest.New(t))
	checkFinds(t, catalog, everydayQueries)
	checkFinds(t, catalog, map[string]string{
		"rune plate": "Rune platebody|Rune platelegs",
		"ppot":       "Prayer potion(3)|Prayer potion(4)",
	})
}

func TestFindInTheRealList(t *testing.T) {
	catalog := catalogOf(t, sourcetest.Recorded(t))
	checkFinds(t, catalog, everydayQueries)
	checkFinds(t, catalog, map[string]string{
		"rune plate":          "Rune platebody|Rune platelegs|Rune plateskirt|Rune platebody (g)|Rune platebody (h1)|Rune platebody (h2)|Rune platebody (h3)|Rune platebody (h4)|Rune platebody (h5)|Rune platebody (t)|Rune platelegs (g)|Rune platelegs (t)|Rune plateskirt (g)|Rune plateskirt (t)",
		"coins":               "",
		"dragon defender":     "",
		"dragon defender kit": "Dragon defender ornament kit",
		"dh legs":             "Dharok's platelegs",
		"dds":                 "Dragon dagger(p++)",
		"d legs":              "Dragon platelegs",
		"zammy hasta":         "Zamorakian hasta",
		"blowpipe":            "Toxic blowpipe (empty)",
		"anti-venom+ 4":       "Anti-venom+(4)",
		"black d'hide b":      "Black d'hide body",
		"sara brew 4":         "Saradomin brew(4)",
	})
	items, err := osrsweb.RealItems(testenv.Shared(t, "osrs"))
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range items {
		if found := catalog.Find(item.Name); item.Name != "" && (len(found) != 1 || found[0].ID != item.ID) {
			t.Errorf("%q does not find just itself", item.Name)
		}
	}
}

func TestNamesCoverNotedAndUntradeableItemsAndSurviveAnOutage(t *testing.T) {
	w := sourcetest.New(t)
	offline := sourcetest.New(t)
	offline.Sim.Fail(osrsweb.Prices, osrsweb.Outage)
	for id, want := range map[int][2]string{
		4151: {"Abyssal whip", "Item 4151"}, 4152: {"Abyssal whip", "Item 4152"}, 6570: {"Fire cape", "Fire cape"}, 999_999: {"Item 999999", "Item 999999"},
	} {
		if got := [2]string{w.Prices.Names(t.Context()).NameOf(id), offline.Prices.Names(t.Context()).NameOf(id)}; got != want {
			t.Errorf("item %d is %q with the list and without, want %q", id, got, want)
		}
	}
}
