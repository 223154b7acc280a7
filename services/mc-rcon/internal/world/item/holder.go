package item

import (
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// HeldBy returns what a block entity, entity or player stores, wears, holds or
// carries. That leaves out passengers, a player's ender chest, and items that
// are only described, such as a villager's offers or the key that a vault wants.
func HeldBy(holder nbt.Compound) []Stack {
	var stacks []Stack
	for _, field := range holder {
		switch tag := field.Value; field.Name {
		case "Items", "Inventory", "HandItems", "Equipment": // Equipment is the name in 1.8.
			stacks = appendList(stacks, tag)
		case "ArmorItems":
			// Up to 1.20.4 a horse has a copy of its ArmorItem here.
			horseArmor := holder.Get("ArmorItem").Get("id").Text()
			stacks = append(stacks, slices.DeleteFunc(appendList(nil, tag), func(s Stack) bool { return s.ID == horseArmor })...)
		case "equipment": // This tag exists from 1.21.5.
			for _, slot := range tag.Compound() {
				stacks = appendStack(stacks, slot.Value)
			}
		case "Item", "item", "Book", "RecordItem", "Trident", "SaddleItem", "ArmorItem", "DecorItem", "body_armor_item":
			if tag.Kind() == nbt.KindCompound {
				stacks = appendStack(stacks, tag)
			}
		case "Saddle": // Pigs and striders have this flag up to 1.21.4.
			if tag.Int() != 0 && !holder.Get("SaddleItem").Exists() {
				stacks = append(stacks, Stack{ID: "minecraft:saddle", Count: 1})
			}
		case "carriedBlockState": // This is the block that an enderman carries.
			if block := world.StateOf(tag); block.Name != "" && !block.IsAir() {
				stacks = append(stacks, Stack{ID: block.Name, Count: 1})
			}
		}
	}
	return stacks
}

// IsStocked reports whether a holder has items, or loot that the game has yet to choose.
func IsStocked(holder nbt.Compound) bool {
	return len(HeldBy(holder)) > 0 || holder.Get("LootTable").Exists()
}

// InEnderChest returns what a player keeps in their ender chest.
func InEnderChest(player nbt.Compound) []Stack { return appendList(nil, player.Get("EnderItems")) }
