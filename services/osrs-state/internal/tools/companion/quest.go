package companion

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/quests"
)

const partialNote = "The wiki's table leaves out items, membership and other conditions, and does not separate starting a quest from finishing it."

type questArgs struct {
	Name string `json:"name"`
}

type questResult struct {
	*requirements
	choice[string]
	provenance
}

type requirements struct {
	Name   string                `json:"name"`
	Known  bool                  `json:"known"`
	Quests []quests.Prerequisite `json:"quests,omitzero"`
	Skills []quests.Level        `json:"skills,omitzero"`
	Chain  []string              `json:"fullPrerequisiteChain,omitzero"`
	Wiki   string                `json:"wiki"`
}

func (t tools) questInfo(ctx context.Context, call *spoke.Call, in questArgs) (questResult, error) {
	table, freshness, err := t.sources.Quests.Table(ctx)
	if err != nil {
		return questResult{}, err
	}
	// The game's list tells a quest that the table lacks from a misspelling.
	var inGame map[string]string
	if view, err := t.account(call, ""); err == nil && view.Quests != nil {
		inGame = view.Quests.Value.Quests
	}
	result := questResult{provenance: newProvenance(freshness, quests.Credit)}
	names, err := result.findQuests(table, in.Name, inGame)
	if err != nil {
		return questResult{}, err
	}
	if len(names) > 1 {
		result.choice = choose(names)
		result.note(chooseNote)
		return result, nil
	}
	result.requirements = &requirements{Name: names[0], Wiki: quests.Wiki(names[0])}
	quest := table.Quest(names[0])
	if quest == nil {
		result.note(noDataNote(table, names[0]))
		return result, nil
	}
	result.Known, result.Quests, result.Skills, result.Chain = true, quest.Quests, quest.Skills, table.Chain(quest)
	result.note(partialNote)
	return result, nil
}

// findQuests returns the quests that a query can mean, or an error if there are none.
func (s *provenance) findQuests(table *quests.Table, query string, inGame map[string]string) ([]string, error) {
	names := table.Find(query, slices.Sorted(maps.Keys(inGame)))
	if len(names) == 0 {
		return nil, spoke.Errorf(spoke.NotFound, "the requirements of %q are unknown: no quest in the wiki's table matches%s, so it is misspelt or too new%s",
			query, s.gaps(), didYouMean(table.Similar(query)))
	}
	if len(names) == 1 {
		s.noteInterpretation(query, names[0])
	}
	return names, nil
}

// noDataNote says why the table has no requirements for a quest or diary.
func noDataNote(table *quests.Table, name string) string {
	why := "The wiki's table has no entry for this quest"
	if table.Skipped(name) {
		why = "Its entry in the wiki's table could not be read"
	} else if quests.IsDiary(name) {
		why = "This diary is not in the table, as the wiki's table has only a few diaries"
	}
	return why + ", so its requirements are unknown. See its wiki page."
}

type solveArgs struct {
	Quest   string `json:"quest"`
	Account string `json:"account"`
}

type solveResult struct {
	*solution
	choice[string]
	account.Observed
	provenance
}

type solution struct {
	quests.Plan
	Ready *bool  `json:"ready,omitempty"` // It is nil if that is unknown.
	Wiki  string `json:"wiki"`
}

func (t tools) solveRequirements(ctx context.Context, call *spoke.Call, in solveArgs) (solveResult, error) {
	view, err := t.account(call, in.Account)
	if err != nil {
		return solveResult{}, err
	}
	player, err := playerOf(view)
	if err != nil {
		return solveResult{}, err
	}
	table, freshness, err := t.sources.Quests.Table(ctx)
	if err != nil {
		return solveResult{}, err
	}
	result := solveResult{Observed: view.Observed(plugin.PartState, plugin.PartQuests), provenance: newProvenance(freshness, quests.Credit)}
	names, err := result.findQuests(table, in.Quest, player.Quests)
	if err != nil {
		return solveResult{}, err
	}
	if len(names) > 1 {
		result.choice = choose(names)
		result.note(chooseNote)
		return result, nil
	}
	plan := table.For(player).Solve(names[0])
	result.solution = &solution{Plan: plan, Wiki: quests.Wiki(plan.Target)}
	if plan.Status != quests.Unknown {
		result.Ready = new(plan.Status != quests.Blocked)
	}
	switch {
	case plan.Status == quests.Finished:
	case table.Quest(plan.Target) == nil:
		result.note(noDataNote(table, plan.Target))
	default:
		result.Notes = slices.Concat(result.Notes, caveats(plan), []string{partialNote})
	}
	return result, nil
}

// caveats says where a plan may ask for too much or too little.
func caveats(plan quests.Plan) []string {
	var notes []string
	for _, missing := range plan.MissingQuests {
		if !missing.Known {
			notes = append(notes, "The game does not report "+missing.Name+", so it may be done already.")
		}
		if missing.NoData {
			notes = append(notes, "The requirements of "+missing.Name+" are unknown.")
		} else if missing.Mode == quests.Started {
			notes = append(notes, missing.Name+" need only be started, which may take less than is listed for it.")
		}
	}
	needsPoints := slices.ContainsFunc(plan.SkillGaps, func(g quests.SkillGap) bool { return g.Skill == quests.QuestPoints })
	if needsPoints && len(plan.MissingQuests) > 0 {
		notes = append(notes, "The missing quests will give some of the quest points.")
	}
	return notes
}

// playerOf converts an account to the levels, quests and diaries that the solver needs.
func playerOf(view account.View) (quests.Player, error) {
	if view.State == nil || view.Quests == nil {
		unseen := "levels and quests"
		if view.State != nil {
			unseen = "quests"
		}
		return quests.Player{}, spoke.Errorf(spoke.Unavailable, "the %s of %s have not been seen yet; log in once with Waygate running and the Account Data Exporter plugin on", unseen, view.ID())
	}
	state := view.State.Value
	player := quests.Player{Quests: view.Quests.Value.Quests, Levels: map[string]int{}, Diaries: diariesOf(view), Ironman: state.Ironman()}
	for name, skill := range state.Skills {
		player.Levels[name] = skill.Level
	}
	for name, amount := range map[string]*int{quests.QuestPoints: state.QuestPoints, quests.Kudos: state.Kudos, quests.Combat: state.CombatLevel} {
		if amount != nil {
			player.Levels[name] = *amount
		}
	}
	return player, nil
}

// diariesOf returns whether each diary tier is complete. It returns nil if the diaries were never seen, or have
// changed shape.
func diariesOf(view account.View) map[string]bool {
	type tier struct {
		Complete *bool `json:"complete"`
	}
	var body struct {
		Regions map[string]struct{ Easy, Medium, Hard, Elite tier } `json:"regions"`
	}
	section := view.Sections[plugin.PartDiaries]
	if section == nil || json.Unmarshal(section.Value.Extra, &body) != nil {
		return nil
	}
	diaries := map[string]bool{}
	for name, region := range body.Regions {
		for level, tier := range map[string]tier{"Easy": region.Easy, "Medium": region.Medium, "Hard": region.Hard, "Elite": region.Elite} {
			if tier.Complete != nil {
				diaries[level+" "+name+" Diary"] = *tier.Complete
			}
		}
	}
	return diaries
}
