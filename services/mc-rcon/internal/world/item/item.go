// Package item reads the items that block entities, entities and players hold, in the form of
// any version from 1.8 on. Read and HeldBy turn the data that the package world returns into
// Stacks, and Describe puts a Stack into words for a result.
package item

import (
	"cmp"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// A Stack is some items of one kind. It shares no memory with the data that it was read from.
type Stack struct {
	ID    string
	Count int
	// Name is the plain text that the game shows in place of the item's usual
	// name: one given on an anvil or by a data pack, or a book's title.
	Name string
	// Enchantments are those on the item, or stored in an enchanted book.
	Enchantments []Enchantment
	// Damage is how many uses have worn the item.
	Damage int
	// MaxDamage is how many uses the item lasts, if that differs from others of its kind.
	MaxDamage   int
	Unbreakable bool
	// Potion is the id of the potion in a bottle or on an arrow.
	Potion string
	// Pages is the text of a book.
	Pages []string
	// Contents is what one of the items has packed in it, as a shulker box or a bundle does.
	Contents []Stack
}

// Read reads a stack, and reports false for an empty slot.
func Read(tag nbt.Value) (Stack, bool) {
	fields := tag.Compound()
	// From 26.1 one plain item may be written as just its id.
	stack := Stack{ID: cmp.Or(tag.Text(), fields.Get("id").Text()), Count: 1}
	if count := fields.Get("count", "Count"); count.Exists() {
		stack.Count = int(count.Int())
	}
	if stack.ID == "" || stack.Count <= 0 {
		return Stack{}, false
	}
	if components := fields.Get("components").Compound(); components != nil {
		stack.readComponents(components)
	} else if extra := fields.Get("tag").Compound(); extra != nil {
		stack.readTag(extra)
	}
	// Up to 1.12 wear is beside the id, where other items keep their variant, such as a wool's colour.
	if damage := fields.Get("Damage"); damage.Exists() && durability(stack.ID) > 0 {
		stack.Damage = int(damage.Int())
	}
	return stack, true
}

// readComponents reads the form from 1.20.5.
func (s *Stack) readComponents(components nbt.Compound) {
	title := components.Get("minecraft:written_book_content").Get("title")
	s.Name = cmp.Or(
		PlainText(components.Get("minecraft:custom_name")),
		title.Text(), title.Get("raw").Text(),
		PlainText(components.Get("minecraft:item_name")),
	)
	s.Enchantments = append(enchantmentsByID(components.Get("minecraft:enchantments")), enchantmentsByID(components.Get("minecraft:stored_enchantments"))...)
	s.Damage, s.MaxDamage = int(components.Get("minecraft:damage").Int()), int(components.Get("minecraft:max_damage").Int())
	s.Unbreakable = components.Get("minecraft:unbreakable").Exists()
	potion := components.Get("minecraft:potion_contents")
	s.Potion = cmp.Or(potion.Text(), potion.Get("potion").Text())
	s.Pages = bookPages(components.Get("minecraft:written_book_content", "minecraft:writable_book_content").Get("pages"))
	s.Contents = HeldBy(components.Get("minecraft:block_entity_data").Compound())
	for slot := range components.Get("minecraft:container").Items() {
		s.Contents = appendStack(s.Contents, slot.Get("item"))
	}
	s.Contents = appendList(s.Contents, components.Get("minecraft:bundle_contents"))
	s.Contents = appendList(s.Contents, components.Get("minecraft:charged_projectiles"))
	s.Contents = appendStack(s.Contents, components.Get("minecraft:sulfur_cube_content"))
}

// readTag reads the form up to 1.20.4.
func (s *Stack) readTag(tag nbt.Compound) {
	s.Name = cmp.Or(PlainText(tag.Get("display").Get("Name")), tag.Get("title").Text())
	s.Enchantments = append(enchantmentList(tag.Get("Enchantments", "ench")), enchantmentList(tag.Get("StoredEnchantments"))...)
	s.Damage, s.Unbreakable, s.Potion = int(tag.Get("Damage").Int()), tag.Get("Unbreakable").Int() != 0, tag.Get("Potion").Text()
	s.Pages = bookPages(tag.Get("pages"))
	s.Contents = append(HeldBy(tag), HeldBy(tag.Get("BlockEntityTag").Compound())...)
	s.Contents = appendList(s.Contents, tag.Get("ChargedProjectiles"))
}

// bookPages reads a list of pages. From 1.20.5 a page may be wrapped in a compound, beside the
// text that the chat filter made of it.
func bookPages(list nbt.Value) (pages []string) {
	for page := range list.Items() {
		if raw := page.Get("raw"); raw.Exists() {
			page = raw
		}
		pages = append(pages, PlainText(page))
	}
	return pages
}

func appendStack(stacks []Stack, tag nbt.Value) []Stack {
	if stack, ok := Read(tag); ok {
		return append(stacks, stack)
	}
	return stacks
}

func appendList(stacks []Stack, list nbt.Value) []Stack {
	for tag := range list.Items() {
		stacks = appendStack(stacks, tag)
	}
	return stacks
}
