package search

import (
	"cmp"
	"math"
	"strings"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// An entity is a mob, vehicle or the like, as results show it.
type entity struct {
	block
	UUID string `json:"uuid,omitempty"`
	Name string `json:"name,omitempty"`
	// Owner is the name of a pet's owner, or their UUID if the server has forgotten the name.
	Owner      string  `json:"owner,omitempty"`
	Health     float64 `json:"health,omitempty"`
	Baby       bool    `json:"baby,omitempty"`
	Profession string  `json:"profession,omitempty"`
	Level      int     `json:"level,omitempty"`
	Trades     []trade `json:"trades,omitempty"`
	MoreTrades bool    `json:"more_trades,omitempty"`
	contents
}

type trade struct {
	Sells    item.Description `json:"sells"`
	Price    []cost           `json:"price"`
	UsesLeft int              `json:"uses_left"`
}

type cost struct {
	ID    string `json:"id"`
	Count int    `json:"count"`
}

// describeEntity describes an entity with some of its trades. players maps UUIDs to names.
func describeEntity(found index.Object, trades []item.Trade, players map[string]string) entity {
	data := found.Data()
	owner := ownerOf(data)
	e := entity{
		block:      block{found.ID, found.Pos},
		UUID:       shorten(world.UUIDOf(data, "UUID")),
		Name:       shorten(item.PlainText(data.Get("CustomName"))),
		Owner:      shorten(cmp.Or(players[owner], owner)),
		Profession: shorten(professionOf(data)),
		contents:   contentsOf(data),
	}
	if isLiving(data) {
		if health := data.Get("Health").Float(); health > 0 && !math.IsInf(health, 0) { // JSON has no infinity.
			e.Health = decimal.Round(health, 1)
		}
		e.Baby = data.Get("Age").Int() < 0 || data.Get("IsBaby").Int() != 0
	}
	if e.Profession != "" {
		e.Level = int(data.Get("VillagerData").Get("level").Int())
	}
	for _, offer := range trades {
		described := trade{Sells: brief(offer.Sells.Describe()), UsesLeft: offer.UsesLeft}
		for _, stack := range offer.Price {
			described.Price = append(described.Price, cost{stack.ID, stack.Count})
		}
		e.Trades = append(e.Trades, described)
	}
	kept := fitting(e.Trades)
	e.Trades, e.MoreTrades = e.Trades[:kept], kept < len(e.Trades)
	return e
}

// isLiving tells a mob from a dropped item or a projectile, which use some of the same tags.
func isLiving(data nbt.Compound) bool {
	return !data.Get("Item", "item", "HasBeenShot", "inGround", "Value").Exists()
}

// ownerOf returns the UUID of the player who tamed a mob, or "".
func ownerOf(data nbt.Compound) string {
	if !isLiving(data) {
		return ""
	}
	return world.UUIDOf(data, "Owner")
}

// professionOf returns a villager's profession, such as "librarian", or "" if it has none.
func professionOf(data nbt.Compound) string {
	profession := strings.TrimPrefix(data.Get("VillagerData").Get("profession").Text(), "minecraft:")
	if profession == "none" {
		return ""
	}
	return profession
}
