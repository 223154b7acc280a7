package link

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/services/osrs-state/internal/link/runelite"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const folderCheck = "RuneLite's folder"

// sourceAdvice says what each source in the folder gives, and how to get it.
var sourceAdvice = []struct {
	source           plugin.Source
	name, gives, fix string
}{
	{
		plugin.SourceRuneLite, "RuneLite's profiles", "kill counts, Slayer, farming, bird houses, offers, trades and loot",
		"log in once, and wait five minutes or close RuneLite",
	},
	{
		plugin.SourceDataExporter, "Account Data Exporter", "levels, the bank, inventory, equipment, quests, diaries and combat achievements",
		"install it from RuneLite's Plugin Hub, log in, and open the bank",
	},
	{
		plugin.SourceCharacterExport, "Character Export", "the same as Account Data Exporter, and the collection log, the seed vault and the game mode",
		"install it from RuneLite's Plugin Hub, log in, and open the bank and the log's pages",
	},
	{
		plugin.SourceQuestHelper, "Quest Helper", "the bank as of the last logout",
		"none is needed if an exporter has the bank; otherwise install it from the Plugin Hub, open the bank, and log out",
	},
}

// checkFiles says which sources RuneLite's folder has, and what each missing one would add. It changes nothing.
func checkFiles(env service.Env, s settings) []service.Finding {
	if len(s.folders) == 0 {
		return []service.Finding{{Check: folderCheck, Level: service.Note, Detail: "not followed", Fix: "to follow it, set " + runelite.Setting + " to its path"}}
	}
	follower, err := runelite.Open(s.folders, filepath.Join(stateDir(env), memoryFile))
	if err != nil {
		return []service.Finding{service.Outcome(folderCheck, "", err)}
	}
	status := follower.Inspect()
	if len(status.Folders) == 0 {
		missing := service.Finding{
			Check: folderCheck, Level: service.Note, Detail: "there is none at " + strings.Join(s.folders, ", "),
			Fix: "start RuneLite once on this PC, or set " + runelite.Setting + " to the folder that has profiles2",
		}
		if s.Dir != "" {
			missing.Level = service.Problem
		}
		return []service.Finding{missing}
	}

	findings := []service.Finding{{Check: folderCheck, Detail: strings.Join(status.Folders, ", ")}}
	if len(status.Accounts) == 0 && !slices.ContainsFunc(status.Folders, runelite.HasProfiles) {
		findings[0].Level, findings[0].Detail = service.Note, findings[0].Detail+" has no profiles2"
		findings[0].Fix = "start RuneLite once, or set " + runelite.Setting + " to the folder that has profiles2, which is usually named .runelite"
	}
	for _, advice := range sourceAdvice {
		finding := service.Finding{Check: advice.name, Level: service.Note, Detail: "no account found; it would add " + advice.gives, Fix: advice.fix}
		if accounts := status.Accounts[advice.source]; len(accounts) > 0 {
			finding = service.Finding{Check: advice.name, Detail: strings.Join(accounts, ", ")}
		} else if slices.Contains(status.Unreadable, advice.source) {
			continue // It is installed, and its problem is listed below.
		}
		findings = append(findings, finding)
	}
	if status.FinishedEvents > 0 {
		status.LeftOut = append(status.LeftOut, fmt.Sprintf("profiles of leagues and events that are over (%d)", status.FinishedEvents))
	}
	for _, doubt := range status.LeftOut {
		findings = append(findings, service.Finding{Check: "left out", Level: service.Note, Detail: doubt})
	}
	for _, problem := range status.Problems {
		findings = append(findings, service.Finding{Check: "cannot read", Level: service.Problem, Detail: problem, Fix: updateFix})
	}
	return findings
}
