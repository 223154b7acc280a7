package quests

import (
	"github.com/waygate/waygate/internal/lists"
)

// Chain returns every quest that quest depends on, prerequisites first. One
// that need only be begun ends in " (started)".
func (t *Table) Chain(quest *Quest) []string {
	chain := []string{}
	for _, step := range t.walk(quest, func(Prerequisite) bool { return false }) {
		if step.Mode == Started {
			step.Name += " (started)"
		}
		chain = append(chain, step.Name)
	}
	return chain
}

// walk lists the prerequisites of target that are not met, each once and after
// its own. It ends even if an edit to the wiki has made a cycle.
func (t *Table) walk(target *Quest, met func(Prerequisite) bool) []*MissingQuest {
	var ordered []*MissingQuest
	seen := map[id]*MissingQuest{idOf(target.Name): {}}
	var visit func(*Quest)
	visit = func(quest *Quest) {
		for _, prerequisite := range quest.Quests {
			if met(prerequisite) {
				continue
			}
			key := idOf(prerequisite.Name)
			step := seen[key]
			if step == nil {
				step = &MissingQuest{Name: prerequisite.Name, Mode: Started, NoData: true}
				seen[key] = step
				if entry := t.byID[key]; entry != nil {
					step.Name, step.NoData = entry.Name, false
					visit(entry)
				}
				ordered = append(ordered, step)
			}
			if prerequisite.Mode == Full {
				step.Mode = Full
			}
			step.RequiredBy = lists.AppendOnce(step.RequiredBy, quest.Name)
		}
	}
	visit(target)
	return ordered
}
