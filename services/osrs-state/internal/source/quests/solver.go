package quests

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

// The table lists these amounts among the skills, although they are not skills.
const (
	QuestPoints = "Quest point"
	Kudos       = "Kudos"
	Combat      = "Combat"
)

// StateUnknown is the state of a quest that the game does not report.
const StateUnknown = "UNKNOWN"

// A Player is what is known of an account. What is absent is unknown.
type Player struct {
	Quests  map[string]string // It has FINISHED, IN_PROGRESS or NOT_STARTED by name.
	Levels  map[string]int    // It has unboosted levels by skill, and QuestPoints, Kudos and Combat.
	Diaries map[string]bool   // It says which are complete, by a name such as "Easy Kandarin Diary".
	Ironman bool
}

// A Status is the solver's verdict.
type Status string

// The verdicts.
const (
	Finished Status = "finished"
	Ready    Status = "ready"
	Blocked  Status = "blocked" // Something is certainly missing.
	Unknown  Status = "unknown" // Nothing is known to be missing, but some data is unknown.
)

// A Plan lists what a player still needs for a quest.
type Plan struct {
	Target      string `json:"target"`
	TargetState string `json:"targetState"`
	Status      Status `json:"status"`
	// MissingQuests is in an order in which they can be done.
	MissingQuests []MissingQuest `json:"missingQuests"`
	SkillGaps     []SkillGap     `json:"skillGaps"`
	// OtherRequirements are amounts that the game does not report.
	OtherRequirements []string `json:"otherRequirements"`
}

// A MissingQuest is a prerequisite that is not done, or not known to be.
type MissingQuest struct {
	Name       string   `json:"name"`
	RequiredBy []string `json:"requiredBy"`
	Mode       Mode     `json:"mode"`
	State      string   `json:"state"`
	// Known is false when State is unknown.
	Known bool `json:"known"`
	// NoData is true if the table has no entry for the quest, so its own requirements are unknown.
	NoData bool `json:"noData,omitempty"`
}

// A SkillGap is the highest level that a plan needs in one skill.
type SkillGap struct {
	Skill string `json:"skill"`
	Have  int    `json:"have"`
	Need  int    `json:"need"`
	// Boostable says whether a boost may supply Need itself.
	Boostable bool `json:"boostable"`
	// NeedUnboosted is a lower level, also missing, that no boost may supply.
	NeedUnboosted int      `json:"needUnboosted,omitempty"`
	From          []string `json:"from"` // It has every quest that needs more than Have.
}

// A Solver answers questions about one player.
type Solver struct {
	table  *Table
	player Player
	states map[id]string
	levels map[string]int // The keys are from skillKey.
}

// For returns a solver for player.
func (t *Table) For(player Player) *Solver {
	s := &Solver{table: t, player: player, levels: map[string]int{}}
	s.states = map[id]string{idOf("Tutorial Island"): plugin.QuestFinished}
	for name, state := range player.Quests {
		if state == plugin.QuestFinished || state == plugin.QuestInProgress || state == plugin.QuestNotStarted {
			s.states[idOf(name)] = state
		}
	}
	for name, complete := range player.Diaries {
		s.states[idOf(name)] = plugin.QuestNotStarted
		if complete {
			s.states[idOf(name)] = plugin.QuestFinished
		}
	}
	for _, quest := range t.quests {
		s.inferFrom(quest)
	}
	for skill, level := range player.Levels {
		s.levels[skillKey(skill)] = level
	}
	return s
}

// inferFrom marks the prerequisites of a finished quest as finished, where the game does not report
// them. The chapters of Barbarian Training are an example.
func (s *Solver) inferFrom(quest *Quest) {
	if quest == nil || s.state(quest.Name) != plugin.QuestFinished {
		return
	}
	for _, prerequisite := range quest.Quests {
		if prerequisite.Mode == Full && s.state(prerequisite.Name) == StateUnknown {
			s.states[idOf(prerequisite.Name)] = plugin.QuestFinished
			s.inferFrom(s.table.Quest(prerequisite.Name))
		}
	}
}

func (s *Solver) state(name string) string { return cmp.Or(s.states[idOf(name)], StateUnknown) }

func (s *Solver) met(p Prerequisite) bool {
	state := s.state(p.Name)
	return state == plugin.QuestFinished || (p.Mode == Started && state == plugin.QuestInProgress)
}

// skillKey returns a key that is the same for each way in which the wiki and RuneLite spell a skill.
func skillKey(skill string) string {
	key := lookup.Key(skill)
	return cmp.Or(skillSpellings[key], key)
}

var skillSpellings = map[string]string{"runecrafting": "runecraft", "questpoints": "questpoint"}

// Solve plans the way to a quest, through every prerequisite not yet met.
func (s *Solver) Solve(name string) Plan {
	plan := Plan{
		Target: name, TargetState: s.state(name), Status: Unknown,
		MissingQuests: []MissingQuest{}, SkillGaps: []SkillGap{}, OtherRequirements: []string{},
	}
	target := s.table.Quest(name)
	if target != nil {
		plan.Target = target.Name
	}
	if plan.TargetState == plugin.QuestFinished {
		plan.Status = Finished
		return plan
	}
	if target == nil {
		return plan
	}
	for _, missing := range s.table.walk(target, s.met) {
		missing.State = s.state(missing.Name)
		missing.Known = missing.State != StateUnknown
		plan.MissingQuests = append(plan.MissingQuests, *missing)
		s.checkLevels(&plan, s.table.Quest(missing.Name))
	}
	s.checkLevels(&plan, target)
	slices.SortFunc(plan.SkillGaps, func(a, b SkillGap) int {
		return cmp.Or(cmp.Compare(b.Need, a.Need), cmp.Compare(a.Skill, b.Skill))
	})
	plan.Status = plan.verdict()
	return plan
}

func (p Plan) verdict() Status {
	certain := func(m MissingQuest) bool { return m.Known }
	switch {
	case len(p.SkillGaps) > 0 || slices.ContainsFunc(p.MissingQuests, certain):
		return Blocked
	case len(p.MissingQuests) > 0 || len(p.OtherRequirements) > 0:
		return Unknown
	}
	return Ready
}

func (s *Solver) checkLevels(plan *Plan, quest *Quest) {
	if quest == nil {
		return
	}
	for _, required := range quest.Skills {
		have, known := s.levels[skillKey(required.Skill)]
		switch {
		case required.IronmanOnly && !s.player.Ironman:
		case !known:
			plan.OtherRequirements = append(plan.OtherRequirements, fmt.Sprintf("%s %d, for %s", required.Skill, required.Level, quest.Name))
		case have < required.Level:
			plan.gap(required.Skill, have).widen(required, quest.Name)
		}
	}
}

func (p *Plan) gap(skill string, have int) *SkillGap {
	for i, gap := range p.SkillGaps {
		if skillKey(gap.Skill) == skillKey(skill) {
			return &p.SkillGaps[i]
		}
	}
	p.SkillGaps = append(p.SkillGaps, SkillGap{Skill: skill, Have: have, Boostable: true})
	return &p.SkillGaps[len(p.SkillGaps)-1]
}

func (g *SkillGap) widen(required Level, quest string) {
	unboosted := g.NeedUnboosted
	if !g.Boostable {
		unboosted = g.Need
	}
	if !required.Boostable {
		unboosted = max(unboosted, required.Level)
	}
	g.Need = max(g.Need, required.Level)
	g.Boostable, g.NeedUnboosted = unboosted < g.Need, 0
	if g.Boostable {
		g.NeedUnboosted = unboosted
	}
	g.From = lists.AppendOnce(g.From, quest)
}
