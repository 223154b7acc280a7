package plugin

import (
	"regexp"
	"slices"
	"strings"
)

// Standard is the mode of the ordinary game, on free and members' worlds alike.
const Standard = "standard"

// Identity says whose progress a read shows.
type Identity struct {
	Name string `json:"name"` // It is the name as displayed.
	Mode string `json:"mode"`
}

var (
	spaces   = strings.NewReplacer("-", " ", "_", " ", "\u00a0", " ")
	nameRule = regexp.MustCompile(`^[A-Za-z0-9 ]{1,12}$`)
	modeRule = regexp.MustCompile(`^[a-z0-9_-]{1,100}$`)
)

// FoldName returns the form in which the game compares names, and false for
// text that is no player's name.
func FoldName(name string) (string, bool) {
	name = spaces.Replace(name)
	if !nameRule.MatchString(name) {
		return "", false
	}
	name = strings.ToLower(strings.TrimSpace(name))
	return name, name != ""
}

// Valid reports whether both the name and the mode are well formed.
func (id Identity) Valid() bool {
	_, ok := FoldName(id.Name)
	return ok && modeRule.MatchString(id.Mode)
}

// Label returns the name as a tool's account argument takes it.
func (id Identity) Label() string {
	if id.Mode == Standard {
		return id.Name
	}
	return id.Name + "/" + id.Mode
}

// sharedProgress lists the world types that play the ordinary character.
var sharedProgress = []string{"MEMBERS", "PVP", "BOUNTY", "SKILL_TOTAL", "HIGH_RISK", "LEGACY_ONLY", "EOC_ONLY"}

// ModeOf names the game mode of a world, such as "seasonal". A type that is not
// known counts as a mode of its own: a needless second account does less harm
// than a new event's levels in the main's history.
func ModeOf(worldTypes []string) string {
	var separate []string
	for _, kind := range worldTypes {
		if !slices.Contains(sharedProgress, kind) {
			separate = append(separate, strings.ToLower(kind))
		}
	}
	if len(separate) == 0 {
		return Standard
	}
	slices.Sort(separate)
	return strings.Join(slices.Compact(separate), "-")
}

// WorldTypesOf returns the world types that make a mode. It is the inverse of ModeOf.
func WorldTypesOf(mode string) []string {
	if mode == Standard {
		return nil
	}
	return strings.Split(strings.ToUpper(mode), "-")
}

// Login is the part of /state that says who is playing.
type Login struct {
	LoggedIn   bool     `json:"loggedIn"`
	Username   string   `json:"username,omitzero"`
	WorldTypes []string `json:"worldTypes"`
}

// Identity returns who is playing, and false when nobody is or the name is not a player's. Read
// Username only through this method, because it can hold the login form's text.
func (l Login) Identity() (Identity, bool) {
	id := Identity{Name: strings.ReplaceAll(l.Username, "\u00a0", " "), Mode: ModeOf(l.WorldTypes)}
	if !l.LoggedIn || !id.Valid() {
		return Identity{}, false
	}
	return id, true
}
