package combat

import (
	"math"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestTheTableOfRequirementsIsWellFormed(t *testing.T) {
	table := requirements()
	for _, pattern := range table.patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			t.Errorf("%q: %v", pattern, err)
		}
	}
	skills := append([]string{"slayer", "agility", "hunter"}, Skills...)
	for name, requirement := range table.byName {
		for _, need := range requirement.levels {
			if !slices.Contains(skills, need.skill) || need.level < 2 || need.level > 99 {
				t.Errorf("%s needs %+v", name, need)
			}
		}
		if quest := requirement.quest; quest != "" && quest == strings.ToLower(quest) {
			t.Errorf("%s needs the quest %q", name, quest)
		}
	}
}

func TestRequirementsGoByNameAndThenByPattern(t *testing.T) {
	beginner := Progress{Levels: map[string]int{"attack": 1, "defence": 1, "ranged": 1}, Unfinished: map[string]bool{"Lost City": true}}
	for name, want := range map[string]string{
		"Dragon dagger": "attack 60, Lost City", "Bandos godsword": "attack 75", "Berserker ring (i)": "",
		"Masori body": "ranged 80, defence 30", "Masori body (f)": "ranged 80, defence 80", "Blue d'hide body": "ranged 50, defence 40",
		"Sword of next year": "unknown",
	} {
		item := &Item{requirement: requirementOf(name)}
		got := strings.Join(beginner.Lacks(item), ", ")
		if !item.RequirementKnown() {
			got = "unknown"
		}
		if got != want {
			t.Errorf("%s needs %q, want %q", name, got, want)
		}
	}
}

func TestAccuracyWithNegativeRolls(t *testing.T) {
	for _, c := range []struct {
		attack, defence int
		want            float64
	}{{-10, 5, 0}, {-2, -1, 0}, {9, -6, 1 - 1.0/50}, {-12, -22, 1 - 12.0/42}} {
		if got := hitChance(c.attack, c.defence); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%d against %d gives %v, want %v", c.attack, c.defence, got, c.want)
		}
	}
}
