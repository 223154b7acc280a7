package item

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// maxDescribedDepth is how many levels of contents a Description has. Bundles can nest without end.
const maxDescribedDepth = 4

// A Description is a stack as results show it, in the words of the game's tooltips.
type Description struct {
	// Slot is set for what a player has, and is named as in the item command.
	Slot  string `json:"slot,omitempty"`
	ID    string `json:"id"`
	Count int    `json:"count"`
	// Name is the item's own name if it has one, and otherwise that of its kind, such as "Iron Sword".
	Name string `json:"name"`
	// Enchantments are written like "Sharpness V".
	Enchantments []string `json:"enchantments,omitempty"`
	// Durability is the uses left of a worn item, like "200/250", or "unbreakable".
	Durability string `json:"durability,omitempty"`
	// Damage is how many uses have worn the item.
	Damage   int           `json:"damage,omitempty"`
	Contents []Description `json:"contents,omitempty"`
	// ContentsOmitted is set if the item has contents that the result had no room for.
	ContentsOmitted bool `json:"contents_omitted,omitempty"`
}

// Describe puts the stack into words.
func (s Stack) Describe() Description { return s.describe(maxDescribedDepth) }

// DescribeAll describes stacks, and adds up those that are alike. A chest full of stone is one entry.
func DescribeAll(stacks []Stack) []Description { return describeAll(stacks, maxDescribedDepth) }

func describeAll(stacks []Stack, depth int) []Description {
	var all []Description
	for _, stack := range stacks {
		next := stack.describe(depth)
		at := slices.IndexFunc(all, func(earlier Description) bool {
			earlier.Count = next.Count
			return earlier.ID == next.ID && reflect.DeepEqual(earlier, next)
		})
		if at >= 0 {
			all[at].Count += next.Count
		} else {
			all = append(all, next)
		}
	}
	return all
}

func (s Stack) describe(depth int) Description {
	d := Description{ID: s.ID, Count: s.Count, Name: cmp.Or(s.Name, s.kindName()), Damage: s.Damage}
	for _, enchantment := range s.Enchantments {
		d.Enchantments = append(d.Enchantments, enchantment.String())
	}
	switch lasts := cmp.Or(s.MaxDamage, durability(s.ID)); {
	case s.Unbreakable:
		d.Durability = "unbreakable"
	case s.Damage > 0 && lasts > 0:
		d.Durability = fmt.Sprintf("%d/%d", max(0, lasts-s.Damage), lasts)
	}
	if depth > 0 {
		d.Contents = describeAll(s.Contents, depth-1)
	} else {
		d.ContentsOmitted = len(s.Contents) > 0
	}
	return d
}

// kindName returns the name of the stack's kind, with the effect of a potion.
func (s Stack) kindName() string {
	if s.Potion == "" {
		return Title(s.ID)
	}
	return Title(s.ID) + " of " + Title(s.Potion)
}

// Title turns an id into a name, as in "Totem of Undying". It does not use the game's language
// files, so a few names differ from the game's: "Iron Block" is its "Block of Iron".
func Title(id string) string {
	words := strings.FieldsFunc(id[strings.LastIndexAny(id, ":/")+1:], func(r rune) bool { return r == '_' })
	for i, word := range words {
		switch {
		case word == "tnt":
			words[i] = "TNT"
		case i == 0 || !slices.Contains([]string{"a", "and", "of", "on", "the"}, word):
			letters := []rune(word)
			words[i] = strings.ToUpper(string(letters[0])) + string(letters[1:])
		}
	}
	return strings.Join(words, " ")
}

var (
	romanLevels = []string{"I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X"}
	// singleLevel lists the enchantments that the game shows without a level.
	singleLevel = []string{"Aqua Affinity", "Channeling", "Curse of Binding", "Curse of Vanishing", "Flame", "Infinity", "Mending", "Multishot", "Silk Touch"}
)

// String returns the enchantment as a tooltip shows it, such as "Sharpness V" or "Mending".
func (e Enchantment) String() string {
	name := Title(e.ID)
	if cursed, ok := strings.CutSuffix(name, " Curse"); ok {
		name = "Curse of " + cursed
	}
	switch {
	case e.Level == 1 && slices.Contains(singleLevel, name):
		return name
	case e.Level >= 1 && e.Level <= len(romanLevels):
		return name + " " + romanLevels[e.Level-1]
	}
	return fmt.Sprint(name, " ", e.Level)
}

// ParseEnchantment reads an id or a name, with an optional level: mending, Fortune III, sharpness 5.
func ParseEnchantment(text string) Enchantment {
	id := strings.Join(strings.Fields(text), "_")
	if at := strings.LastIndex(id, "_"); at > 0 {
		level, err := strconv.Atoi(id[at+1:])
		if err != nil {
			level = slices.Index(romanLevels, strings.ToUpper(id[at+1:])) + 1
		}
		if level > 0 {
			return Enchantment{ID: enchantmentID(id[:at]), Level: level}
		}
	}
	return Enchantment{ID: enchantmentID(id)}
}
