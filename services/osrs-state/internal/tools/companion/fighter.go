package companion

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/combat"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/combatdata"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
	"github.com/waygate/waygate/services/osrs-state/internal/source/wiki"
)

// These say where the value of an argument came from, when the call left it out.
const (
	fromAccount = "account"
	bestChoice  = "best choice"
	byDefault   = "default"
)

// fightArgs are the arguments that describe the player and the monster. A nil field was left out.
type fightArgs struct {
	Monster       string         `json:"monster"`
	Version       string         `json:"version"`
	Levels        *combat.Levels `json:"levels"`
	Boosts        *boostArgs     `json:"boosts"`
	Prayers       []string       `json:"prayers"`
	OnTask        *bool          `json:"on_task"`
	InWilderness  *bool          `json:"in_wilderness"`
	KandarinDiary *bool          `json:"kandarin_diary"`
	Account       string         `json:"account"`
}

type boostArgs struct {
	combat.Levels
	Potions []string `json:"potions"`
}

// A fighter is a player facing a monster, with what the call left out filled in from the account.
type fighter struct {
	provenance
	args    fightArgs
	catalog *combatdata.Catalog
	view    *account.View // It is nil without an account.

	monster       *combat.Monster
	otherVersions []string
	progress      combat.Progress
	player        combat.Player   // It lacks the prayers and boosts that playerFor chooses.
	supplies      map[string]bool // It has the Key of each held item's name, without doses.
	// leftOut says, for each argument that was left out, where its value came from.
	leftOut map[string]string
	// unknownRequirements names the advised items that the account may be unable to wear.
	unknownRequirements []string
}

func (t tools) newFighter(ctx context.Context, in fightArgs, view *account.View) (*fighter, error) {
	if err := checkNames(slices.Concat(in.Prayers, cmp.Or(in.Boosts, &boostArgs{}).Potions, []string{in.Monster, in.Version})...); err != nil {
		return nil, err
	}
	catalog, freshness, err := t.sources.Combat.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	f := &fighter{
		provenance: newProvenance(freshness, combatdata.Credit),
		args:       in, catalog: catalog, view: view, progress: progressOf(view), leftOut: map[string]string{},
	}
	if f.monster, f.otherVersions, err = catalog.FindMonster(in.Monster, in.Version); err != nil {
		return nil, err
	}
	f.noteInterpretation(in.Monster, f.monster.Name)
	if view != nil && in.Boosts == nil {
		f.supplies = map[string]bool{}
		for _, stack := range heldStacks(view) {
			f.supplies[lookup.Key(wiki.WithoutDoses(stack.Name))] = true
		}
	}
	f.setCircumstances()
	for _, set := range []func() error{f.setLevels, f.setBoosts, f.setPrayers} {
		if err := set(); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// setLevels takes each level from the call, or else from the account. Without either, it is 99.
func (f *fighter) setLevels() error {
	given, hasLevels := cmp.Or(f.args.Levels, &combat.Levels{}), len(f.progress.Levels) > 0
	var unknown []string
	for _, skill := range combat.Skills {
		level := *given.Of(skill)
		switch {
		case level < 0 || level > 99:
			return spoke.Errorf(spoke.InvalidArguments, "levels.%s is %d, but a level is 1 to 99; a potion's effect goes in boosts", skill, level)
		case level == 0 && hasLevels:
			f.leftOut["levels"] = fromAccount
			if level = f.progress.Levels[skill]; level == 0 {
				level, unknown = 1, append(unknown, skill)
			}
		case level == 0:
			f.leftOut["levels"], level = bestChoice, 99
			if f.view != nil {
				f.note("The account's levels have not been seen, so they count as 99.")
			}
		}
		*f.player.Levels.Of(skill), f.progress.Levels[skill] = level, level
	}
	if len(unknown) > 0 {
		f.note("The account's level in " + strings.Join(unknown, ", ") + " is unknown, and counts as 1.")
	}
	return nil
}

func (f *fighter) setBoosts() error {
	if f.args.Boosts == nil {
		return nil
	}
	f.player.Boosts = f.args.Boosts.Levels
	for _, skill := range combat.Skills {
		if boost, level := *f.player.Boosts.Of(skill), *f.player.Levels.Of(skill); boost < -level || boost > 99 {
			return spoke.Errorf(spoke.InvalidArguments, "boosts.%s is %d, but it is the difference from level %d, so it must be %d to 99", skill, boost, level, -level)
		}
	}
	for _, name := range f.args.Boosts.Potions {
		potion, err := findNamed("potion", wiki.WithoutDoses(name), combat.Potions, func(p combat.Potion) []string { return append([]string{p.Name}, p.Items...) })
		if err != nil {
			return err
		}
		for _, p := range potion {
			f.player.Drink(p)
		}
	}
	return nil
}

func (f *fighter) setPrayers() error {
	for _, name := range f.args.Prayers {
		prayer, err := findNamed("offensive prayer", name, combat.Prayers, func(p combat.Prayer) []string { return []string{p.Name} })
		if err != nil {
			return err
		}
		if slices.ContainsFunc(f.player.Prayers, prayer[0].Excludes) {
			f.note("Prayers that raise the same figure do not add up, so only the strongest counts.")
		}
		f.player.Prayers = append(f.player.Prayers, prayer...)
	}
	return nil
}

// findNamed returns the values that have a name, or an error that lists the first name of each value.
func findNamed[T any](what, query string, values []T, namesOf func(T) []string) (found []T, _ error) {
	var known []string
	for _, value := range values {
		names := namesOf(value)
		known = append(known, names[0])
		if slices.ContainsFunc(names, func(name string) bool { return lookup.Key(name) == lookup.Key(query) }) {
			found = append(found, value)
		}
	}
	if found == nil {
		return nil, spoke.Errorf(spoke.InvalidArguments, "no %s is named %q; use one of: %s", what, query, strings.Join(known, ", "))
	}
	return found, nil
}

// wildernessMonsters live only in the Wilderness. So do the revenants, and any whose version says so.
var wildernessMonsters = []string{
	"Artio", "Callisto", "Calvar'ion", "Vet'ion", "Spindel", "Venenatis", "Scorpia",
	"Chaos Elemental", "Chaos Fanatic", "Crazy archaeologist", "Lava dragon",
}

// setCircumstances settles whether the fight is on task, in the Wilderness, and with the Kandarin diary.
func (f *fighter) setCircumstances() {
	settle := func(argument string, given *bool, known, value bool) bool {
		switch {
		case given != nil:
			return *given
		case known:
			f.leftOut[argument] = fromAccount
		default:
			f.leftOut[argument] = byDefault
		}
		return value
	}
	var taskKnown, onTask, diaryKnown, diaryDone bool
	if f.view != nil {
		task, _ := f.view.SlayerTask()
		taskKnown, onTask = f.view.Sections[plugin.PartSlayer] != nil, lookup.CountsForTask(f.monster.Name, task.Name)
		for name, done := range diariesOf(*f.view) {
			if strings.EqualFold(name, "Hard Kandarin Diary") {
				diaryKnown, diaryDone = true, done
			}
		}
	}
	wild := slices.Contains(wildernessMonsters, f.monster.Name) || strings.HasPrefix(f.monster.Name, "Revenant ") || strings.Contains(f.monster.Version, "Wilderness")
	f.player.OnTask = settle("on_task", f.args.OnTask, taskKnown, onTask)
	f.player.KandarinDiary = settle("kandarin_diary", f.args.KandarinDiary, diaryKnown, diaryDone)
	f.player.InWilderness = settle("in_wilderness", f.args.InWilderness, false, wild)
	if f.player.OnTask && !f.monster.SlayerMonster {
		f.note(f.monster.Name + " cannot be a Slayer task, so being on task changes nothing.")
	}
}

// playerFor returns the player for one class, with the best prayers and potions if the call named none. It also returns
// the names of the potions that it chose.
func (f *fighter) playerFor(class combat.Class) (player combat.Player, potions []string) {
	player = f.player
	if f.args.Prayers == nil {
		f.leftOut["prayers"], player.Prayers = bestChoice, combat.BestPrayers(class, f.progress)
	}
	if f.args.Boosts != nil {
		return player, f.args.Boosts.Potions
	}
	f.leftOut["boosts"] = bestChoice
	for _, potion := range combat.Potions {
		if potion.Items != nil && potion.Helps(class) && f.hasPotion(potion) && player.Drink(potion) {
			potions = append(potions, potion.Name)
		}
	}
	return player, potions
}

// hasPotion reports whether the account holds a potion. Without a known bank, any potion may be chosen.
func (f *fighter) hasPotion(potion combat.Potion) bool {
	if f.view == nil || f.view.Bank == nil {
		return true
	}
	f.leftOut["boosts"] = fromAccount
	return slices.ContainsFunc(potion.Items, func(name string) bool { return f.supplies[lookup.Key(name)] })
}
