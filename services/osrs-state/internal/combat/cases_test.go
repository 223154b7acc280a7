package combat_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/combat"
	"github.com/waygate/waygate/services/osrs-state/internal/source/combatdata"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

// realData returns the wiki's data of July 2026.
func realData(tb testing.TB) *combatdata.Catalog {
	tb.Helper()
	catalog, freshness, err := sourcetest.Recorded(tb).Combat.Catalog(tb.Context())
	if err != nil || freshness.SkippedEntries > 0 {
		tb.Fatal(err, freshness)
	}
	return catalog
}

func readShared(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Shared(t, "osrs"), "combat", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func monster(tb testing.TB, query, version string) *combat.Monster {
	tb.Helper()
	m, _, err := realData(tb).FindMonster(query, version)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func TestTheCalculatorsCasesMatch(t *testing.T) {
	data, count := realData(t), 0
	for line := range strings.Lines(string(readShared(t, "dps-cases.jsonl"))) {
		var c struct {
			ID, About, Spell string
			Levels, Boosts   combat.Levels
			Prayers          []string
			Equipment        map[string]int
			Dart             int
			Style            struct{ Type, Stance string }
			Monster          struct {
				ID      json.Number
				Version string
			}
			OnTask        bool `json:"on_task"`
			InWilderness  bool `json:"in_wilderness"`
			KandarinDiary bool `json:"kandarin_diary"`
			Expected      map[string]float64
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		player := combat.Player{Levels: c.Levels, Boosts: c.Boosts, OnTask: c.OnTask, InWilderness: c.InWilderness, KandarinDiary: c.KandarinDiary}
		player.Prayers = slices.DeleteFunc(slices.Clone(combat.Prayers), func(p combat.Prayer) bool { return !slices.Contains(c.Prayers, p.Name) })
		loadout := combat.Loadout{Dart: data.Item(c.Dart)}
		for _, id := range c.Equipment {
			loadout.Gear[data.Item(id).Slot] = data.Item(id)
		}
		styles := combat.Styles(loadout.Gear[combat.Weapon])
		loadout.Style = styles[slices.IndexFunc(styles, func(s combat.Style) bool {
			return s.Type.String() == c.Style.Type && string(s.Stance) == c.Style.Stance
		})]
		if c.Spell != "" {
			loadout.Spell = must(data.FindSpell(c.Spell))
		}
		r := combat.Rate(player, loadout, monster(t, c.Monster.ID.String(), c.Monster.Version))
		for field, got := range map[string]float64{
			"max_hit": float64(r.MaxHit), "accuracy": r.Accuracy, "dps": r.DPS, "expected_hit": r.MeanDamage,
			"attack_roll": float64(r.AttackRoll), "defence_roll": float64(r.DefenceRoll), "attack_speed": float64(r.Ticks),
		} {
			if math.Abs(got-c.Expected[field]) > 1e-6 {
				t.Errorf("%s, %s: %s is %v, want %v (%v)", c.ID, c.About, field, got, c.Expected[field], r.Effects)
			}
		}
		count++
	}
	if count != 200 {
		t.Errorf("there were %d cases", count)
	}
}

func TestAmmunitionAndPotionsMatchTheCalculators(t *testing.T) {
	var rules struct {
		Ammo    map[int][]int `json:"ammo_by_weapon"`
		Potions map[string]struct {
			Skills        []string
			Flat, Percent int
		}
	}
	if err := json.Unmarshal(readShared(t, "rules.json"), &rules); err != nil {
		t.Fatal(err)
	}
	data := realData(t)
	for id, fired := range rules.Ammo {
		for _, ammo := range data.Items {
			if ammo.Slot == combat.Ammo && !ammo.IsVariant() && data.Item(id).Fires(ammo) != slices.Contains(fired, ammo.ID) {
				t.Errorf("%s with %s", data.Item(id).Name, ammo.Name)
			}
		}
	}
	for _, potion := range combat.Potions {
		player, want := combat.Player{Levels: maxed}, combat.Levels{}
		player.Drink(potion)
		rule := rules.Potions[potion.Name]
		for _, skill := range rule.Skills {
			*want.Of(skill) = rule.Flat + 99*rule.Percent/100
		}
		if player.Boosts != want {
			t.Errorf("%s gives %+v, want %+v", potion.Name, player.Boosts, want)
		}
	}
}

func TestABossTaskNamesItsMonster(t *testing.T) {
	for task, want := range map[string]string{
		"The Giant Mole": "Giant Mole", "The Whisperer": "The Whisperer", "The Cave Kraken Boss": "Kraken", "Dagannoth Kings": "Dagannoth Rex",
	} {
		if got := realData(t).TaskMonster(task); got == nil || got.Name != want {
			t.Errorf("%s: got %+v", task, got)
		}
	}
}
