package companion

import (
	"slices"

	"github.com/waygate/waygate/services/osrs-state/internal/combat"
)

// fasterWithoutRuby returns a choice without ruby bolts that kills sooner than best, and false if there is none. The
// search compares DPS at full health, and that of ruby bolts falls during the kill.
func (f *fighter) fasterWithoutRuby(s combat.Search, best combat.Choice, offers []combat.Offer, budget int64) (combat.Upgrade, bool) {
	if !slices.ContainsFunc(best.Items(), (*combat.Item).IsRubyBolts) {
		return combat.Upgrade{}, false
	}
	s.Owned = slices.DeleteFunc(slices.Clone(s.Owned), (*combat.Item).IsRubyBolts)
	offers = slices.DeleteFunc(slices.Clone(offers), func(o combat.Offer) bool { return o.Item.IsRubyBolts() })
	other := s.BestWithin(offers, budget)
	if other.DPS == 0 || combat.SecondsToKill(s.Player, other.Loadout, s.Monster) >= combat.SecondsToKill(s.Player, best.Loadout, s.Monster) {
		return combat.Upgrade{}, false
	}
	f.note("Ruby bolts have the most DPS at full health, but deal less as the monster weakens. Prefer fasterKill, which kills sooner.")
	return other, true
}
