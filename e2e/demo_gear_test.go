package e2e

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/e2e/internal/harness"
)

// askAboutGear asks the demo its three questions about equipment.
func askAboutGear(t *testing.T, client *session) {
	setup := client.call("osrs_best_gear", `{"monster":"Vorkath"}`)
	harness.Contains(t, gjson.Get(setup, "styles.0.equipment").Raw, "Salve amulet(ei)", "Rune crossbow", "Diamond bolts (e)")
	shopping := client.call("osrs_best_gear", `{"monster":"Vorkath","budget":20000000}`)
	harness.Contains(t, gjson.Get(shopping, `styles.#(style="melee").withinBudget.buy`).Raw, "Zamorakian hasta")
	harness.Contains(t, client.call("osrs_best_gear", `{"budget":20000000}`), "most killed boss", `"purchases"`)
	harness.Contains(t, client.call("osrs_item_sources", `{"item":"abyssal whip"}`), "Abyssal demon", "1/500")
}
