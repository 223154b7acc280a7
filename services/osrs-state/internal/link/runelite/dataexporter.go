package runelite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const dataExporterDir = "account-data-exporter"

// dataSnapshot is a file of Account Data Exporter.
type dataSnapshot struct {
	SchemaVersion jsontext.Value `json:"schemaVersion"`
	Timestamp     instant        `json:"timestamp"`
	Name          string         `json:"rsn"`
	World         whole          `json:"world"`
	CombatLevel   whole          `json:"combatLevel"`
	TotalLevel    whole          `json:"totalLevel"`
	TotalXP       whole          `json:"totalXp"`
	AccountType   string         `json:"accountTypeName"`
	Skills        objects[struct {
		Level   whole `json:"level"`
		Boosted whole `json:"boostedLevel"`
		XP      whole `json:"xp"`
	}] `json:"skills"`
	Status struct {
		RunEnergy *float64 `json:"runEnergyPercent"`
		Weight    *whole   `json:"weight"`
	} `json:"status"`
	Location struct {
		X     whole `json:"worldX"`
		Y     whole `json:"worldY"`
		Plane whole `json:"plane"`
	} `json:"location"`
	// Others has the members that are not decoded yet, among them the dataSections.
	Others map[string]jsontext.Value `json:",embed"`
}

// dataSections gives the converter of each larger section of a snapshot.
var dataSections = map[string]func(raw []byte) section{
	"bank":               dataContainer(plugin.PartBank),
	"inventory":          dataContainer(plugin.PartInventory),
	"equipment":          dataContainer(plugin.PartEquipment),
	"quests":             dataQuests,
	"achievementDiaries": dataDiaries,
	"combatAchievements": dataCombat,
	"slayer":             dataSlayer,
	"grandExchange":      dataExchange,
}

// section is one converted section of a snapshot.
type section struct {
	raw   []byte
	parts []part
	err   error

	cached      bool // It is true if the exporter kept it from before this login.
	questPoints *int
	slayer      *slayerTotals
}

// dataExport follows one player's file of Account Data Exporter.
type dataExport struct {
	export
	file     file
	sections map[string]section
}

// poll returns the readings of a new snapshot, or of the last one if it has just become clear whose that is.
func (e *dataExport) poll(d *folder) []Reading {
	e.file.load(func(text []byte, modified time.Time) error { return e.parse(d.memory, text, modified) })
	readings := e.resolve(d)
	if len(readings) == 0 {
		return nil
	}
	for _, s := range e.sections {
		for _, p := range s.parts {
			p.at = times.Earlier(cmp.Or(p.at, e.sample.At), e.sample.At)
			p.blank = false // This exporter writes only after the login has finished, so its blanks are real.
			readings = append(readings, e.accept(d, p, !s.cached)...)
		}
	}
	return readings
}

func (e *dataExport) parse(m *folderMemory, text []byte, modified time.Time) error {
	// The sections are decoded strictly later, so that a flaw in one of them does not lose the others.
	// If a name outside the sections is repeated, its last value is used.
	snapshot, err := decode[dataSnapshot](text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	major, _, _ := strings.Cut(strings.Trim(string(snapshot.SchemaVersion), `"`), ".")
	switch {
	case err != nil || major == "" || snapshot.Timestamp.at.IsZero():
		return errNotJSON
	case major != "1":
		return errors.New("its schemaVersion is not 1, the only one that this Waygate knows; update Waygate")
	case foldName(snapshot.Name) != e.name:
		return errOtherPlayer
	}
	p, sections := snapshot.player(), snapshot.sections(e.sections)
	p.questPoints = sections["quests"].questPoints
	s := sampleOf(p, exportTime(snapshot.Timestamp.at, modified), modified)
	s.slayer = sections["slayer"].slayer
	if e.setPlayer(m, p, s) {
		e.sections = sections
	}
	return nil
}

var accountTypes = []string{"NORMAL", "IRONMAN", "ULTIMATE_IRONMAN", "HARDCORE_IRONMAN", "GROUP_IRONMAN", "HARDCORE_GROUP_IRONMAN", "UNRANKED_GROUP_IRONMAN"}

func (s dataSnapshot) player() player {
	p := player{name: displayName(s.Name), details: playerDetails{World: s.World, RunEnergy: s.Status.RunEnergy, Weight: s.Status.Weight}}
	for name, skill := range s.Skills {
		p.addSkill(name, skill.Level, skill.Boosted, skill.XP)
	}
	if len(p.skills) == 0 {
		p.details.Overall = overall{s.TotalLevel, s.TotalXP}
	}
	if s.CombatLevel > 0 {
		p.combatLevel = new(int(s.CombatLevel))
	}
	if kind := strings.ToUpper(strings.ReplaceAll(s.AccountType, " ", "_")); slices.Contains(accountTypes, kind) {
		p.accountType = kind
	}
	if at := s.Location; at.X > 0 {
		p.details.Location = &location{at.X, at.Y, at.Plane, at.X>>6<<8 | at.Y>>6}
	}
	return p
}

// sections converts the snapshot's sections. The file is written every three seconds and most of it stays the same,
// so a section that is unchanged is taken from previous.
func (s dataSnapshot) sections(previous map[string]section) map[string]section {
	sections := map[string]section{}
	for name, convert := range dataSections {
		converted, raw := previous[name], s.Others[name]
		if raw == nil {
			continue
		}
		if !bytes.Equal(converted.raw, raw) {
			converted = convert(raw)
			converted.raw = raw
		}
		sections[name] = converted
	}
	return sections
}

func (e *dataExport) describe(s *Status) {
	problems := []error{e.file.problem()}
	for _, name := range slices.Sorted(maps.Keys(e.sections)) {
		if e.sections[name].err != nil {
			problems = append(problems, fmt.Errorf("the form of %s has changed", name))
		}
	}
	e.export.describe(s, problems...)
}

func dataContainer(name plugin.Part) func([]byte) section {
	return func(raw []byte) section {
		c, err := decode[struct {
			Loaded    bool    `json:"loaded"`
			FromCache bool    `json:"fromCache"`
			LastSeen  instant `json:"lastSeenTimestamp"`
			Items     []stack `json:"items"`
		}](raw)
		if !c.Loaded || c.Items == nil || c.FromCache && c.LastSeen.at.IsZero() {
			return section{err: err}
		}
		p := containerPart(name, c.Items)
		p.at = c.LastSeen.at
		return section{parts: []part{p}, cached: c.FromCache}
	}
}

func dataQuests(raw []byte) section {
	q, err := decode[struct {
		Entries []quest `json:"entries"`
		Points  *whole  `json:"questPoints"`
	}](raw)
	parts, misread := questsPart(q.Entries)
	s := section{parts: parts, err: cmp.Or(err, misread)}
	if q.Points != nil {
		s.questPoints = new(int(*q.Points))
	}
	return s
}

func dataDiaries(raw []byte) section {
	type tier struct {
		Complete *bool  `json:"complete"`
		Value    *whole `json:"value"`
	}
	diaries, err := decode[struct {
		Regions []struct {
			Name   string `json:"name"`
			Easy   tier   `json:"easy"`
			Medium tier   `json:"medium"`
			Hard   tier   `json:"hard"`
			Elite  tier   `json:"elite"`
		} `json:"regions"`
	}](raw)
	regions := map[string]map[string]diaryTier{}
	for _, region := range diaries.Regions {
		regions[region.Name] = map[string]diaryTier{}
		for i, t := range []tier{region.Easy, region.Medium, region.Hard, region.Elite} {
			if countsToTwo(region.Name, diaryTiers[i]) && t.Value != nil {
				t.Complete = new(*t.Value >= 2)
			}
			regions[region.Name][diaryTiers[i]] = diaryTier{Complete: t.Complete}
		}
	}
	return section{parts: diariesPart(regions), err: err}
}

func dataCombat(raw []byte) section {
	combat, err := decode[struct {
		Tiers []struct {
			Name      string       `json:"name"`
			Completed whole        `json:"completed"`
			Total     whole        `json:"total"`
			Tasks     []combatTask `json:"tasks"`
		} `json:"tiers"`
	}](raw)
	var tiers []combatTier
	for _, t := range combat.Tiers {
		tiers = append(tiers, combatTier{Tier: t.Name, TasksCompleted: t.Completed, TaskCount: t.Total, Tasks: t.Tasks})
	}
	return section{parts: combatParts(tiers), err: err}
}

func dataSlayer(raw []byte) section {
	saved, err := decode[struct {
		Points *whole `json:"points"`
		Streak *whole `json:"tasksCompletedStreak"`
		Task   *struct {
			Assigned  bool   `json:"hasTask"`
			Name      string `json:"name"`
			Remaining whole  `json:"amountRemaining"`
			Initial   whole  `json:"initialAmount"`
			Area      string `json:"areaName"`
			Boss      string `json:"bossName"`
		} `json:"currentTask"`
		Unlocks map[string]jsontext.Value `json:"unlocks"`
	}](raw)
	if saved.Points == nil && saved.Task == nil {
		return section{err: err}
	}
	s := slayer{Points: saved.Points, Streak: saved.Streak}
	if t := saved.Task; t != nil && t.Assigned {
		s.Task, s.Remaining, s.Assigned, s.Area = cmp.Or(t.Boss, t.Name), t.Remaining, t.Initial, t.Area
	}
	for _, name := range slices.Sorted(maps.Keys(saved.Unlocks)) {
		if value, ok := parseWhole(string(saved.Unlocks[name])); ok {
			s.Unlocks = append(s.Unlocks, unlock{name, value > 0})
		}
	}
	return section{parts: []part{slayerPart(s)}, slayer: s.totals()}
}

func dataExchange(raw []byte) section {
	exchange, err := decode[struct {
		Loaded *bool `json:"loaded"`
		Offers []struct {
			Slot     whole  `json:"slot"`
			State    string `json:"state"`
			ItemID   whole  `json:"itemId"`
			Item     string `json:"itemName"`
			Price    whole  `json:"listedPrice"`
			Quantity whole  `json:"totalQuantity"`
			Filled   whole  `json:"completedQuantity"`
			Spent    whole  `json:"spent"`
		} `json:"offers"`
	}](raw)
	if exchange.Offers == nil || exchange.Loaded != nil && !*exchange.Loaded {
		return section{err: err}
	}
	var offers []plugin.Offer
	for _, o := range exchange.Offers {
		offers = append(offers, plugin.Offer{
			Slot: int(o.Slot), State: o.State, ItemID: int(o.ItemID), Item: o.Item, PricePerItem: int64(o.Price),
			TotalQuantity: int64(o.Quantity), QuantityFilled: int64(o.Filled), CoinsExchanged: int64(o.Spent),
		})
	}
	return section{parts: []part{exchangePart(offers, nil)}}
}
