package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

// These limits keep a page of results small.
const (
	maxKinds      = 3  // This many kinds of item are described for one container.
	maxNameLength = 64 // This counts characters. An anvil allows 50.
	maxElsewhere  = 20
	// describedLimit is the default size of a page whose containers describe their items.
	describedLimit = 40
)

// A container is a block, entity or player that holds some of the items.
type container struct {
	block
	Count  int  `json:"count"`
	Entity bool `json:"entity,omitempty"`
	// Player is a player's name, or their UUID if the server has forgotten the name.
	Player     string `json:"player,omitempty"`
	EnderChest bool   `json:"ender_chest,omitempty"`
	// Dimension is set only for a player who is outside the search.
	Dimension string `json:"dimension,omitempty"`
	// Inside names the items, such as shulker boxes, in which some of them are packed.
	Inside []string `json:"inside,omitempty"`
	// Items describes the first kinds found, unless the search was for an id alone.
	Items     []itemKind `json:"items,omitempty"`
	MoreItems bool       `json:"more_items,omitempty"`
}

// An itemKind is the items in one container that have the same id, name and enchantments.
type itemKind struct {
	ID           string `json:"id"`
	Count        int    `json:"count"`
	Name         string `json:"name,omitempty"`
	Enchantments string `json:"enchantments,omitempty"` // An example is "mending 1, unbreaking 3".
}

// tally collects the containers for one interpretation of the arguments.
type tally struct {
	interpretation
	page  *page[container]
	items int

	// elsewhere holds the players outside the search who have the most.
	elsewhere      []container
	elsewhereTotal int
}

func (t *tally) isEmpty() bool { return t.page.total == 0 && t.elsewhereTotal == 0 }

// add counts the items of a container in the area. tiebreak orders containers that are in the
// same block.
func (t *tally) add(c container, tiebreak uint32, stacks []item.Stack) {
	if c.Count = t.count(&c, stacks, 1); c.Count > 0 {
		t.items += c.Count
		t.page.add(key{c.Pos, tiebreak}, c)
	}
}

// addElsewhere counts what a player outside the area has.
func (t *tally) addElsewhere(c container, stacks []item.Stack) {
	if c.Count = t.count(&c, stacks, 1); c.Count > 0 {
		t.elsewhereTotal++
		t.elsewhere = append(t.elsewhere, c)
		slices.SortStableFunc(t.elsewhere, func(a, b container) int { return cmp.Compare(b.Count, a.Count) })
		t.elsewhere = t.elsewhere[:min(len(t.elsewhere), maxElsewhere)]
	}
}

// count returns how many matching items there are in the stacks and their contents, times
// copies. It notes in c what the items are, and what they are packed in.
func (t *tally) count(c *container, stacks []item.Stack, copies int) (total int) {
	for _, stack := range stacks {
		count := copies * stack.Count
		packed := t.count(c, stack.Contents, count)
		if packed > 0 {
			c.Inside = lists.AppendOnce(c.Inside, stack.ID)
		}
		total += packed
		if t.filter.matches(stack) {
			total += count
			if !t.isIDAlone() {
				c.describe(stack, count)
			}
		}
	}
	return total
}

// describe adds a matching stack to the container's list of kinds.
func (c *container) describe(stack item.Stack, count int) {
	var enchantments []string
	for _, e := range stack.Enchantments {
		enchantments = append(enchantments, fmt.Sprint(strings.TrimPrefix(e.ID, "minecraft:"), " ", e.Level))
	}
	kind := itemKind{stack.ID, count, shorten(stack.Name), strings.Join(enchantments, ", ")}
	at := slices.IndexFunc(c.Items, func(k itemKind) bool {
		return k.ID == kind.ID && k.Name == kind.Name && k.Enchantments == kind.Enchantments
	})
	switch {
	case at >= 0:
		c.Items[at].Count += count
	case len(c.Items) < maxKinds:
		c.Items = append(c.Items, kind)
	default:
		c.MoreItems = true
	}
}

func shorten(name string) string {
	if characters := []rune(name); len(characters) > maxNameLength {
		return string(characters[:maxNameLength]) + "…"
	}
	return name
}
