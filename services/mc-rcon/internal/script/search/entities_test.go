package search

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func findEntities(c *toolboxtest.Caller, args string) entitiesResult {
	return toolboxtest.Run[entitiesResult](c, "find_entities", args)
}

func withEntities(t *testing.T, entities ...tags) *toolboxtest.Caller {
	dir := worldtest.New(t, worldtest.Full(0, 0))
	worldtest.PutEntities(t, filepath.Join(dir, "entities"), world.ChunkPos{}, entities...)
	return toolboxtest.New(t, dir)
}

func librarian(x float64, recipes ...tags) tags {
	return tags{
		"id": "minecraft:villager", "Pos": position(x, 64, 1), "Offers": tags{"Recipes": recipes},
		"VillagerData": tags{"profession": "minecraft:librarian", "level": 2},
	}
}

func TestSellsFindsTheMendingVillagerWithItsPrice(t *testing.T) {
	t.Parallel()
	mending := withComponents("enchanted_book", tags{"minecraft:stored_enchantments": tags{"minecraft:mending": 1}})
	oldMending := tags{"id": "minecraft:enchanted_book", "Count": 1, "tag": tags{"StoredEnchantments": []tags{{"id": "minecraft:mending", "lvl": 1}}}}
	paper := tags{"buy": stackOf("paper", 24), "sell": stackOf("emerald", 1)}
	c := withEntities(t,
		librarian(1, paper, tags{
			"buy": stackOf("emerald", 20), "buyB": stackOf("book", 1), "sell": mending,
			"demand": 3, "priceMultiplier": nbt.Double(0.2), "specialPrice": -5, "uses": 2, "maxUses": 12,
		}),
		librarian(2, tags{"buy": stackOf("emerald", 10), "buyB": stackOf("air", 1), "sell": oldMending, "specialPrice": -30, "demand": -9, "priceMultiplier": nbt.Double(0.2)}),
		librarian(3, tags{"buy": stackOf("emerald", 60), "sell": stackOf("bookshelf", 1), "demand": 9, "priceMultiplier": nbt.Double(0.05)}),
		librarian(4),
	)
	const book = `"sells":{"id":"minecraft:enchanted_book","count":1,"name":"Enchanted Book","enchantments":["Mending"]}`
	for _, sells := range []string{"mending", "minecraft:mending", "Mending Book", "enchanted_book"} {
		got := findEntities(c, `{"sells":"`+sells+`"}`)
		want := `[{"id":"minecraft:villager","x":1,"y":64,"z":1,"profession":"librarian","level":2,"trades":[{` + book +
			`,"price":[{"id":"minecraft:emerald","count":27},{"id":"minecraft:book","count":1}],"uses_left":10}]},` +
			`{"id":"minecraft:villager","x":2,"y":64,"z":1,"profession":"librarian","level":2,"trades":[{` + book +
			`,"price":[{"id":"minecraft:emerald","count":1}],"uses_left":4}]}]`
		if asJSON(got.Entities) != want || got.Total != 2 || !strings.Contains(got.Note, "no offers yet: 1.") {
			t.Errorf("%s: got %s", sells, asJSON(got))
		}
	}
	if got := findEntities(c, `{"sells":"bookshelf"}`); got.Total != 1 || got.Entities[0].Trades[0].Price[0].Count != 64 {
		t.Errorf("got %s", asJSON(got))
	}
	if got := findEntities(c, `{"sells":"paper"}`); got.Total != 0 {
		t.Errorf("what a villager buys was found: %s", asJSON(got))
	}
	if got := findEntities(c, `{"sells":"mendng"}`); !strings.Contains(got.Note, "minecraft:mending") {
		t.Errorf("the note is %q", got.Note)
	}
}

func TestPetsAreFoundWithTheirOwners(t *testing.T) {
	t.Parallel()
	const owner = "ffffffff-0000-4000-8000-000000000001"
	ownerInts := nbt.IntArray(-1, 0x4000, -0x80000000, 1)
	c := withEntities(t,
		tags{"id": "minecraft:wolf", "Pos": position(1, 64, 1), "Owner": ownerInts, "CustomName": `{"text":"Rex"}`, "Health": nbt.Double(7.5)},
		tags{"id": "minecraft:oak_boat", "Pos": position(2, 64, 1), "Passengers": []tags{{"id": "minecraft:cat", "OwnerUUID": owner, "Age": -5}}},
		tags{"id": "minecraft:arrow", "Pos": position(3, 64, 1), "Owner": ownerInts, "HasBeenShot": 1},
		tags{"id": "ItemFrame", "Pos": position(4, 64, 1)},
	)
	writeFile(t, filepath.Join(filepath.Dir(c.Paths.World), "usercache.json"), []byte(`[{"name":"Kim","uuid":"`+owner+`"}]`))
	writePlayer(t, filepath.Join(c.Paths.World, "playerdata", lee+".dat"), tags{
		"Dimension": world.Overworld, "Pos": position(9, 65, 1), "Inventory": nbt.List(),
		"ShoulderEntityLeft": tags{"id": "minecraft:parrot"},
		"RootVehicle":        tags{"Entity": tags{"id": "minecraft:horse", "Pos": position(9, 64, 1)}},
	})
	const rex, cat = `{"id":"minecraft:wolf","x":1,"y":64,"z":1,"name":"Rex","owner":"Kim","health":7.5}`, `{"id":"minecraft:cat","x":2,"y":64,"z":1,"owner":"Kim","baby":true}`
	for args, want := range map[string]string{
		`{"type":"wolf"}`:                        rex,
		`{"name":"re"}`:                          rex,
		`{"name":"*"}`:                           rex,
		`{"owner":"kim"}`:                        rex + "," + cat,
		`{"x":2,"z":1,"radius":0,"type":"Cat"}`:  cat,
		`{"type":"minecraft:item_frame"}`:        `{"id":"ItemFrame","x":4,"y":64,"z":1}`,
		`{"type":"parrot"}`:                      `{"id":"minecraft:parrot","x":9,"y":65,"z":1}`,
		`{"type":"horse"}`:                       `{"id":"minecraft:horse","x":9,"y":64,"z":1}`,
		`{"type":"horse","dimension":"the_end"}`: ``,
	} {
		if got := findEntities(c, args); asJSON(got.Entities) != "["+want+"]" {
			t.Errorf("%s: got %s", args, asJSON(got))
		}
	}
	for args, want := range map[string]string{`{"type":"wolff"}`: "Did you mean minecraft:wolf?", `{"name":"Rax"}`: `"Rex"`, `{"owner":"Kym"}`: "Kim"} {
		if note := findEntities(c, args).Note; !strings.Contains(note, want) {
			t.Errorf("%s: the note is %q", args, note)
		}
	}
}

func TestATradingHallComesInPagesThatFit(t *testing.T) {
	t.Parallel()
	var villagers []tags
	for i := range 60 {
		recipes := make([]tags, 10)
		for n := range recipes {
			recipes[n] = tags{"buy": stackOf("emerald", 1+n), "sell": stackOf("glass", 4)}
		}
		villagers = append(villagers, librarian(float64(i)/60, recipes...))
	}
	c := withEntities(t, villagers...)
	first := findEntities(c, `{}`)
	second := findEntities(c, `{"cursor":"`+first.NextCursor+`"}`)
	if size := len(asJSON(first)); size > wire.MaxResultBytes || len(first.Entities)+len(second.Entities) != 60 || second.NextCursor != "" {
		t.Errorf("%d villagers in %d bytes, and then %d", len(first.Entities), size, len(second.Entities))
	}
}
