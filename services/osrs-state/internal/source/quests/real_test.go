package quests_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/osrs-state/internal/source/quests"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

// reference solves from the recorded JSON and alias list by another method than
// the product's: it sweeps over all entries until nothing changes.
type reference struct {
	entries        []osrsweb.Quest
	RuneLite       []string
	RuneLiteOnly   []string
	WikiToRuneLite map[string]string
}

func loadReference(t *testing.T) reference {
	t.Helper()
	var ref reference
	names, err := os.ReadFile(testenv.Shared(t, "osrs/quests/names.json"))
	if err == nil {
		err = json.Unmarshal(names, &ref)
	}
	if err == nil {
		ref.entries, err = osrsweb.RealQuests(testenv.Shared(t, "osrs"))
	}
	if err != nil || len(ref.entries) != 213 {
		t.Fatalf("%d entries, %v", len(ref.entries), err)
	}
	return ref
}

// states returns a player's quest states under the wiki's names.
func (ref reference) states(p quests.Player) map[string]string {
	states := map[string]string{"Tutorial Island": done}
	maps.Copy(states, p.Quests)
	for wiki, runeLite := range ref.WikiToRuneLite {
		states[wiki] = p.Quests[runeLite]
	}
	for changed := true; changed; {
		changed = false
		for _, entry := range ref.entries {
			for _, pre := range entry.Prereqs {
				if states[entry.Name] == done && pre.Stage == "completed" && states[pre.Quest] == "" {
					states[pre.Quest], changed = done, true
				}
			}
		}
	}
	return states
}

// missing tells for each missing quest whether it must be finished.
func (ref reference) missing(target string, states map[string]string) map[string]bool {
	missing := map[string]bool{}
	for before := -1; before != len(missing); {
		before = len(missing)
		for _, entry := range ref.entries {
			if _, needed := missing[entry.Name]; !needed && entry.Name != target {
				continue
			}
			for _, pre := range entry.Prereqs {
				if full := pre.Stage == "completed"; states[pre.Quest] != done && (full || states[pre.Quest] != started) {
					missing[pre.Quest] = missing[pre.Quest] || full
				}
			}
		}
	}
	return missing
}

func (ref reference) solve(target string, p quests.Player, states map[string]string) (quests.Status, []string) {
	if states[target] == done {
		return quests.Finished, nil
	}
	var facts []string
	var blocked, unsure bool
	missing := ref.missing(target, states)
	for name, full := range missing {
		facts = append(facts, fmt.Sprint(name, " ", full))
		blocked, unsure = blocked || states[name] != "", unsure || states[name] == ""
	}
	need, unboosted := map[string]int{}, map[string]int{}
	for _, entry := range ref.entries {
		if _, needed := missing[entry.Name]; !needed && entry.Name != target {
			continue
		}
		for _, s := range entry.Skills {
			have, reported := p.Levels[s.Skill]
			applies := p.Ironman || !s.Ironman
			unsure = unsure || (applies && !reported)
			if applies && reported && have < s.Level {
				need[s.Skill], blocked = max(need[s.Skill], s.Level), true
				if !s.Boostable {
					unboosted[s.Skill] = max(unboosted[s.Skill], s.Level)
				}
			}
		}
	}
	for skill, level := range need {
		facts = append(facts, fmt.Sprint(skill, " ", level, unboosted[skill], level > unboosted[skill]))
	}
	slices.Sort(facts)
	switch {
	case blocked:
		return quests.Blocked, facts
	case unsure:
		return quests.Unknown, facts
	}
	return quests.Ready, facts
}

func factsOf(plan quests.Plan) []string {
	var facts []string
	for _, m := range plan.MissingQuests {
		facts = append(facts, fmt.Sprint(m.Name, " ", m.Mode == quests.Full))
	}
	for _, gap := range plan.SkillGaps {
		if !gap.Boostable {
			gap.NeedUnboosted = gap.Need
		}
		facts = append(facts, fmt.Sprint(gap.Skill, " ", gap.Need, gap.NeedUnboosted, gap.Boostable))
	}
	slices.Sort(facts)
	return facts
}

// player makes an account that is about progress, from 0 to 1, through the game.
func (ref reference) player(random *rand.Rand, progress float64) quests.Player {
	p := quests.Player{Quests: map[string]string{}, Levels: map[string]int{}, Ironman: random.IntN(2) == 0}
	for _, name := range ref.RuneLite {
		p.Quests[name] = []string{notStarted, notStarted, started}[random.IntN(3)]
		if random.Float64() < progress {
			p.Quests[name] = done
		}
	}
	for _, entry := range ref.entries {
		for _, s := range entry.Skills {
			if len(s.Skill) < len("Barbarian Assault") {
				p.Levels[s.Skill] = 1 + int(progress*80) + random.IntN(19)
			}
		}
	}
	p.Levels[quests.QuestPoints] = int(progress * 320)
	return p
}

func TestAll213EntriesAgreeWithAnotherMethod(t *testing.T) {
	ref, table := loadReference(t), tableOf(t, sourcetest.Recorded(t))
	random, verdicts := rand.New(rand.NewPCG(2, 13)), map[quests.Status]int{}
	steps := 20
	if testing.Short() {
		steps = 5
	}
	for i := range steps + 1 {
		player := ref.player(random, float64(i)/float64(steps))
		solver, states := table.For(player), ref.states(player)
		for _, entry := range ref.entries {
			plan := solver.Solve(cmp.Or(ref.WikiToRuneLite[entry.Name], entry.Name))
			status, facts := ref.solve(entry.Name, player, states)
			if plan.Target != entry.Name || plan.Status != status || !slices.Equal(factsOf(plan), facts) {
				t.Fatalf("player %d, %s:\n got %s %q\nwant %s %q", i, entry.Name, plan.Status, factsOf(plan), status, facts)
			}
			checkOrder(t, plan)
			verdicts[status]++
		}
	}
	if len(verdicts) != 4 {
		t.Errorf("not every verdict came up: %v", verdicts)
	}
}

func checkOrder(t *testing.T, plan quests.Plan) {
	t.Helper()
	var earlier []string
	for _, m := range plan.MissingQuests {
		if slices.ContainsFunc(m.RequiredBy, func(name string) bool { return slices.Contains(earlier, name) }) {
			t.Errorf("%s: %s comes after a quest that needs it", plan.Target, m.Name)
		}
		earlier = append(earlier, m.Name)
	}
}

func TestEveryRuneLiteNameHasItsEntryOrIsUnknown(t *testing.T) {
	ref, table := loadReference(t), tableOf(t, sourcetest.Recorded(t))
	player := ref.player(rand.New(rand.NewPCG(0, 0)), 0)
	solver := table.For(player)
	if got := solver.Outlook().NoData; !slices.Equal(got, ref.RuneLiteOnly) {
		t.Errorf("no data for %q, want %q", got, ref.RuneLiteOnly)
	}
	for _, name := range ref.RuneLiteOnly {
		if got := solver.Solve(name).Status; got != quests.Unknown {
			t.Errorf("%s is %s", name, got)
		}
	}
	for _, query := range []string{"sote", "dt2", "mm2", "ds1", "rfd", "rfd evil dave", "mep2", "fairytale 2", "dig site", "legends quest"} {
		if found := table.Find(query, ref.RuneLite); len(found) != 1 {
			t.Errorf("Find(%q) = %q", query, found)
		}
	}
}
