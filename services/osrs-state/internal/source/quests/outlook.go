package quests

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// A near miss lacks at most nearSteps things, and no level by more than nearLevels.
const (
	nearSteps  = 2
	nearLevels = 5
)

// An Outlook sorts the quests that a player has not finished.
type Outlook struct {
	Open       []Prospect // Started ones come first, and then those that unlock most.
	NearMisses []Prospect // The nearest come first.
	Further    int        // It counts the quests that are further away.
	NoData     []string   // These have no entry in the table.
}

// A Prospect is a quest that is open, or nearly.
type Prospect struct {
	Name       string `json:"name"`
	InProgress bool   `json:"inProgress,omitempty"`
	// Unlocks counts the unfinished quests that need this one, however indirectly.
	Unlocks int      `json:"unlocks"`
	Needs   []string `json:"needs,omitempty"`
}

// Outlook considers every quest whose state the game reports.
func (s *Solver) Outlook() Outlook {
	var outlook Outlook
	var plans []Plan
	unlocks := map[string]int{}
	for name := range s.player.Quests {
		switch plan := s.Solve(name); {
		case plan.Status == Finished || plan.TargetState == StateUnknown:
		case s.table.Quest(name) == nil:
			outlook.NoData = append(outlook.NoData, name)
		default:
			plans = append(plans, plan)
			for _, missing := range plan.MissingQuests {
				unlocks[missing.Name]++
			}
		}
	}
	for _, plan := range plans {
		prospect := Prospect{
			Name: plan.Target, InProgress: plan.TargetState == plugin.QuestInProgress,
			Unlocks: unlocks[plan.Target], Needs: plan.needs(),
		}
		switch {
		case plan.Status == Ready:
			outlook.Open = append(outlook.Open, prospect)
		case len(prospect.Needs) <= nearSteps && !slices.ContainsFunc(plan.SkillGaps, SkillGap.far):
			outlook.NearMisses = append(outlook.NearMisses, prospect)
		default:
			outlook.Further++
		}
	}
	slices.SortFunc(outlook.Open, byPromise)
	slices.SortFunc(outlook.NearMisses, byPromise)
	slices.Sort(outlook.NoData)
	return outlook
}

func (g SkillGap) far() bool { return g.Need-g.Have > nearLevels }

func byPromise(a, b Prospect) int {
	if len(a.Needs) == len(b.Needs) && a.InProgress != b.InProgress {
		if a.InProgress {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(len(a.Needs), len(b.Needs)), cmp.Compare(b.Unlocks, a.Unlocks), cmp.Compare(a.Name, b.Name))
}

// needs puts each missing thing in a few words.
func (p Plan) needs() []string {
	var needs []string
	for _, missing := range p.MissingQuests {
		switch {
		case !missing.Known:
			needs = append(needs, "check in game: "+missing.Name)
		case missing.Mode == Started:
			needs = append(needs, "start "+missing.Name)
		default:
			needs = append(needs, "finish "+missing.Name)
		}
	}
	for _, gap := range p.SkillGaps {
		boost := ""
		if gap.Boostable && gap.NeedUnboosted == 0 {
			boost = ", boostable"
		}
		needs = append(needs, fmt.Sprintf("%s %d (have %d%s)", gap.Skill, gap.Need, gap.Have, boost))
	}
	for _, other := range p.OtherRequirements {
		needs = append(needs, "check in game: "+other)
	}
	return needs
}
