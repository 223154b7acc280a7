package quests

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
	"github.com/waygate/waygate/services/osrs-state/internal/source/wiki"
)

// An id identifies a quest. It is the same for the wiki's name and RuneLite's.
type id string

func idOf(name string) id { return id(lookup.Key(runeLiteName(name))) }

// runeLiteName converts the wiki's name of a quest to RuneLite's. They differ only for the parts of Recipe for
// Disaster.
func runeLiteName(wikiName string) string {
	part, isPart := strings.CutPrefix(wikiName, "Recipe for Disaster/")
	if !isPart {
		return wikiName
	}
	for _, prefix := range []string{"Freeing ", "Defeating ", "the "} {
		part = strings.TrimPrefix(part, prefix)
	}
	if strings.EqualFold(part, "Goblin generals") {
		part = "Wartface & Bentnoze"
	}
	return "Recipe for Disaster - " + part
}

// Wiki returns the address of a quest's page. The tiers of a diary share one.
func Wiki(name string) string {
	if IsDiary(name) {
		_, name, _ = strings.Cut(name, " ")
	}
	return wiki.Link(name)
}

// Find returns the quests that query can mean; more than one means that it is
// ambiguous. It also searches names that have no entry: those that the table
// only mentions or had to skip, the diaries, and others, such as the game's own list.
func (t *Table) Find(query string, others []string) []string {
	index := t.index(others)
	if found := index.Exact(query); len(found) > 0 {
		return found
	}
	for _, spelling := range []string{lookup.Expand(lookup.Words(query), shortForms), asDiary(query)} {
		if found := index.Find(spelling); len(found) > 0 {
			return found
		}
	}
	return index.Find(query)
}

// Similar returns a few quests whose names look like a misspelt query.
func (t *Table) Similar(query string) []string { return t.index(nil).Similar(query) }

func (t *Table) index(others []string) *lookup.Index[string] {
	var names, mentioned []string
	for _, quest := range t.quests {
		names = append(names, quest.Name)
		for _, prerequisite := range quest.Quests {
			mentioned = append(mentioned, prerequisite.Name)
		}
	}
	index, seen := &lookup.Index[string]{}, map[id]bool{"": true}
	for _, name := range slices.Concat(names, mentioned, t.skipped, others, diaries()) {
		if key := idOf(name); !seen[key] {
			seen[key] = true
			index.Add(name, name)
			if alias := runeLiteName(name); alias != name {
				index.Add(alias, name)
			}
		}
	}
	return index
}

var shortForms = map[string]string{
	"1":    "I",
	"2":    "II",
	"3":    "III",
	"akd":  "A Kingdom Divided",
	"bcs":  "Beneath Cursed Sands",
	"ds1":  "Dragon Slayer I",
	"ds2":  "Dragon Slayer II",
	"dt1":  "Desert Treasure I",
	"dt2":  "Desert Treasure II",
	"ma2":  "Mage Arena II",
	"mep1": "Mourning's End Part I",
	"mep2": "Mourning's End Part II",
	"mm1":  "Monkey Madness I",
	"mm2":  "Monkey Madness II",
	"osf":  "One Small Favour",
	"rfd":  "Recipe for Disaster",
	"sote": "Song of the Elves",
	"sotf": "Sins of the Father",
	"wgs":  "While Guthix Sleeps",
}
