package restore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

// kindOf returns a key that is equal for items that are the same to a player. Wear is left out, so
// that a pickaxe that has been used since does not count as missing.
func kindOf(stack item.Stack) string {
	enchantments := stack.Describe().Enchantments
	slices.Sort(enchantments)
	return fmt.Sprintf("%s %q %s %q", stack.ID, stack.Name, stack.Potion, enchantments)
}

// unpacked returns stacks together with all that is packed in them, each without its contents.
func unpacked(stacks []item.Stack) (all []item.Stack) {
	for _, stack := range stacks {
		contents := stack.Contents
		stack.Contents = nil
		all = append(append(all, stack), unpacked(contents)...)
	}
	return all
}

// missing returns the items of one list that another lacks. Packed items count on both sides.
func missing(had, has []item.Stack) (lost []item.Stack) {
	held := map[string]int{}
	for _, stack := range unpacked(has) {
		held[kindOf(stack)] += stack.Count
	}
	for _, stack := range unpacked(had) {
		kind := kindOf(stack)
		kept := min(stack.Count, held[kind])
		held[kind] -= kept
		if stack.Count -= kept; stack.Count > 0 {
			lost = append(lost, stack)
		}
	}
	return lost
}

// describe adds up stacks that are alike. Named and enchanted ones come first, then the most numerous.
func describe(stacks []item.Stack) []item.Description {
	all := append([]item.Description{}, item.DescribeAll(stacks)...)
	isPlain := func(d item.Description) int {
		if len(d.Enchantments) == 0 && d.Name == item.Title(d.ID) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b item.Description) int {
		return cmp.Or(isPlain(a)-isPlain(b), b.Count-a.Count, strings.Compare(a.ID, b.ID))
	})
	return all
}

func countItems(stacks []item.Stack) (count int) {
	for _, stack := range stacks {
		count += stack.Count
	}
	return count
}

func heldBy(b volume.Block) []item.Stack { return item.HeldBy(b.Data.Compound()) }

// A loss is a container, or an entity, that lacks items that it had.
type loss struct {
	world.Pos
	ID string `json:"id"`
	// Gone is set if the container itself is no longer there.
	Gone    bool               `json:"gone,omitempty"`
	Missing []item.Description `json:"missing"`
	// MissingOmitted counts the kinds of item that Missing has no room for.
	MissingOmitted int `json:"missing_omitted,omitempty"`

	count int
}

// losses collects what the containers and entities of a box held at two times.
type losses struct {
	holders  []loss
	had, has []item.Stack
}

// add records one holder. has is nil for one that is gone, and had for one that is new.
func (l *losses) add(holder loss, had, has []item.Stack) {
	const mostListed = 12
	l.had, l.has = append(l.had, had...), append(l.has, has...)
	if lost := missing(had, has); len(lost) > 0 {
		holder.Missing, holder.MissingOmitted = lists.First(describe(lost), mostListed)
		holder.count = countItems(lost)
		l.holders = append(l.holders, holder)
	}
}

// total returns what is missing from all holders together. Items that were only moved between them do
// not count.
func (l *losses) total() []item.Stack { return missing(l.had, l.has) }

// losses returns what the containers of a comparison have lost.
func (c *comparison) losses() *losses {
	l := &losses{}
	for old := range c.then.BlocksWithData() {
		if current, set := c.now.At(old.Pos); set {
			l.add(loss{Pos: old.Pos, ID: old.State.Name, Gone: current.State.Name != old.State.Name}, heldBy(old), heldBy(current))
		}
	}
	for current := range c.now.BlocksWithData() {
		if old, set := c.then.At(current.Pos); set && !old.Data.Exists() {
			l.add(loss{}, nil, heldBy(current))
		}
	}
	return l
}

// lostItemsAt reports whether the container at a position lacks items that it had.
func (c *comparison) lostItemsAt(p world.Pos) bool {
	old, _ := c.then.At(p)
	current, set := c.now.At(p)
	return set && old.Data.Exists() && len(missing(heldBy(old), heldBy(current))) > 0
}
