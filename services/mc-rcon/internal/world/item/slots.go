package item

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// wornSlots gives the slots of an Inventory tag that hold what is worn, up to 1.21.4.
var wornSlots = map[int]string{100: "armor.feet", 101: "armor.legs", 102: "armor.chest", 103: "armor.head", -106: "weapon.offhand"}

// InventorySlot returns the item command's name for a slot of a player's Inventory tag.
func InventorySlot(slot int) string {
	const hotbarSize = 9
	switch {
	case wornSlots[slot] != "":
		return wornSlots[slot]
	case slot < hotbarSize:
		return fmt.Sprintf("hotbar.%d", slot)
	}
	return fmt.Sprintf("inventory.%d", slot-hotbarSize)
}

// EnderChestSlot returns the item command's name for a slot of a player's EnderItems tag.
func EnderChestSlot(slot int) string { return fmt.Sprintf("enderchest.%d", slot) }

// EquipmentSlot returns the item command's name for a field of the equipment tag, which exists from 1.21.5.
func EquipmentSlot(part string) string {
	if strings.HasSuffix(part, "hand") {
		return "weapon." + part
	}
	return "armor." + part
}

// DescribeInventory describes what a player carries, wears and has in the off hand, slot by slot.
func DescribeInventory(player nbt.Compound) []Description {
	all := describeSlots(player.Get("Inventory"), InventorySlot)
	equipment := player.Get("equipment").Compound()
	slices.SortFunc(equipment, func(a, b nbt.Field) int { return strings.Compare(a.Name, b.Name) })
	for _, part := range equipment {
		all = appendSlot(all, EquipmentSlot(part.Name), part.Value)
	}
	return all
}

// DescribeEnderChest describes a player's ender chest, slot by slot.
func DescribeEnderChest(player nbt.Compound) []Description {
	return describeSlots(player.Get("EnderItems"), EnderChestSlot)
}

func describeSlots(list nbt.Value, slotName func(int) string) (all []Description) {
	for tag := range list.Items() {
		all = appendSlot(all, slotName(int(tag.Get("Slot").Int())), tag)
	}
	return all
}

func appendSlot(all []Description, slot string, tag nbt.Value) []Description {
	stack, ok := Read(tag)
	if !ok {
		return all
	}
	described := stack.Describe()
	described.Slot = slot
	return append(all, described)
}
