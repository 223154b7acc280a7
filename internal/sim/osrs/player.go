package osrs

import (
	"fmt"
	"math"
	"time"
)

// Player is one character as Jagex's servers know it. Change it only before it
// logs in, or inside Plugin.Play.
type Player struct {
	Name string
	// Login is what is typed into the login form.
	Login       string
	AccountType string
	// XP is keyed by skill.
	XP map[string]int64
	// Quests holds each quest's state: FINISHED, IN_PROGRESS or NOT_STARTED.
	Quests      map[string]string
	QuestPoints int
	Kudos       int
	// Kills is keyed by boss. A negative count is one that the plugin cannot read.
	Kills map[string]int
	X, Y  int

	// Bank reaches the plugin only through OpenBank.
	Bank []Item
	// BankTabs holds the sizes of tabs 1 and up.
	BankTabs []int
	// Inventory is reported as unavailable if it is nil.
	Inventory []Item
	Equipment []Item
	Offers    []Offer

	// TasksDone holds the completed combat achievements, by id.
	TasksDone map[int]bool
	// Logged holds the collection log's quantities, by item id.
	Logged map[int]int
	// LogPages is how many pages the collection log has. NewPlayer gives it all of them; fewer are quicker to read.
	LogPages int
	// Patches are as this PC's Time Tracking plugin has them.
	Patches    []Patch
	BirdHouses []BirdHouse
}

// Item is a stack. In the bank, a Qty of zero is a placeholder.
type Item struct {
	ID   int
	Name string
	Qty  int64
	Slot string // Slot is where the item is worn.
}

// Offer is an occupied Grand Exchange slot.
type Offer struct {
	Slot             int
	State            string
	Item             Item // Item.Qty is the offer's total quantity.
	Price, Completed int64
}

// Patch is a farming patch. Its times are true ones; the plugin shifts them by
// the error of its clock.
type Patch struct {
	Region, Name, Type, Group string
	Produce, State            string // The Produce "Weeds" means a bare patch.
	VisitedAt, DoneAt         time.Time
}

// BirdHouse is one space on Fossil Island.
type BirdHouse struct {
	Space, State string
	VisitedAt    time.Time
}

var skills = []string{
	"Attack", "Defence", "Strength", "Hitpoints", "Ranged", "Prayer", "Magic", "Cooking",
	"Woodcutting", "Fletching", "Fishing", "Firemaking", "Crafting", "Smithing", "Mining", "Herblore",
	"Agility", "Thieving", "Slayer", "Farming", "Runecraft", "Hunter", "Construction", "Sailing",
}

// NewPlayer returns a character at level 50 in every skill, with a few of everything.
func NewPlayer(name string) *Player {
	p := &Player{
		Name: name, Login: "secret.login@example.com", AccountType: "NORMAL",
		XP: map[string]int64{}, QuestPoints: 6, Kudos: 28, X: 3222, Y: 3218,
		Quests: map[string]string{
			"Cook's Assistant": "FINISHED", "Romeo & Juliet": "FINISHED",
			"Druidic Ritual": "IN_PROGRESS", "Dragon Slayer I": "NOT_STARTED",
		},
		Kills: map[string]int{"Zulrah": 12, "Vorkath": 0},
		Bank: []Item{
			{ID: 995, Name: "Coins", Qty: 1_000_000}, {ID: 4151, Name: "Abyssal whip", Qty: 1},
			{ID: 385, Name: "Shark", Qty: 250}, {ID: 14044, Name: "Dragon scimitar"},
		},
		BankTabs:  []int{2},
		Inventory: []Item{{ID: 385, Name: "Shark", Qty: 1}, {ID: 2434, Name: "Prayer potion(4)", Qty: 1}},
		Equipment: []Item{{ID: 1333, Name: "Rune scimitar", Qty: 1, Slot: "WEAPON"}},
		TasksDone: map[int]bool{0: true, 1: true},
		Logged:    map[int]int{12922: 1},
		LogPages:  len(logPages),
	}
	for _, skill := range skills {
		p.XP[skill] = XPFor(50)
	}
	return p
}

var xpTable = func() (table [100]int64) {
	var points float64
	for level := 1; level < 99; level++ {
		points += math.Floor(float64(level) + 300*math.Pow(2, float64(level)/7))
		table[level+1] = int64(points / 4)
	}
	return table
}()

// XPFor returns the experience at which a level from 1 to 99 is reached.
func XPFor(level int) int64 { return xpTable[level] }

// LevelAt returns the level that some experience gives.
func LevelAt(xp int64) int {
	level := 99
	for xpTable[level] > xp {
		level--
	}
	return level
}

type logPage struct {
	tab, name string
	items     []Item
}

// logPages is as large as the real collection log. Two pages are real, and share an item.
var logPages = func() []logPage {
	pet := Item{ID: 12921, Name: "Pet snakeling"}
	pages := []logPage{
		{"Bosses", "Zulrah", []Item{pet, {ID: 12922, Name: "Tanzanite fang"}, {ID: 12932, Name: "Magic fang"}}},
		{"Other", "All Pets", []Item{pet, {ID: 21992, Name: "Vorki"}}},
	}
	for n := range 120 {
		page := logPage{tab: []string{"Bosses", "Raids", "Clues", "Minigames", "Other"}[n%5], name: fmt.Sprintf("Activity %03d", n)}
		for i := range 16 {
			page.items = append(page.items, Item{ID: 40000 + n*16 + i, Name: fmt.Sprintf("Rare reward %d of activity %d", i, n)})
		}
		pages = append(pages, page)
	}
	return pages
}()

var combatTiers = []struct {
	name  string
	tasks int
}{{"easy", 41}, {"medium", 60}, {"hard", 85}, {"elite", 170}, {"master", 175}, {"grandmaster", 124}}
