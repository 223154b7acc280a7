package search

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/spelling"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

// similarItems collects what a caller may have meant, for a search that finds nothing.
type similarItems struct {
	id, enchantment, name    string // These are what the caller asked for.
	ids, enchantments, names suggestions
}

func newSimilarItems(args itemsArgs) similarItems {
	return similarItems{
		id:          world.Namespaced(asID(args.ItemID)),
		enchantment: item.ParseEnchantment(cmp.Or(args.Enchantment, args.ItemID)).ID,
		name:        foldName(cmp.Or(args.Name, args.ItemID)),
	}
}

func (s *similarItems) add(stacks []item.Stack) {
	for _, stack := range stacks {
		s.add(stack.Contents)
		if stack.ID != s.id && resembles(stack.ID, s.id) {
			s.ids.add(stack.ID)
		}
		for _, enchantment := range stack.Enchantments {
			if resembles(enchantment.ID, s.enchantment) {
				s.enchantments.add(fmt.Sprint(enchantment.ID, " ", enchantment.Level))
			}
		}
		if s.name != "" && strings.Contains(foldName(stack.Name), s.name) {
			s.names.add(strconv.Quote(shorten(stack.Name)))
		}
	}
}

func (s *similarItems) notes() []string {
	var notes []string
	if len(s.ids) > 0 {
		notes = append(notes, fmt.Sprintf("Found no %s, but these similar items: %s.", s.id, s.ids.list()))
	}
	if len(s.enchantments) > 0 {
		notes = append(notes, fmt.Sprintf("Similar enchantments: %s.", s.enchantments.list()))
	}
	if len(s.names) > 0 {
		notes = append(notes, fmt.Sprintf("Similar custom names, which the name argument finds: %s.", s.names.list()))
	}
	return notes
}

// nearMiss returns a sentence that suggests the known ids which an id was meant to be, or "".
func nearMiss(id string, known []string) string {
	const most = 8
	known = slices.DeleteFunc(slices.Sorted(slices.Values(known)), func(other string) bool { return other == id })
	names := make([]string, len(known))
	for i, other := range known {
		names[i] = world.ShortName(other)
	}
	var similar []string
	if at := slices.Index(names, spelling.Nearest(world.ShortName(id), names)); at >= 0 {
		similar = append(similar, known[at])
	}
	for _, other := range known {
		if len(similar) < most && resembles(other, id) {
			similar = lists.AppendOnce(similar, other)
		}
	}
	if len(similar) == 0 {
		return ""
	}
	return fmt.Sprintf("Did you mean %s?", strings.Join(similar, " or "))
}

// sentences joins the notes that are not empty.
func sentences(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), " ")
}

// maxSuggestions caps the ids suggested when a search finds nothing.
const maxSuggestions = 60

// suggestions is a sorted set of at most maxSuggestions ids. Its content does not depend on
// the order of the calls to add.
type suggestions []string

func (s *suggestions) add(id string) {
	if at, known := slices.BinarySearch(*s, id); !known && at < maxSuggestions {
		*s = slices.Insert(*s, at, id)
		*s = (*s)[:min(len(*s), maxSuggestions)]
	}
}

func (s suggestions) list() string { return strings.Join(s, ", ") }
