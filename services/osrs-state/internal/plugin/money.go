package plugin

import "time"

// Loot is what RuneLite's Loot Tracker has recorded. The MCP Server plugin has no such part.
type Loot struct {
	Sources []LootSource `json:"sources"`
}

// LootSource is the running total of one monster, chest or other source of loot.
type LootSource struct {
	Type  string     `json:"type"`  // It is NPC, EVENT, PICKPOCKET, PLAYER or UNKNOWN.
	Name  string     `json:"name"`  // An example is "Zulrah".
	Kills int64      `json:"kills"` // It counts only the kills that gave loot.
	First time.Time  `json:"first"`
	Last  time.Time  `json:"last"`
	Drops []Quantity `json:"drops"` // They are ordered by id.
}

// Key identifies the source among all of an account.
func (s LootSource) Key() string { return s.Type + "/" + s.Name }

// Quantity is an item's id, and how many of it there are. It is a pair, because an account has thousands.
type Quantity [2]int64

// ID returns the item's raw id. A noted item has its own.
func (q Quantity) ID() int { return int(q[0]) }

// Count returns how many of the item there are.
func (q Quantity) Count() int64 { return q[1] }

// Trades is RuneLite's history of Grand Exchange trades. The MCP Server plugin has no such part.
type Trades struct {
	Trades []Trade `json:"trades"` // They are oldest first.
}

// Trade is one offer that completed, or was cancelled when partly filled.
type Trade struct {
	Buy      bool      `json:"buy,omitzero"`
	ItemID   int       `json:"id"`
	Quantity int64     `json:"qty"`
	Price    int64     `json:"price"` // It is the price of one item, before tax.
	At       time.Time `json:"at"`
}
