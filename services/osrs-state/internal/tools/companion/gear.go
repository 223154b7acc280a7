package companion

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/combat"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/combatdata"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

const (
	maxUnwearable = 20
	// maxBudget is more than all equipment costs together, and keeps sums of costs from overflowing.
	maxBudget = 1e15
)

const fasterKillNote = "Ruby bolts have the most DPS at full health, but deal less as the monster weakens. Prefer fasterKill, which kills sooner."

type gearArgs struct {
	fightArgs
	Style  string `json:"style"`
	Budget *int64 `json:"budget"`
}

type gearResult struct {
	account.Observed
	circumstances
	Styles           []styleAdvice `json:"styles"` // Those with the most DPS come first.
	BestWithinBudget string        `json:"bestWithinBudget,omitempty"`
	// CannotWear names owned items that were left out, each with what it needs.
	CannotWear          []string         `json:"cannotWear,omitempty"`
	CannotWearOmitted   int              `json:"cannotWearOmitted,omitempty"`
	RequirementsUnknown []string         `json:"requirementsUnknown,omitempty"`
	PricesFreshness     *fetch.Freshness `json:"pricesFreshness,omitempty"`
	provenance
}

type styleAdvice struct {
	Style string `json:"style"`
	// The loadout is missing if nothing that the account owns can harm the monster in this style.
	*ratedLoadout
	// FasterKill is set if the loadout has ruby bolts, and one without them kills sooner.
	FasterKill       *ratedLoadout `json:"fasterKill,omitempty"`
	Purchases        []purchase    `json:"purchases,omitempty"`
	PurchasesOmitted int           `json:"purchasesOmitted,omitempty"`
	WithinBudget     *basket       `json:"withinBudget,omitempty"`
	ToObtain         []toObtain    `json:"toObtain,omitempty"`

	search combat.Search
	best   combat.Choice
}

// A wardrobe is the equipment that an account holds.
type wardrobe struct {
	items      []*combat.Item // These are the ones that it can use against the monster.
	held       map[int]int64  // It has the quantity of each id, usable or not.
	worn       map[int]bool
	unwearable []string
}

func (f *fighter) wardrobe() wardrobe {
	w := wardrobe{held: map[int]int64{}, worn: map[int]bool{}}
	for _, stack := range heldStacks(f.view) {
		w.held[stack.ID] += stack.Qty
	}
	for _, stack := range stacksIn(f.view.Equipment) {
		w.worn[stack.ID] = true
	}
	for _, id := range slices.Sorted(maps.Keys(w.held)) {
		item := f.catalog.Item(id)
		if item == nil || !item.UsableOn(f.monster) {
			continue
		}
		// What is worn can be worn, whatever the table of requirements says.
		if unmet := f.progress.Lacks(item); unmet != nil && !w.worn[id] {
			w.unwearable = append(w.unwearable, fmt.Sprintf("%s (needs %s)", item.Name, strings.Join(unmet, " and ")))
		} else {
			w.items = append(w.items, item)
		}
	}
	return w
}

func (f *fighter) search(class combat.Class, w wardrobe) combat.Search {
	player, _ := f.playerFor(class)
	return combat.Search{Player: player, Monster: f.monster, Class: class, Owned: w.items, Spells: f.catalog.CastableSpells(f.progress)}
}

func (t tools) bestGear(ctx context.Context, call *spoke.Call, in gearArgs) (gearResult, error) {
	view, err := t.account(call, in.Account)
	if err != nil {
		return gearResult{}, err
	}
	if in.Monster != "" {
		return t.adviseGear(ctx, &view, in)
	}
	catalog, _, err := t.sources.Combat.Catalog(ctx)
	if err != nil {
		return gearResult{}, err
	}
	monster, why := usualMonster(view, catalog)
	if monster == nil {
		return gearResult{}, spoke.Errorf(spoke.InvalidArguments, "give monster, because no boss kill or Slayer task of %s is known", view.ID())
	}
	in.Monster = monster.Name
	result, err := t.adviseGear(ctx, &view, in)
	result.note(fmt.Sprintf("No monster was named, so this is for %s, %s.", monster.Name, why))
	return result, err
}

// usualMonster returns the boss that an account has killed most, or else the monster of its Slayer task, or nil. It
// also says which of the two that is.
func usualMonster(view account.View, catalog *combatdata.Catalog) (monster *combat.Monster, why string) {
	var most int64
	if view.Kills != nil {
		for _, boss := range view.Kills.Value.Bosses {
			if found := catalog.MonsterNamed(boss.Name); found != nil && *boss.Kills > most {
				monster, most = found, *boss.Kills
			}
		}
	}
	if monster != nil {
		return monster, "the account's most killed boss"
	}
	task, _ := view.SlayerTask()
	return catalog.TaskMonster(task.Name), "the account's Slayer task"
}

func (t tools) adviseGear(ctx context.Context, view *account.View, in gearArgs) (gearResult, error) {
	if len(progressOf(view).Levels) == 0 || view.Bank == nil && len(heldStacks(view)) == 0 {
		return gearResult{}, spoke.Errorf(spoke.Unavailable, "the levels or items of %s have not been seen yet; log in and open the bank once, "+
			"with Waygate running and the Account Data Exporter plugin on", view.ID())
	}
	f, err := t.newFighter(ctx, in.fightArgs, view)
	if err != nil {
		return gearResult{}, err
	}
	owned := f.wardrobe()
	result := gearResult{Observed: view.Observed(plugin.PartState, plugin.PartBank)}
	result.CannotWear, result.CannotWearOmitted = lists.First(owned.unwearable, maxUnwearable)
	for _, class := range combat.Classes {
		if in.Style == "" || in.Style == class.String() {
			result.Styles = append(result.Styles, f.advise(class, owned))
		}
	}
	slices.SortStableFunc(result.Styles, func(a, b styleAdvice) int { return cmp.Compare(b.best.DPS, a.best.DPS) })

	switch {
	case in.Budget == nil:
	case isIronman(view):
		err = t.addItemsToObtain(ctx, f, owned, *in.Budget, result.Styles)
	default:
		result.PricesFreshness, err = t.addPurchases(ctx, f, owned, min(*in.Budget, maxBudget), result.Styles)
		result.BestWithinBudget = strongestBasket(result.Styles)
	}
	if err != nil {
		return gearResult{}, err
	}
	f.noteLimits(owned)
	result.RequirementsUnknown, result.circumstances, result.provenance = f.unknownRequirements, f.circumstances(), f.provenance
	return result, nil
}

// advise finds the best owned loadout of one class.
func (f *fighter) advise(class combat.Class, owned wardrobe) styleAdvice {
	advice := styleAdvice{Style: class.String(), search: f.search(class, owned)}
	if advice.best = advice.search.Best(); advice.best.DPS == 0 {
		f.note(fmt.Sprintf("Nothing that the account can use harms %s with %s.", f.monster.Name, class))
		return advice
	}
	advice.ratedLoadout = new(f.describe(advice.best.Loadout))
	advised := advice.best.Items()
	if faster, found := advice.search.FasterWithoutRuby(advice.best, nil, 0); found {
		f.note(fasterKillNote)
		advice.FasterKill, advised = new(f.describe(faster.Loadout)), append(advised, faster.Items()...)
	}
	for _, item := range advised {
		if !owned.worn[item.ID] {
			f.checkRequirement(item)
		}
		if left := owned.held[item.ID]; item.UsedUp() && left < ammoBatch/10 {
			f.note(fmt.Sprintf("The account has only %d × %s.", left, item.Name))
		}
	}
	if advice.best.Spell != nil {
		f.note("Runes and the active spellbook are not checked.")
	}
	return advice
}

// checkRequirement records that an item is advised, if its requirements are unknown.
func (f *fighter) checkRequirement(item *combat.Item) {
	if !item.RequirementKnown() {
		f.unknownRequirements = lists.AppendOnce(f.unknownRequirements, item.Name)
	}
}

// noteLimits says what gear advice could not take into account.
func (f *fighter) noteLimits(owned wardrobe) {
	f.note("Only damage is compared. Slots that add none are left empty, and protection such as an anti-dragon shield is up to the player.")
	if f.view.Bank == nil {
		f.note(noBankNote)
	}
	if f.view.Quests == nil {
		f.note("The account's quests are unknown, so all count as done.")
	}
	if f.view.Key.Mode != plugin.Standard {
		f.note("This is the main game's data, without this mode's own items, relics or prices.")
	}
	var unloaded []string
	for _, weapon := range owned.items {
		if weapon.NeedsAmmo() && !slices.ContainsFunc(owned.items, weapon.Fires) {
			unloaded = append(unloaded, weapon.Name)
		}
	}
	if unloaded != nil {
		f.note("The account has no ammunition for " + strings.Join(unloaded, ", ") + ".")
	}
	if slices.ContainsFunc(owned.items, (*combat.Item).IsBlowpipe) && !slices.ContainsFunc(owned.items, (*combat.Item).IsDart) {
		f.note("The blowpipe is left out, because no darts are in the bank and those inside it cannot be seen. dps can rate it with a dart.")
	}
}
