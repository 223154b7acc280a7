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
	questMatch
}

// questMatch is what a quest's name was taken to mean.
type questMatch struct {
	choice[string]
	provenance

	table *quests.Table
	name  string // It is empty if the name was ambiguous.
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
	// The game's list tells a quest that the table lacks from a misspelling.
	var inGame map[string]string
	if view, err := t.account(call, ""); err == nil && view.Quests != nil {
		inGame = view.Quests.Value.Quests
	}
	found, err := t.findQuest(ctx, in.Name, inGame)
	result := questResult{questMatch: found}
	if err != nil || found.Ambiguous {
		return result, err
	}
	result.requirements = &requirements{Name: found.name, Wiki: quests.Wiki(found.name)}
	quest := found.table.Quest(found.name)
	if quest == nil {
		result.note(noDataNote(found.table, found.name))
		return result, nil
	}
	result.Known, result.Quests, result.Skills, result.Chain = true, quest.Quests, quest.Skills, found.table.Chain(quest)
	result.note(partialNote)
	return result, nil
}

// findQuest looks for a query in the wiki's table and the game's own list. It fails if no quest fits.
func (t tools) findQuest(ctx context.Context, query string, inGame map[string]string) (questMatch, error) {
	table, freshness, err := t.sources.Quests.Table(ctx)
	if err != nil {
		return questMatch{}, err
	}
	found := questMatch{table: table, provenance: newProvenance(freshness, quests.Credit)}
	switch names := table.Find(query, slices.Sorted(maps.Keys(inGame))); len(names) {
	case 0:
		return questMatch{}, spoke.Errorf(spoke.NotFound, "the requirements of %q are unknown: no quest in the wiki's table matches%s, so it is misspelt or too new%s",
			query, found.gaps(), didYouMean(table.Similar(query)))
	case 1:
		found.name = names[0]
		found.noteInterpretation(query, found.name)
	default:
		found.choice = choose(&found.provenance, names)
	}
	return found, nil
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
	account.Observed
	questMatch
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
	found, err := t.findQuest(ctx, in.Quest, player.Quests)
	result := solveResult{Observed: view.Observed(plugin.PartState, plugin.PartQuests), questMatch: found}
	if err != nil || found.Ambiguous {
		return result, err
	}
	plan := found.table.For(player).Solve(found.name)
	result.solution = &solution{Plan: plan, Wiki: quests.Wiki(plan.Target)}
	if plan.Status != quests.Unknown {
		result.Ready = new(plan.Status != quests.Blocked)
	}
	switch {
	case plan.Status == quests.Finished:
	case found.table.Quest(plan.Target) == nil:
		result.note(noDataNote(found.table, plan.Target))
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
