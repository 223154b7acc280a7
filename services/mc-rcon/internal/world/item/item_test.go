package item

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

type tags = worldtest.Tags

func TestEachErasStackReadsAlike(t *testing.T) {
	const id = "minecraft:iron_sword"
	numbered := []tags{{"id": 70, "lvl": 1}, {"id": 22, "lvl": 3}, {"id": 200, "lvl": 1}}
	listed := []tags{{"id": "minecraft:mending", "lvl": 1}, {"id": "sweeping", "lvl": 3}}
	levels := tags{"minecraft:sweeping_edge": 3, "minecraft:mending": 1}
	want := Stack{ID: id, Count: 1, Name: "Sting", Enchantments: []Enchantment{{"minecraft:mending", 1}, {"minecraft:sweeping_edge", 3}}}
	for era, stored := range map[string]tags{
		"1.12":          {"Count": nbt.Byte(1), "tag": tags{"display": tags{"Name": "§bSting"}, "ench": numbered}},
		"1.12, a book":  {"Count": nbt.Byte(1), "tag": tags{"title": "Sting", "StoredEnchantments": numbered}},
		"1.13":          {"Count": nbt.Byte(1), "tag": tags{"display": tags{"Name": `{"text":"Sting"}`}, "Enchantments": listed}},
		"1.20.5":        {"count": 1, "components": tags{"minecraft:custom_name": `"Sting"`, "minecraft:enchantments": tags{"levels": levels, "show_in_tooltip": 0}}},
		"1.21.5":        {"components": tags{"minecraft:custom_name": tags{"text": "Sting"}, "minecraft:item_name": "Hidden", "minecraft:enchantments": levels}},
		"a data pack's": {"components": tags{"minecraft:item_name": "Sting", "minecraft:enchantments": levels}},
		"a book":        {"components": tags{"minecraft:written_book_content": tags{"title": tags{"raw": "Sting"}}, "minecraft:stored_enchantments": levels}},
	} {
		stored["id"] = id
		got, _ := Read(stored.Compound().Value())
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", era, diff)
		}
	}
}

func TestEachHolderHasItsItemOnce(t *testing.T) {
	const id = "minecraft:saddle"
	one := tags{"id": id, "count": 1}
	slots := []tags{{}, {}, one, {}}
	for name, holder := range map[string]tags{
		"a villager's pockets":   {"Inventory": slots, "Offers": tags{"Recipes": []tags{{"sell": one}}}},
		"1.8's equipment":        {"Equipment": slots},
		"a hand":                 {"HandItems": slots},
		"armour":                 {"ArmorItems": slots},
		"1.21.5's equipment":     {"equipment": tags{"body": one}},
		"1.8's horse":            {"SaddleItem": one, "Saddle": nbt.Byte(1)},
		"1.20's horse":           {"ArmorItem": one, "ArmorItems": slots},
		"a llama":                {"DecorItem": one},
		"a wolf":                 {"body_armor_item": one},
		"a pig":                  {"Saddle": nbt.Byte(1)},
		"a thrown trident":       {"Trident": one},
		"an arrow":               {"item": one, "weapon": one},
		"an enderman":            {"carriedBlockState": tags{"Name": id}},
		"26.3's enderman":        {"carriedBlockState": id},
		"a player, but no chest": {"Inventory": slots, "EnderItems": slots},
	} {
		if diff := cmp.Diff([]Stack{{ID: id, Count: 1}}, HeldBy(holder.Compound())); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestPackedItemsAreRead(t *testing.T) {
	const id = "minecraft:arrow"
	list := []tags{{"id": id}}
	for name, stored := range map[string]tags{
		"an old crossbow": {"tag": tags{"ChargedProjectiles": list}},
		"an old bundle":   {"tag": tags{"Items": list}},
		"a crossbow":      {"components": tags{"minecraft:charged_projectiles": list}},
		"a bare id":       {"components": tags{"minecraft:bundle_contents": nbt.List(nbt.String(id))}},
		"a copied block":  {"components": tags{"minecraft:block_entity_data": tags{"Items": list}}},
	} {
		stored["id"] = "minecraft:bundle"
		got, _ := Read(stored.Compound().Value())
		if diff := cmp.Diff([]Stack{{ID: id, Count: 1}}, got.Contents); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func FuzzHeldBy(f *testing.F) {
	named := tags{"id": "a", "components": tags{"minecraft:custom_name": `{"text":"a","extra":["b"]}`, "minecraft:enchantments": tags{"a": 1}}}
	f.Add(tags{"Items": []tags{named, {"id": "b", "tag": tags{"ench": []tags{{"id": 1}}}}}}.Compound().Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		holder, _ := nbt.Parse(data)
		for _, stack := range HeldBy(holder) {
			if stack.ID == "" || stack.Count < 1 {
				t.Errorf("an empty stack: %+v", stack)
			}
		}
	})
}

func TestStackSizes(t *testing.T) {
	for want, names := range map[int]string{
		1:  "red_bed cake shulker_box lime_shulker_box water_bucket oak_boat potion writable_book iron_sword",
		16: "bucket egg ender_pearl snowball written_book oak_sign oak_hanging_sign red_banner",
		64: "stone bedrock book turtle_egg jukebox",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := StackSize("minecraft:" + name); got != want {
				t.Errorf("a stack of %s has %d, want %d", name, got, want)
			}
		}
	}
}
