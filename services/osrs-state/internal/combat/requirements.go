package combat

import (
	_ "embed"
	"fmt"
	"path"
	"strconv"
	"strings"
	"sync"
)

// Progress is what is known of an account's levels and quests. What is not known is assumed to be enough.
type Progress struct {
	Levels     map[string]int  // The key is the skill's name in lower case.
	Unfinished map[string]bool // The key is the quest's name.
}

func (p Progress) reaches(skill string, level int) bool {
	have, known := p.Levels[skill]
	return !known || have >= level
}

func (p Progress) finished(quest string) bool { return !p.Unfinished[quest] }

// A Requirement is what a player needs to wear an item.
type Requirement struct {
	levels []skillLevel
	quest  string
}

type skillLevel struct {
	skill string
	level int
}

// RequirementKnown reports whether the built-in table says what it takes to wear the item.
func (i *Item) RequirementKnown() bool { return i.requirement != nil }

// Lacks returns the item's known requirements that the account does not meet, such as "attack 70".
func (p Progress) Lacks(item *Item) (unmet []string) {
	if item.requirement == nil {
		return nil
	}
	for _, need := range item.requirement.levels {
		if !p.reaches(need.skill, need.level) {
			unmet = append(unmet, fmt.Sprint(need.skill, " ", need.level))
		}
	}
	if !p.finished(item.requirement.quest) {
		unmet = append(unmet, item.requirement.quest)
	}
	return unmet
}

//go:embed requirements.txt
var requirementsText string

// A requirementTable holds the requirements of whole names, and then of patterns in the order of the file.
type requirementTable struct {
	byName   map[string]*Requirement
	patterns []string
}

var requirements = sync.OnceValue(func() requirementTable {
	table := requirementTable{byName: map[string]*Requirement{}}
	for line := range strings.Lines(requirementsText) {
		needs, names, isRule := strings.Cut(strings.TrimSpace(line), ": ")
		if !isRule || strings.HasPrefix(line, "#") {
			continue
		}
		requirement := parseRequirement(needs)
		for name := range strings.SplitSeq(names, ", ") {
			table.byName[name] = requirement
			if strings.Contains(name, "*") {
				table.patterns = append(table.patterns, name)
			}
		}
	}
	return table
})

func parseRequirement(text string) *Requirement {
	requirement := &Requirement{}
	for need := range strings.SplitSeq(text, ", ") {
		skill, number, _ := strings.Cut(need, " ")
		if level, err := strconv.Atoi(number); err == nil {
			requirement.levels = append(requirement.levels, skillLevel{skill, level})
		} else if need != "none" {
			requirement.quest = need
		}
	}
	return requirement
}

// requirementOf returns the requirement for an item's name, or nil if it is unknown. A name that is not listed is
// tried again without its ending in brackets, since "Berserker ring (i)" needs what "Berserker ring" does.
func requirementOf(name string) *Requirement {
	table := requirements()
	plain, _, _ := strings.Cut(name, "(")
	plain = strings.TrimSpace(plain)
	for _, form := range []string{name, plain} {
		if requirement := table.byName[form]; requirement != nil {
			return requirement
		}
	}
	for _, pattern := range table.patterns {
		if matches, _ := path.Match(pattern, plain); matches { // A test checks that each pattern is well formed.
			return table.byName[pattern]
		}
	}
	return nil
}
