package game

import (
	"context"
	"maps"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/snbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

// maxItemData is the most bytes of SNBT that an Item carries. The cap keeps a full inventory of
// shulker boxes within a result's size limit.
const maxItemData = 500

// Item is a stack in one of a player's slots.
type Item struct {
	item.Description
	// Data is the item's components, or its tag before 1.20.5, as SNBT.
	Data        string `json:"data,omitempty"`
	DataOmitted bool   `json:"data_omitted,omitempty"`
}

// Inventory returns all that a player carries and wears.
func (s Server) Inventory(ctx context.Context, player string) ([]Item, error) {
	items, err := s.slots(ctx, player, "Inventory", item.InventorySlot)
	if err != nil {
		return nil, err
	}
	// From 1.21.5 what is worn has a tag of its own, which is left out when empty.
	err = s.playerData(ctx, player, "equipment", func(equipment snbt.Value) bool {
		for _, part := range slices.Sorted(maps.Keys(equipment.Fields)) {
			worn, ok := readItem(item.EquipmentSlot(part), equipment.Fields[part])
			if !ok {
				return false
			}
			items = append(items, worn)
		}
		return equipment.Source == "" || equipment.Fields != nil
	})
	return items, err
}

// EnderChest returns what a player keeps in their ender chest.
func (s Server) EnderChest(ctx context.Context, player string) ([]Item, error) {
	return s.slots(ctx, player, "EnderItems", item.EnderChestSlot)
}

// slots reads one of a player's lists of stacks.
func (s Server) slots(ctx context.Context, player, path string, slotName func(int) string) ([]Item, error) {
	items := []Item{}
	err := s.playerData(ctx, player, path, func(list snbt.Value) bool {
		for _, stack := range list.Items {
			slot, hasSlot := stack.Fields["Slot"].Number()
			found, ok := readItem(slotName(int(slot)), stack)
			if !hasSlot || !ok {
				return false
			}
			items = append(items, found)
		}
		return list.IsList()
	})
	return items, err
}

// readItem converts a stack in the form of any release. It reports false if that is no stack.
func readItem(slot string, tag snbt.Value) (Item, bool) {
	stack, ok := item.Read(tag.NBT())
	found := Item{Description: stack.Describe(), Data: tag.Fields["components"].Source + tag.Fields["tag"].Source}
	found.Slot = slot
	if len(found.Data) > maxItemData {
		found.Data, found.DataOmitted = "", true
	}
	return found, ok
}
