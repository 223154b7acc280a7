package main

import (
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/sim/osrsweb"
)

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

// listGoods puts the simulated wiki's equipment, drops and materials on the Grand Exchange.
func listGoods(web *osrsweb.Server) {
	web.SetItems(append(osrsweb.SampleItems(), osrsweb.SampleGoods()...))
}
