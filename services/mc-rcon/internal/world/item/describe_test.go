package item

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

func TestWearReadsAlikeInEachEra(t *testing.T) {
	const id = "minecraft:diamond_chestplate"
	want := Description{ID: id, Count: 1, Name: "Diamond Chestplate", Damage: 28, Durability: "500/528"}
	for era, stored := range map[string]tags{
		"1.12":   {"Damage": 28},
		"1.13":   {"tag": tags{"Damage": 28}},
		"1.20.5": {"components": tags{"minecraft:damage": 28}},
	} {
		stored["id"] = id
		stack, _ := Read(stored.Compound().Value())
		if diff := cmp.Diff(want, stack.Describe()); diff != "" {
			t.Errorf("%s: %s", era, diff)
		}
	}
}

func TestStacksAreDescribedAsTooltipsDo(t *testing.T) {
	levels := tags{"mending": 1, "sharpness": 5, "binding_curse": 1, "luck_of_the_sea": 1, "power": 200}
	for _, c := range []struct {
		stored tags
		want   Description
	}{
		{tags{"id": "minecraft:wool", "Damage": 14}, Description{Name: "Wool"}},
		{tags{"id": "minecraft:totem_of_undying"}, Description{Name: "Totem of Undying"}},
		{tags{"id": "minecraft:potion", "tag": tags{"Potion": "minecraft:healing"}}, Description{Name: "Potion of Healing"}},
		{tags{"id": "minecraft:potion", "components": tags{"minecraft:potion_contents": tags{"potion": "minecraft:healing"}}}, Description{Name: "Potion of Healing"}},
		{tags{"id": "mod:drill", "tag": tags{"Damage": 7}}, Description{Name: "Drill", Damage: 7}},
		{tags{"id": "mod:drill", "components": tags{"minecraft:damage": 7, "minecraft:max_damage": 10}}, Description{Name: "Drill", Damage: 7, Durability: "3/10"}},
		{tags{"id": "minecraft:bow", "tag": tags{"Unbreakable": nbt.Byte(1)}}, Description{Name: "Bow", Durability: "unbreakable"}},
		{
			tags{"id": "minecraft:bow", "components": tags{"minecraft:custom_name": "Twang", "minecraft:enchantments": levels}},
			Description{Name: "Twang", Enchantments: []string{"Curse of Binding", "Luck of the Sea I", "Mending", "Power 200", "Sharpness V"}},
		},
	} {
		stack, _ := Read(c.stored.Compound().Value())
		c.want.ID, c.want.Count = stack.ID, 1
		if diff := cmp.Diff(c.want, stack.Describe()); diff != "" {
			t.Errorf("%v: %s", c.stored, diff)
		}
	}
}

func TestContentsAreAddedUpAndTheirDepthIsBounded(t *testing.T) {
	stone := Stack{ID: "minecraft:stone", Count: 64}
	got := DescribeAll([]Stack{stone, {ID: stone.ID, Count: 1, Name: "Pet"}, stone})
	if diff := cmp.Diff([]Description{{ID: stone.ID, Count: 128, Name: "Stone"}, {ID: stone.ID, Count: 1, Name: "Pet"}}, got); diff != "" {
		t.Error(diff)
	}
	bundle := stone
	for range 20 {
		bundle = Stack{ID: "minecraft:bundle", Count: 1, Contents: []Stack{bundle}}
	}
	innermost, depth := bundle.Describe(), 0
	for ; len(innermost.Contents) > 0; depth++ {
		innermost = innermost.Contents[0]
	}
	if depth != maxDescribedDepth || !innermost.ContentsOmitted {
		t.Errorf("at depth %d: %+v", depth, innermost)
	}
}
