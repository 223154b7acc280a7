package osrsweb

import _ "embed"

// sampleQuests has the real table's form and quirks, with made-up requirements.
//
//go:embed sample_quests.lua
var sampleQuests string

// SampleItems returns the items that a new Server lists. Ids and names are the
// game's; all figures are made up.
func SampleItems() []Item {
	return []Item{
		{ID: 4151, Name: "Abyssal whip", Members: true, Limit: 70, HighAlch: 72_000, High: 1_500_000, Low: 1_480_000},
		{ID: 12769, Name: "Frozen whip mix", Members: true, Limit: 4, High: 300_000, Low: 250_000},
		{ID: 4587, Name: "Dragon scimitar", Members: true, Limit: 70, HighAlch: 60_000, High: 60_000, Low: 59_000},
		{ID: 20002, Name: "Dragon scimitar ornament kit", Members: true, Limit: 4, High: 200_000, Low: 190_000},
		{ID: 1333, Name: "Rune scimitar", Limit: 70, HighAlch: 15_360, High: 15_000, Low: 14_900},
		{ID: 1127, Name: "Rune platebody", Limit: 70, HighAlch: 39_000, High: 38_500, Low: 38_300},
		{ID: 1079, Name: "Rune platelegs", Limit: 70, HighAlch: 38_400, High: 37_900, Low: 37_700},
		{ID: 20997, Name: "Twisted bow", Members: true, Limit: 8, HighAlch: 2_400_000, High: 1_600_000_000, Low: 1_590_000_000},
		{ID: 20014, Name: "3rd age pickaxe", Members: true, Limit: 40, High: 12_000_000_000, Low: 11_000_000_000},
		{ID: 4718, Name: "Dharok's greataxe", Members: true, Limit: 15, High: 900_000, Low: 880_000},
		{ID: 13190, Name: "Old school bond", Limit: 100, High: 14_000_000, Low: 13_800_000},
		{ID: 2434, Name: "Prayer potion(4)", Members: true, Limit: 2000, High: 10_000, Low: 9_800},
		{ID: 139, Name: "Prayer potion(3)", Members: true, Limit: 2000, High: 7_500, Low: 7_300},
		{ID: 385, Name: "Shark", Members: true, Limit: 10_000, HighAlch: 102, High: 1_000, Low: 950},
		{ID: 379, Name: "Lobster", Limit: 6000, High: 150, Low: 140},
		{ID: 561, Name: "Nature rune", Limit: 18_000, HighAlch: 108, High: 110, Low: 105},
		{ID: 554, Name: "Fire rune", Limit: 50_000, High: 5, Low: 4},
		{ID: 5295, Name: "Ranarr seed", Members: true, Limit: 200, High: 30_000, Low: 29_000},
		{ID: 1515, Name: "Yew logs", Limit: 12_000, High: 200, Low: 190},
		// This item has no buy limit, and only a low price.
		{ID: 1925, Name: "Bucket", Low: 3},
		// This item has never been traded.
		{ID: 1919, Name: "Beer glass", Limit: 13_000},
		// This id has a price, but is not in the item list.
		{ID: 2660, High: 50_000, TradedAt: 1_600_000_000},
	}
}

// SamplePlayer returns the player whom a new Server knows.
func SamplePlayer() Player {
	return Player{
		Name: "Iron Sample", Tables: []string{"_ironman"}, Tracked: true,
		Skills: []Stat{
			{Name: "Attack", Start: 1_300_000, End: 1_330_000, Level: 75},
			{Name: "Slayer", Start: 740_000, End: 800_000, Level: 70},
			{Name: "Runecraft", Start: 102_000, End: 102_000, Level: 50},
			{Name: "Sailing", Start: -1, End: -1, Level: 1},
		},
		Bosses: []Stat{
			{Name: "Zulrah", Start: 100, End: 112},
			{Name: "Vorkath", Start: -1, End: 6},
			{Name: "Nex", Start: -1, End: -1},
		},
		Clues: []Stat{{Name: "Clue Scrolls (all)", Start: 40, End: 43}},
	}
}
