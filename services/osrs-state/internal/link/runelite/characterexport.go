package runelite

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	characterExportDir = "character-exporter"
	// settlePolls is how many polls a file waits if it is newer than character.json. That is the only file that names
	// the game mode, and at a login it may be written last.
	settlePolls = 1
)

// header is in every file of Character Export.
type header struct {
	ExportedAt time.Time `json:"exported_at"`
	Session    string    `json:"session_id"` // It identifies one run of the client.
}

// converter turns a file's text into parts. Owns tells whether something seen at a time is this character's.
type converter func(text []byte, owns func(time.Time) bool) ([]part, error)

// characterFiles lists the files beside character.json.
var characterFiles = map[string]converter{
	"bank.json":                characterContainer(plugin.PartBank),
	"inventory.json":           characterContainer(plugin.PartInventory),
	"equipment.json":           characterContainer(plugin.PartEquipment),
	"seed_vault.json":          characterContainer(plugin.PartSeedVault),
	"quests.json":              characterQuests,
	"diaries.json":             characterDiaries,
	"combat_achievements.json": characterCombat,
	"collection_log.json":      characterLog,
}

// characterExport follows one player's folder of Character Export.
type characterExport struct {
	export
	file    file // This is character.json.
	session string
	others  map[string]*characterFile
}

// characterFile is one of characterFiles.
type characterFile struct {
	file
	header
	pending []byte // It holds the text until it is known whose it is.
	waited  int    // It counts the polls for which the text has waited.
	misfit  bool   // It is true if the text was JSON of an unexpected form.
}

func newCharacterExport(e export, dir string) *characterExport {
	e.loginSlack = 5 * time.Second // It writes each part to a file of its own.
	c := &characterExport{export: e, file: file{path: filepath.Join(dir, "character.json")}, others: map[string]*characterFile{}}
	for name := range characterFiles {
		c.others[name] = &characterFile{file: file{path: filepath.Join(dir, name)}}
	}
	return c
}

// poll returns the readings of the files that have changed.
func (e *characterExport) poll(d *folder) []Reading {
	e.file.load(func(text []byte, modified time.Time) error { return e.parse(d.memory, text, modified) })
	readings := e.resolve(d)
	// While character.json is being rewritten, the player may be changing.
	if e.owner == nil || e.file.err != nil && e.file.problem() == nil {
		return readings
	}
	for name, f := range e.others {
		if f.pending == nil && !f.load(f.parse) {
			continue
		}
		if f.waited++; f.ExportedAt.After(e.sample.At) && f.waited <= settlePolls {
			continue
		}
		readings = append(readings, e.convert(d, f, characterFiles[name])...)
	}
	return readings
}

// convert returns the readings of a file's pending text.
func (e *characterExport) convert(d *folder, f *characterFile, convert converter) (readings []Reading) {
	// One run of the client can visit several modes, so its files count only where no change of mode is suspected.
	sameRun := f.Session == e.session && e.id.Mode == plugin.Standard && e.streak.PreviousEnd.IsZero() && d.othersIdle(e.owner, f.ExportedAt)
	parts, err := convert(f.pending, func(at time.Time) bool { return e.owns(d, at, false) })
	f.pending, f.misfit = nil, err != nil
	for _, p := range parts {
		p.at = f.ExportedAt
		readings = append(readings, e.accept(d, p, sameRun)...)
	}
	return readings
}

func (f *characterFile) parse(text []byte, modified time.Time) error {
	h, err := decode[header](text)
	if err != nil || h.ExportedAt.IsZero() {
		return errNotJSON
	}
	h.ExportedAt = exportTime(h.ExportedAt, modified)
	f.header, f.pending, f.waited = h, text, 0
	return nil
}

var worldType = regexp.MustCompile(`^[A-Z0-9_]{1,32}$`)

func (e *characterExport) parse(m *folderMemory, text []byte, modified time.Time) error {
	saved, err := decode[struct {
		header
		Name       string   `json:"account_name"`
		World      whole    `json:"world"`
		WorldTypes []string `json:"world_types"`
		Stats      objects[struct {
			Level   whole `json:"real_level"`
			Boosted whole `json:"boosted_level"`
			XP      whole `json:"experience"`
		}] `json:"stats"`
	}](text)
	switch {
	case err != nil || saved.ExportedAt.IsZero() || slices.ContainsFunc(saved.WorldTypes, func(kind string) bool { return !worldType.MatchString(kind) }):
		return errNotJSON
	case foldName(saved.Name) != e.name:
		return errOtherPlayer
	}
	p := player{name: displayName(saved.Name), worldTypes: saved.WorldTypes, details: playerDetails{World: saved.World}}
	for name, skill := range saved.Stats {
		p.addSkill(name, skill.Level, skill.Boosted, skill.XP)
	}
	if len(p.skills) > 0 && e.setPlayer(m, p, sampleOf(p, exportTime(saved.ExportedAt, modified), modified)) {
		e.session = saved.Session
	}
	return nil
}

func (e *characterExport) describe(s *Status) {
	var problems []error
	note := func(name string, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", name, err))
		}
	}
	note("character.json", e.file.problem())
	for _, name := range slices.Sorted(maps.Keys(e.others)) {
		if note(name, e.others[name].problem()); e.others[name].misfit {
			problems = append(problems, fmt.Errorf("the form of %s has changed", name))
		}
	}
	e.export.describe(s, problems...)
}

func characterContainer(name plugin.Part) converter {
	return func(text []byte, _ func(time.Time) bool) ([]part, error) {
		c, err := decode[struct {
			Items []stack `json:"items"`
		}](text)
		if err != nil || c.Items == nil {
			return nil, errNotJSON
		}
		return []part{containerPart(name, c.Items)}, nil
	}
}

func characterQuests(text []byte, _ func(time.Time) bool) ([]part, error) {
	saved, err := decode[struct {
		Quests []quest `json:"quests"`
	}](text)
	if err != nil {
		return nil, err
	}
	return questsPart(saved.Quests)
}

func characterDiaries(text []byte, _ func(time.Time) bool) ([]part, error) {
	type tier struct {
		Complete *bool  `json:"complete"`
		Done     *whole `json:"tasks_done"`
	}
	saved, err := decode[struct {
		Diaries objects[objects[tier]] `json:"diaries"`
	}](text)
	regions := map[string]map[string]diaryTier{}
	for region, tiers := range saved.Diaries {
		for _, name := range diaryTiers {
			t, ok := tiers[name]
			if !ok {
				continue
			}
			if countsToTwo(region, name) { // The exporter takes 1 for complete, so its flag says nothing here.
				t.Complete = nil
			}
			if regions[region] == nil {
				regions[region] = map[string]diaryTier{}
			}
			regions[region][name] = diaryTier{Complete: t.Complete, TasksComplete: t.Done}
		}
	}
	return diariesPart(regions), err
}

func characterCombat(text []byte, _ func(time.Time) bool) ([]part, error) {
	saved, err := decode[struct {
		Summary struct {
			Valid bool `json:"named_data_available"`
		} `json:"summary"`
		Tiers objects[struct {
			Completed whole `json:"tasks_completed"`
			Total     whole `json:"tasks_total"`
			Tasks     []struct {
				ID       whole  `json:"id"`
				Name     string `json:"name"`
				Complete bool   `json:"complete"`
			} `json:"tasks"`
		}] `json:"tiers"`
	}](text)
	if !saved.Summary.Valid {
		return nil, err
	}
	var tiers []combatTier
	for _, name := range combatTiers {
		if t, ok := saved.Tiers[name]; ok {
			tier := combatTier{Tier: name, TasksCompleted: t.Completed, TaskCount: t.Total}
			for _, task := range t.Tasks {
				tier.Tasks = append(tier.Tasks, combatTask{task.ID, task.Name, task.Complete})
			}
			tiers = append(tiers, tier)
		}
	}
	return combatParts(tiers), nil
}

// characterLog converts the pages of the collection log. The file gathers those of every mode, so each is judged by
// its own time.
func characterLog(text []byte, owns func(time.Time) bool) ([]part, error) {
	saved, err := decode[struct {
		Tabs objects[objects[struct {
			ScrapedAt time.Time `json:"last_scraped"`
			Items     []struct {
				ID       whole  `json:"id"`
				Name     string `json:"name"`
				Obtained bool   `json:"obtained"`
			} `json:"items"`
		}]] `json:"tabs"`
	}](text)
	catalog := map[string]map[string]plugin.LogPage{}
	for tab, pages := range saved.Tabs {
		for name, saved := range pages {
			if len(saved.Items) == 0 || !owns(saved.ScrapedAt) {
				continue
			}
			page := plugin.LogPage{ObservedAt: saved.ScrapedAt.UTC(), Extra: member("itemCount", len(saved.Items))}
			for _, item := range saved.Items {
				page.Items = append(page.Items, plugin.LogItem{ID: int(item.ID), Name: item.Name, Obtained: &item.Obtained})
			}
			if catalog[tab] == nil {
				catalog[tab] = map[string]plugin.LogPage{}
			}
			catalog[tab][name] = page
		}
	}
	if len(catalog) == 0 {
		return nil, err
	}
	return []part{newPart(plugin.PartLogCatalog, plugin.CollectionLog{Catalog: catalog})}, nil
}
