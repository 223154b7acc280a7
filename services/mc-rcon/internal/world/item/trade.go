package item

import (
	"math"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// A Trade is one offer of a villager or a wandering trader.
type Trade struct {
	Sells Stack
	// Price is the one or two stacks that it costs, with the present demand counted in.
	Price []Stack
	// UsesLeft is how often it can be made before the villager must restock.
	UsesLeft int
}

// Trades returns what an entity offers. A villager has no offers until it has a profession and
// the game has first needed them.
func Trades(entity nbt.Compound) []Trade {
	var trades []Trade
	for recipe := range entity.Get("Offers").Get("Recipes").Items() {
		offer := recipe.Compound()
		sells, sellsSomething := Read(offer.Get("sell"))
		first, costsSomething := Read(offer.Get("buy"))
		if !sellsSomething || !costsSomething {
			continue
		}
		// The game multiplies in 32 bits, which decides the rounding.
		surcharge := float32(int64(first.Count)*offer.Get("demand").Int()) * float32(offer.Get("priceMultiplier").Float())
		count := first.Count + max(0, int(math.Floor(float64(surcharge)))) + int(offer.Get("specialPrice").Int())
		first.Count = min(max(count, 1), StackSize(first.ID))
		trade := Trade{Sells: sells, Price: []Stack{first}, UsesLeft: 4}
		if second, ok := Read(offer.Get("buyB")); ok && second.ID != "minecraft:air" {
			trade.Price = append(trade.Price, second)
		}
		if most := offer.Get("maxUses"); most.Exists() {
			trade.UsesLeft = int(most.Int())
		}
		trade.UsesLeft = max(0, trade.UsesLeft-int(offer.Get("uses").Int()))
		trades = append(trades, trade)
	}
	return trades
}
