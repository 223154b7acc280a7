package companion_test

import (
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/source/sourcetest"
)

func TestQuestInfo(t *testing.T) {
	t.Parallel()
	r := startWithIronman(t)
	r.want("quest_info", `{"name":"heroes"}`, fields{
		"name": "Heroes' Quest", "quests.2": `{"name":"Druidic Ritual","mode":"started"}`,
		"skills.2":              `{"skill":"Herblore","level":60,"boostable":true,"ironmanOnly":true}`,
		"fullPrerequisiteChain": `["Lost City","Dragon Slayer I","Druidic Ritual (started)"]`,
		"wiki":                  "https://oldschool.runescape.wiki/w/Heroes%27_Quest",
	})
	r.want("quest_info", `{"name":"cooks assistant"}`, fields{"known": "true", "quests": "[]", "fullPrerequisiteChain": "[]"})
	r.want("quest_info", `{"name":"vale totems"}`, fields{"known": "false", "quests": ""})
	r.want("quest_info", `{"name":"dragon"}`, fields{"candidates": `["Dragon Slayer I","Dragon Slayer II"]`})
	r.wantError("quest_info", `{"name":"drudic ritual"}`, proto.NotFound, "did you mean Druidic Ritual?")
}

func TestSolveRequirements(t *testing.T) {
	t.Parallel()
	r := startWithIronman(t)
	r.want("solve_requirements", `{"quest":"ds2"}`, fields{
		"target": "Dragon Slayer II", "status": "blocked", "ready": "false", "account": "Iron Sample", "online": "false",
		"missingQuests.#.name":                        `["Lost City","Dragon Slayer I","Druidic Ritual","Heroes' Quest","Barbarian Firemaking"]`,
		"skillGaps.#.skill":                           `["Quest point","Combat","Herblore","Crafting"]`,
		noted("does not report Barbarian Firemaking"): "1", noted("only be started"): "1", noted("quest points"): "1",
	})
	r.want("solve_requirements", `{"quest":"rfd goblin"}`, fields{"ready": "true", "targetState": "IN_PROGRESS"})
	r.want("solve_requirements", `{"quest":"cooks assistant"}`, fields{"status": "finished", "ready": "true", "notes": "[]"})
	r.want("solve_requirements", `{"quest":"vale totems"}`, fields{"status": "unknown", "ready": "", noted("no entry"): "1"})
	r.want("solve_requirements", `{"quest":"bone voyage"}`, fields{"status": "unknown", "skillGaps": "[]", "missingQuests.0.noData": "true"})
	r.want("solve_requirements", `{"quest":"medium kandarin"}`, fields{"status": "unknown", "missingQuests": "[]", "otherRequirements.#": "1"})
	r.want("solve_requirements", `{"quest":"barbarian"}`, fields{"candidates.#": "2", "status": ""})
}

func TestTheSolverNeedsNeitherGameNorNetworkAfterARestart(t *testing.T) {
	t.Parallel()
	w := sourcetest.New(t)
	player := ironman(w.Now())
	start(t, w, player).want("quest_info", `{"name":"ds1"}`, nil)
	w.Sim.Fail(osrsweb.Quests, osrsweb.Disconnect)
	w.Advance(10 * 24 * time.Hour)
	w.Restart(t)
	start(t, w, player).want("solve_requirements", `{"quest":"ds1"}`, fields{
		"ready": "true", "observedSecondsAgo": "864000", "freshness.ageSeconds": "864000", "freshness.stale": "true",
	})
}

func TestUnseenQuestsAreNotTakenForUnstartedOnes(t *testing.T) {
	t.Parallel()
	w := sourcetest.New(t)
	player := ironman(w.Now())
	player.Quests, player.Exchange = nil, nil
	r := start(t, w, player)
	r.wantError("solve_requirements", `{"quest":"ds1"}`, proto.Unavailable, "log in once")
	r.want("whats_next", `{}`, fields{"quests": "", "ready": "[]", noted("log in once"): "1", noted("Time Tracking"): "1", noted("offers"): "1"})
}

func TestAPlaceOrADiaryIsNotTakenForAQuest(t *testing.T) {
	t.Parallel()
	w := sourcetest.Recorded(t)
	r := start(t, w, ironman(w.Now()))
	r.want("solve_requirements", `{"quest":"Lumbridge"}`, fields{"ambiguous": "true", "candidates.#": "5", "target": ""})
	for _, query := range []string{"hard lumbridge", "Lumbridge hard diary", "lumby hard", "Hard Lumbridge & Draynor Diary"} {
		r.want("solve_requirements", `{"quest":"`+query+`"}`, fields{
			"target": "Hard Lumbridge & Draynor Diary", "status": "unknown", noted("diary is not in the table"): "1",
			"wiki": "https://oldschool.runescape.wiki/w/Lumbridge_&_Draynor_Diary",
		})
		r.want("quest_info", `{"name":"`+query+`"}`, fields{"known": "false", noted("diary is not in the table"): "1"})
	}
	r.want("quest_info", `{"name":"ardy elite"}`, fields{"name": "Elite Ardougne Diary", "known": "true"})
	r.want("quest_info", `{"name":"lumbridge guide"}`, fields{"known": "true", noted("to mean Recipe for Disaster"): "1"})
}

func TestABadEntryCostsOnlyItsOwnQuest(t *testing.T) {
	t.Parallel()
	w := sourcetest.New(t)
	w.Sim.SetQuestTable(`return {
		['Fine'] = { ['quests'] = {}, ['skills'] = {{'Mining', 5}} },
		['Vandalised'] = { ['quests'] = {}, ['skills'] = {{'Mining', -5}} },
		['Sequel'] = { ['quests'] = {'Vandalised'}, ['skills'] = {} },
	}`)
	r := start(t, w, ironman(w.Now()))
	r.want("quest_info", `{"name":"fine"}`, fields{"skills.0.level": "5", "freshness.skippedEntries": "1"})
	r.want("quest_info", `{"name":"vandalised"}`, fields{"known": "false", noted("could not be read"): "1"})
	r.want("solve_requirements", `{"quest":"sequel"}`, fields{"status": "unknown", "missingQuests.0.noData": "true"})
}
