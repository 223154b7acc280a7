package rsworld

import (
	"encoding/json"
)

type state struct {
	Tick          int             `json:"tick"`
	Revision      int             `json:"revision"`
	Player        player          `json:"player"`
	Skills        []skill         `json:"skills"`
	Inventory     []item          `json:"inventory"`
	Equipment     []item          `json:"equipment"`
	NearbyNpcs    json.RawMessage `json:"nearbyNpcs"`
	NearbyPlayers []player        `json:"nearbyPlayers"`
	NearbyLocs    json.RawMessage `json:"nearbyLocs"`
	GroundItems   []item          `json:"groundItems"`
	GameMessages  []Message       `json:"gameMessages"`
	Shop          panel           `json:"shop"`
	Bank          panel           `json:"bank"`
	Trade         panel           `json:"trade"`
	InGame        bool            `json:"inGame"`
	Dialog        panel           `json:"dialog"`
}

type player struct {
	Name        string `json:"name"`
	CombatLevel int    `json:"combatLevel"`
	HP          int    `json:"hp"`
	MaxHP       int    `json:"maxHp"`
	X           int    `json:"x"`
	Z           int    `json:"z"`
	WorldX      int    `json:"worldX"`
	WorldZ      int    `json:"worldZ"`
	Level       int    `json:"level"`
	IsDead      bool   `json:"isDead"`
}

type skill struct {
	Name       string `json:"name"`
	Level      int    `json:"level"`
	BaseLevel  int    `json:"baseLevel"`
	Experience int    `json:"experience"`
}

type item struct {
	Slot  int    `json:"slot"`
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Count int    `json:"count"`
}

type panel struct {
	IsOpen bool `json:"isOpen"`
}

// thing is a piece of scenery or a creature.
type thing struct {
	ID               int      `json:"id"`
	Name             string   `json:"name"`
	X                int      `json:"x"`
	Z                int      `json:"z"`
	Distance         int      `json:"distance"`
	OptionsWithIndex []option `json:"optionsWithIndex"`
	Options          []string `json:"options"`
	Reachable        bool     `json:"reachable"`
}

type option struct {
	Text    string `json:"text"`
	OpIndex int    `json:"opIndex"`
}

// There are enough trees and goblins to make a state as large as one in the starting town.
var (
	trees   = scatter(125, TreeID, "Tree", "Chop down")
	goblins = scatter(14, 100, "Goblin", "Attack")
)

func scatter(count, id int, name, verb string) json.RawMessage {
	things := make([]thing, count)
	for i := range things {
		east, north := i%12, i/12
		things[i] = thing{
			ID: id, Name: name, X: 3217 + east, Z: 3231 + north, Distance: 1 + max(east, north),
			OptionsWithIndex: []option{{Text: verb, OpIndex: 1}}, Options: []string{verb}, Reachable: true,
		}
	}
	return encode(things)
}

func (b *bot) snapshot() state {
	c := b.character
	s := state{
		Tick: b.tick, Revision: b.revision, InGame: true, GameMessages: b.window,
		Inventory: []item{{ID: 1351, Name: "Bronze axe", Count: 1}}, Equipment: []item{}, GroundItems: []item{},
		NearbyNpcs: goblins, NearbyPlayers: []player{}, NearbyLocs: trees,
		Player: player{Name: display(b.name), X: 6720, Z: 6720, WorldX: c.x, WorldZ: c.z},
	}
	for slot := range min(c.logs, 27) {
		s.Inventory = append(s.Inventory, item{Slot: slot + 1, ID: 1511, Name: "Logs", Count: 1})
	}
	// A session's first state comes before the engine has sent the character.
	placeholder := b.revision == 1
	for i, name := range skillNames {
		known := skill{Name: name}
		if !placeholder {
			known = skill{Name: name, Level: level(c.xp[i]), BaseLevel: level(c.xp[i]), Experience: c.xp[i]}
		}
		s.Skills = append(s.Skills, known)
	}
	switch {
	case !placeholder:
		s.Player.CombatLevel, s.Player.HP, s.Player.MaxHP = 3, level(c.xp[hitpoints]), level(c.xp[hitpoints])
	case !b.client.isLite():
		s.Player = player{Name: "Unknown"}
	}
	return s
}
