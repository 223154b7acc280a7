package main

import (
	"maps"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/sim/osrsweb"
)

const sharkXP = 110

// newPlayer returns the account as it was a month ago.
func newPlayer() *osrs.Player {
	p := osrs.NewPlayer("Demo Knight")
	for skill, level := range map[string]int{
		"Attack": 80, "Strength": 85, "Defence": 78, "Hitpoints": 84, "Ranged": 82, "Magic": 81, "Prayer": 70, "Slayer": 74,
		"Fishing": 79, "Cooking": 80, "Farming": 72, "Agility": 68, "Woodcutting": 65, "Herblore": 62, "Crafting": 61, "Mining": 47,
	} {
		p.XP[skill] = osrs.XPFor(level)
	}
	p.QuestPoints, p.Kills = 112, map[string]int{"Zulrah": 241, "Barrows Chests": 88}
	p.Quests = map[string]string{
		"Cook's Assistant": "FINISHED", "Druidic Ritual": "FINISHED", "Lost City": "NOT_STARTED", "Dragon Slayer I": "IN_PROGRESS",
		"Heroes' Quest": "NOT_STARTED", "Dragon Slayer II": "NOT_STARTED", "Bone Voyage": "NOT_STARTED",
		"Recipe for Disaster - Another Cook's Quest": "NOT_STARTED",
	}
	p.Bank = []osrs.Item{
		{ID: 995, Name: "Coins", Qty: 8_400_000}, {ID: 4151, Name: "Abyssal whip", Qty: 1},
		{ID: 4718, Name: "Dharok's greataxe", Qty: 1}, {ID: 4587, Name: "Dragon scimitar", Qty: 1},
		{ID: 385, Name: "Shark", Qty: 1250}, {ID: 2434, Name: "Prayer potion(4)", Qty: 140},
		{ID: 5295, Name: "Ranarr seed", Qty: 36}, {ID: 554, Name: "Fire rune", Qty: 21_000}, {ID: 1515, Name: "Yew logs", Qty: 3100},
	}
	p.Bank = append(p.Bank, armoury...)
	p.BankTabs = []int{4}
	return p
}

// pastime is one evening's play.
type pastime struct {
	xp    map[string]int64
	boss  string
	coins int64
}

var pastimes = []pastime{
	{xp: map[string]int64{"Slayer": 24_000, "Strength": 71_000, "Hitpoints": 23_500}, coins: 310_000},
	{xp: map[string]int64{"Fishing": 30_000, "Farming": 12_500}, coins: 120_000},
	{xp: map[string]int64{"Ranged": 29_000, "Magic": 21_000, "Hitpoints": 14_000}, boss: "Zulrah", coins: 980_000},
	{xp: map[string]int64{"Magic": 26_000, "Attack": 18_000, "Hitpoints": 9000}, boss: "Barrows Chests", coins: 420_000},
	{xp: map[string]int64{"Agility": 16_000, "Farming": 12_500}, coins: -650_000},
}

var questsByDaysAgo = map[int]struct {
	name   string
	points int
}{19: {"Dragon Slayer I", 2}, 5: {"Lost City", 3}}

// spendEvening advances the account by one evening. Some are longer than others.
func spendEvening(p *osrs.Player, daysAgo int) {
	evening, effort := pastimes[daysAgo%len(pastimes)], 2+daysAgo%3
	for skill, xp := range evening.xp {
		p.XP[skill] += xp * int64(effort) / 3
	}
	if evening.boss != "" {
		p.Kills[evening.boss] += 3 * effort
	}
	p.Bank[0].Qty += evening.coins
	if quest, ok := questsByDaysAgo[daysAgo]; ok {
		p.Quests[quest.name] = "FINISHED"
		p.QuestPoints += quest.points
	}
}

// prepareToday leaves things to do, and things about to happen.
func prepareToday(p *osrs.Player, now time.Time) {
	nextLevel := osrs.XPFor(osrs.LevelAt(p.XP["Fishing"]) + 1)
	p.XP["Fishing"] = max(p.XP["Fishing"], nextLevel-sharkXP)
	p.Offers = []osrs.Offer{
		{Slot: 0, State: "BUYING", Item: osrs.Item{ID: 561, Name: "Nature rune", Qty: 5000}, Price: 108, Completed: 3200},
		{Slot: 1, State: "SELLING", Item: osrs.Item{ID: 1515, Name: "Yew logs", Qty: 2000}, Price: 205, Completed: 650},
	}
	visited := now.Add(-70 * time.Minute)
	patch := func(region, kind, produce, state string, done time.Time) osrs.Patch {
		return osrs.Patch{Region: region, Type: kind, Group: kind, Produce: produce, State: state, VisitedAt: visited, DoneAt: done}
	}
	p.Patches = []osrs.Patch{
		patch("Falador", "HERB", "Ranarr", "HARVESTABLE", time.Time{}),
		patch("Catherby", "HERB", "Ranarr", "GROWING", now.Add(12*time.Second)),
		patch("Ardougne", "HERB", "Snapdragon", "GROWING", now.Add(10*time.Minute)),
		patch("Morytania", "HERB", "Toadflax", "DISEASED", time.Time{}),
		patch("Varrock", "TREE", "Yew", "GROWING", now.Add(5*time.Hour)),
	}
	p.BirdHouses = []osrs.BirdHouse{
		{Space: "Mushroom Meadow (North)", State: "SEEDED", VisitedAt: visited},
		{Space: "Verdant Valley (Northeast)", State: "SEEDED", VisitedAt: now.Add(-25 * time.Minute)},
	}
}

// onHiscores returns the account as the hiscores would list it.
func onHiscores(p *osrs.Player) osrsweb.Player {
	listed := osrsweb.Player{Name: p.Name}
	for _, skill := range slices.Sorted(maps.Keys(p.XP)) {
		listed.Skills = append(listed.Skills, osrsweb.Stat{Name: skill, End: p.XP[skill], Level: osrs.LevelAt(p.XP[skill])})
	}
	for _, boss := range slices.Sorted(maps.Keys(p.Kills)) {
		listed.Bosses = append(listed.Bosses, osrsweb.Stat{Name: boss, End: int64(p.Kills[boss])})
	}
	return listed
}

// armoury is the gear and the herbs in the account's bank.
var armoury = []osrs.Item{
	{ID: 10828, Name: "Helm of neitiznot", Qty: 1}, {ID: 11865, Name: "Slayer helmet (i)", Qty: 1},
	{ID: 6570, Name: "Fire cape", Qty: 1}, {ID: 10499, Name: "Ava's accumulator", Qty: 1},
	{ID: 1704, Name: "Amulet of glory", Qty: 1}, {ID: 12018, Name: "Salve amulet(ei)", Qty: 1},
	{ID: 10551, Name: "Fighter torso", Qty: 1}, {ID: 2503, Name: "Black d'hide body", Qty: 1},
	{ID: 2497, Name: "Black d'hide chaps", Qty: 1}, {ID: 12954, Name: "Dragon defender", Qty: 1},
	{ID: 7462, Name: "Barrows gloves", Qty: 1}, {ID: 9185, Name: "Rune crossbow", Qty: 1},
	{ID: 9243, Name: "Diamond bolts (e)", Qty: 800}, {ID: 11907, Name: "Trident of the seas", Qty: 1},
	{ID: 257, Name: "Ranarr weed", Qty: 300}, {ID: 227, Name: "Vial of water", Qty: 500}, {ID: 231, Name: "Snape grass", Qty: 220},
}
