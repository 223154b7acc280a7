// Package plugin describes what the RuneLite MCP Server plugin answers.
//
// The types name only the fields that Waygate interprets. The rest stays in
// Extra and is served again as it came, which takes the JSON v2 package: with
// encoding/json, copy the fields you need instead of marshaling these types.
package plugin

import (
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Extra holds the members of a JSON object that its Go type does not name.
type Extra = jsontext.Value

// Part names one section of an account, such as its bank. Each is observed and stored on its own.
type Part string

// The twelve sections of the plugin's snapshot, under their own names.
const (
	PartState         Part = "state"
	PartQuests        Part = "quests"
	PartDiaries       Part = "diaries"
	PartCombatSummary Part = "combatAchievements"
	PartSlayer        Part = "slayer"
	PartKills         Part = "bossKc"
	PartInventory     Part = "inventory"
	PartEquipment     Part = "equipment"
	PartBank          Part = "bank"
	PartLogSummary    Part = "collectionLog"
	PartActivities    Part = "activities"
	PartCharges       Part = "charges"
)

// These parts are not in the snapshot, and are read from routes of their own.
const (
	PartCombatTasks Part = "combatTasks"
	PartLogCatalog  Part = "collectionCatalog"
	PartExchange    Part = "grandExchange"
	PartFarming     Part = "farming"
)

// Sections lists the parts of a snapshot, in the plugin's order.
var Sections = []Part{
	PartState, PartQuests, PartDiaries, PartCombatSummary, PartSlayer, PartKills,
	PartInventory, PartEquipment, PartBank, PartLogSummary, PartActivities, PartCharges,
}

// Routes gives the REST route that serves a part alone. The two summaries have none.
var Routes = map[Part]string{
	PartState:       "/state",
	PartQuests:      "/quests",
	PartDiaries:     "/diaries",
	PartSlayer:      "/slayer",
	PartKills:       "/kc",
	PartInventory:   "/inventory",
	PartEquipment:   "/equipment",
	PartBank:        "/bank",
	PartActivities:  "/activities",
	PartCharges:     "/charges",
	PartCombatTasks: "/combat-achievements",
	PartLogCatalog:  "/collection-log",
	PartExchange:    "/grand-exchange",
	PartFarming:     "/farming",
}

var partName = regexp.MustCompile(`^[a-z][A-Za-z0-9]{0,31}$`)

// Valid reports whether p could name a section, of this plugin or a later one.
func (p Part) Valid() bool { return partName.MatchString(string(p)) }

// MaxAdded is how many added sections are kept for an account.
const MaxAdded = 6

// Added reports whether p is a section that today's plugin does not have.
func (p Part) Added() bool {
	return Routes[p] == "" && !slices.Contains(Sections, p) && !slices.Contains(FileParts, p)
}

// MaxBytes is the largest body accepted for a part.
func (p Part) MaxBytes() int {
	if p == PartBank || p == PartLogCatalog || p == PartLoot {
		return 1 << 20
	}
	return 256 << 10
}

// Section is a part that Waygate keeps without interpreting it.
type Section struct {
	CapturedAt time.Time `json:"capturedAt,omitzero"`
	Available  *bool     `json:"available,omitzero"`
	Extra      Extra     `json:",embed"`
}

// Health is the plugin's /health. It leaves out the username on purpose, and has no Extra that
// would keep it, because the username can hold the login form's text.
type Health struct {
	Status          string `json:"status"`
	Service         string `json:"service"`
	Version         string `json:"version"`
	Build           string `json:"build"`
	BuiltAt         string `json:"builtAt"`
	Port            int    `json:"port"`
	GameState       string `json:"gameState"`
	LoggedIn        bool   `json:"loggedIn"`
	MsSinceLastTick int64  `json:"msSinceLastTick"`
}

// Service is what the plugin calls itself in Health.
const Service = "runelite-mcp-server"

// AtLoginScreen reports whether certainly nobody is playing. LoggedIn cannot
// tell: it is also false during every teleport.
func (h Health) AtLoginScreen() bool {
	return slices.Contains([]string{"STARTING", "LOGIN_SCREEN", "LOGIN_SCREEN_AUTHENTICATOR"}, h.GameState)
}
