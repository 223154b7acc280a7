package companion

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/combat"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

type dpsArgs struct {
	fightArgs
	Equipment  []string `json:"equipment"`
	Dart       string   `json:"dart"`
	AttackType string   `json:"attack_type"`
	Stance     string   `json:"stance"`
	Spell      string   `json:"spell"`
}

type dpsResult struct {
	ratedLoadout
	circumstances
	*account.Observed
	provenance
}

func (t tools) dps(ctx context.Context, call *spoke.Call, in dpsArgs) (dpsResult, error) {
	if err := checkNames(append([]string{in.Dart, in.Stance, in.Spell}, in.Equipment...)...); err != nil {
		return dpsResult{}, err
	}
	view, err := t.optionalAccount(call, in.Account)
	if err != nil {
		return dpsResult{}, err
	}
	if in.Equipment != nil && in.Levels != nil && in.Boosts != nil && in.Prayers != nil && in.OnTask != nil && in.KandarinDiary != nil && in.Account == "" {
		view = nil // The call describes a player of its own, whose answer must not depend on who asks.
	}
	f, err := t.newFighter(ctx, in.fightArgs, view)
	if err != nil {
		return dpsResult{}, err
	}
	loadout, err := f.loadout(in)
	if err != nil {
		return dpsResult{}, err
	}
	if loadout, err = f.bestAttack(loadout, in); err != nil {
		return dpsResult{}, err
	}
	for _, item := range loadout.Items() {
		if unmet := f.progress.Lacks(item); unmet != nil {
			f.note(fmt.Sprintf("%s is rated, but needs %s to wear.", item.Name, strings.Join(unmet, " and ")))
		}
	}
	result := dpsResult{ratedLoadout: f.describe(loadout), circumstances: f.circumstances(), provenance: f.provenance}
	if view != nil {
		result.Observed = new(view.Observed(plugin.PartState, plugin.PartEquipment))
	}
	return result, nil
}

// loadout returns the gear, dart and spell of a call.
func (f *fighter) loadout(in dpsArgs) (l combat.Loadout, err error) {
	switch {
	case in.Equipment != nil:
		l, err = f.givenGear(in.Equipment)
	case f.view != nil && f.view.Equipment != nil && f.view.Equipment.Value.Available:
		f.leftOut["equipment"], l = fromAccount, f.wornGear()
	case f.view != nil && f.view.Bank != nil:
		f.leftOut["equipment"], l = bestChoice, f.bestOwned(in)
	default:
		err = spoke.Errorf(spoke.InvalidArguments, "give equipment, a list of item names or ids, because no account's gear is known to this caller; [] means bare hands")
	}
	if err == nil && in.Dart != "" {
		l.Dart, err = f.findDart(in.Dart)
	}
	if err == nil && in.Spell != "" {
		l.Spell, err = f.catalog.FindSpell(in.Spell)
	}
	if err != nil {
		return l, err
	}
	weapon := l.Gear[combat.Weapon]
	if weapon == nil || !weapon.IsBlowpipe() {
		l.Dart = nil
	} else if l.Dart == nil {
		l.Dart = f.bestDart(weapon)
	}
	if shield := l.Gear[combat.Shield]; weapon != nil && weapon.TwoHanded && shield != nil {
		f.note(fmt.Sprintf("%s does not count, because %s takes both hands.", shield.Name, weapon.Name))
		l.Gear[combat.Shield] = nil
	}
	return l, nil
}

// findDart returns the dart that an id, a name or just a metal means.
func (f *fighter) findDart(query string) (*combat.Item, error) {
	if dart, err := f.catalog.FindItem(query + " dart"); err == nil && dart.IsDart() {
		return dart, nil
	}
	dart, err := f.catalog.FindItem(query)
	if err == nil && !dart.IsDart() {
		err = spoke.Errorf(spoke.InvalidArguments, "dart is %s, which a blowpipe cannot hold", dart.Name)
	}
	return dart, err
}

// givenGear puts each named item in its slot. A dart that is listed with a blowpipe goes in the blowpipe.
func (f *fighter) givenGear(names []string) (l combat.Loadout, _ error) {
	for _, name := range names {
		item, err := f.catalog.FindItem(name)
		if err != nil {
			return l, err
		}
		f.noteInterpretation(name, item.Name)
		switch other := l.Gear[item.Slot]; {
		case other == nil:
			l.Gear[item.Slot] = item
		case other.IsBlowpipe() && item.IsDart() && l.Dart == nil:
			l.Dart = item
		case other.IsDart() && item.IsBlowpipe():
			l.Gear[item.Slot], l.Dart = item, other
		default:
			return l, spoke.Errorf(spoke.InvalidArguments, "%s and %s both go in the %s slot; give one of them", other.Name, item.Name, item.Slot)
		}
		if item.Depleted() {
			f.note(fmt.Sprintf("%s (%s) does not work until it is charged or repaired.", item.Name, item.Version))
		}
	}
	return l, nil
}

func (f *fighter) wornGear() (l combat.Loadout) {
	for _, stack := range stacksIn(f.view.Equipment) {
		if item := f.catalog.Item(stack.ID); item != nil {
			l.Gear[item.Slot] = item
		} else {
			f.note(fmt.Sprintf("The wiki's data lacks the worn %s, so it adds nothing.", itemName(stack.Name, stack.ID)))
		}
	}
	return l
}

// bestOwned returns the account's best gear for the class that the call implies, or for any.
func (f *fighter) bestOwned(in dpsArgs) combat.Loadout {
	var best combat.Choice
	owned := f.wardrobe()
	for _, class := range combat.Classes {
		implied := in.AttackType == class.String() || class == combat.Melee && !slices.Contains([]string{"ranged", "magic"}, in.AttackType)
		if in.Spell != "" && class != combat.Magic || in.AttackType != "" && !implied {
			continue
		}
		if choice := f.search(class, owned).Best(); choice.DPS > best.DPS {
			best = choice
		}
	}
	return combat.Loadout{Gear: best.Gear, Dart: best.Dart}
}

// bestDart returns the strongest dart that the account owns for a blowpipe, or else the strongest that there is.
// Darts inside a blowpipe cannot be seen.
func (f *fighter) bestDart(blowpipe *combat.Item) *combat.Item {
	strongest := func(items []*combat.Item) (best *combat.Item) {
		for _, dart := range items {
			if blowpipe.Holds(dart) && (best == nil || dart.RangedStrength > best.RangedStrength) {
				best = dart
			}
		}
		return best
	}
	if f.view != nil {
		if dart := strongest(f.wardrobe().items); dart != nil {
			f.leftOut["dart"] = fromAccount
			return dart
		}
	}
	f.leftOut["dart"] = bestChoice
	return strongest(f.catalog.Items)
}

// bestAttack completes a loadout with the best style and spell among those that the call allows.
func (f *fighter) bestAttack(l combat.Loadout, in dpsArgs) (combat.Loadout, error) {
	weapon := l.Gear[combat.Weapon]
	styles := combat.Styles(weapon)
	if l.Spell != nil {
		styles = append(styles, combat.Style{Type: combat.MagicAttack, Stance: combat.ManualCast})
	}
	best := combat.Choice{DPS: -1}
	var offered []string
	for _, style := range styles {
		if l.Spell != nil && !style.CastsSpell() {
			continue
		}
		offered = append(offered, fmt.Sprintf("%s %s", style.Type, style.Stance))
		if in.AttackType != "" && in.AttackType != style.Type.String() || in.Stance != "" && lookup.Key(in.Stance) != lookup.Key(string(style.Stance)) {
			continue
		}
		player, _ := f.playerFor(style.Type.Class())
		for _, spell := range f.spellsToTry(l, style) {
			tried := combat.Loadout{Gear: l.Gear, Dart: l.Dart, Style: style, Spell: spell}
			if dps := combat.Rate(player, tried, f.monster).DPS; dps > best.DPS {
				best = combat.Choice{Loadout: tried, DPS: dps}
			}
		}
	}
	if best.DPS < 0 {
		return l, noSuchStyle(l, offered)
	}
	for argument, chosen := range map[string]bool{"attack_type": in.AttackType == "", "stance": in.Stance == "", "spell": best.Spell != l.Spell} {
		if chosen {
			f.leftOut[argument] = bestChoice
		}
	}
	return best.Loadout, nil
}

// spellsToTry returns the spell that was given, or those that the weapon can autocast. For a style that casts none,
// its one entry is nil.
func (f *fighter) spellsToTry(l combat.Loadout, style combat.Style) []*combat.Spell {
	if l.Spell != nil || !style.CastsSpell() {
		return []*combat.Spell{l.Spell}
	}
	return slices.DeleteFunc(f.catalog.CastableSpells(f.progress), func(spell *combat.Spell) bool {
		return !combat.Autocasts(l.Gear[combat.Weapon], spell, f.monster)
	})
}

func noSuchStyle(l combat.Loadout, offered []string) error {
	with := "bare hands"
	if weapon := l.Gear[combat.Weapon]; weapon != nil {
		with = weapon.Name
	}
	if l.Spell != nil {
		with += " and " + l.Spell.Name
	}
	if offered == nil {
		return spoke.Errorf(spoke.InvalidArguments, "there is no way to attack with %s; give another weapon, or a spell", with)
	}
	return spoke.Errorf(spoke.InvalidArguments, "with %s, attack_type and stance must be one of: %s; to cast a spell, name it in spell", with, strings.Join(offered, ", "))
}
