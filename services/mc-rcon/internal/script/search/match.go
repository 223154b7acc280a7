package search

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/spelling"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

// These are the things that item_id can stand for, as matched_by names them.
const (
	byID          = "id"
	byEnchantment = "enchantment"
	byName        = "name"
)

// itemFilter selects stacks. An empty field matches everything.
type itemFilter struct {
	id           string
	wholeName    string             // It is in the form that foldName returns.
	partOfName   string             // It is in the form that foldName returns.
	enchantments []item.Enchantment // Each has the lowest level that matches.
}

func (f itemFilter) matches(stack item.Stack) bool {
	if f.id != "" && stack.ID != f.id {
		return false
	}
	for _, wanted := range f.enchantments {
		if !slices.ContainsFunc(stack.Enchantments, func(e item.Enchantment) bool { return e.ID == wanted.ID && e.Level >= wanted.Level }) {
			return false
		}
	}
	name := foldName(stack.Name)
	return (f.wholeName == "" || name == f.wholeName) && strings.Contains(name, f.partOfName)
}

// interpretation is one way to read the arguments of find_items: item_id can be an item, an
// enchantment or a custom name.
type interpretation struct {
	matchedBy string // matchedBy is empty if there is no item_id.
	filter    itemFilter
}

// isIDAlone reports whether all the items found are of one known kind, and so need no description.
func (m interpretation) isIDAlone() bool {
	return m.matchedBy == byID && m.filter.partOfName == "" && len(m.filter.enchantments) == 0
}

// interpretations lists the ways to read item_id, in order of preference. They are counted
// apart, so that dirt named Diamond is never added to the count of diamonds.
func (a itemsArgs) interpretations() []interpretation {
	common := itemFilter{partOfName: foldName(a.Name)}
	if asID(a.Enchantment) != "" {
		common.enchantments = []item.Enchantment{item.ParseEnchantment(a.Enchantment)}
	}
	if asID(a.ItemID) == "" {
		return []interpretation{{filter: common}}
	}
	id, enchantment, name := common, common, common
	id.id = world.Namespaced(asID(a.ItemID))
	enchantment.enchantments = append(slices.Clone(common.enchantments), item.ParseEnchantment(a.ItemID))
	name.wholeName = foldName(a.ItemID)
	return []interpretation{{byID, id}, {byEnchantment, enchantment}, {byName, name}}
}

// foldName makes names that differ only in case or spacing equal.
func foldName(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }

// resembles reports whether one id's name is part of the other's, as with diamond and diamonds, or
// differs from it by a typo or two.
func resembles(a, b string) bool {
	_, a, _ = strings.Cut(a, ":")
	_, b, _ = strings.Cut(b, ":")
	if a == "" || b == "" {
		return false
	}
	// The cheap tests come before the distance, because this runs for every stack in a world.
	slips := min(2, len(b)/4)
	return strings.Contains(a, b) || strings.Contains(b, a) ||
		a[0] == b[0] && max(len(a)-len(b), len(b)-len(a)) <= slips && spelling.Distance(a, b) <= slips
}
