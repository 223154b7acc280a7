package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/sim/minecraft"
)

// addResidents gives the island things to search for: villagers, a pet, a sign and two veins of diamonds.
func addResidents(server *minecraft.Server) {
	const paperForEmerald = `{buy:{id:"minecraft:paper",count:24},sell:{id:"minecraft:emerald",count:1},maxUses:16}`
	residents := []*minecraft.Entity{
		villager("Marian", "librarian", 10.5, -5.5, paperForEmerald, bookTrade("mending", 1, 14)),
		villager("Dewey", "librarian", -6.5, 9.5, paperForEmerald, bookTrade("fortune", 3, 31)),
		villager("Barley", "farmer", 3.5, 7.5, `{buy:{id:"minecraft:wheat",count:20},sell:{id:"minecraft:emerald",count:1},maxUses:16}`),
		mob("wolf", "Biscuit", -3.5, 2.5, map[string]string{"Health": "40.0f", "Owner": uuidTag(server.UUID("Alex"))}),
	}
	server.Do(func(game *minecraft.Game) {
		game.Entities = append(game.Entities, residents...)
		w := island(game.Blocks)
		w.fill(10, 7, -22, 15, 10, -18, "stone")
		w.fill(12, 9, -20, 14, 9, -20, "diamond_ore")
		w.fill(-9, -60, 3, -4, -56, 8, "deepslate")
		w.fill(-7, -58, 5, -6, -58, 6, "deepslate_diamond_ore")
		w[at(3, villageY+1, -2)] = minecraft.Block{ID: "minecraft:oak_sign", Data: map[string]string{
			"id": `"minecraft:sign"`, "front_text": `{messages:["Library","Ask Marian","for Mending",""]}`,
		}}
	})
}

func mob(kind, name string, x, z float64, data map[string]string) *minecraft.Entity {
	data["CustomName"] = strconv.Quote(name)
	return &minecraft.Entity{Type: "minecraft:" + kind, Name: name, Dimension: minecraft.Overworld, Pos: minecraft.Vec{x, villageY + 1, z}, Data: data}
}

func villager(name, profession string, x, z float64, trades ...string) *minecraft.Entity {
	return mob("villager", name, x, z, map[string]string{
		"Health":       "20.0f",
		"VillagerData": fmt.Sprintf(`{profession:"minecraft:%s",level:1,type:"minecraft:plains"}`, profession),
		"Offers":       "{Recipes:[" + strings.Join(trades, ",") + "]}",
	})
}

func bookTrade(enchantment string, level, emeralds int) string {
	return fmt.Sprintf(`{buy:{id:"minecraft:emerald",count:%d},buyB:{id:"minecraft:book",count:1},maxUses:12,`+
		`sell:{id:"minecraft:enchanted_book",count:1,components:{"minecraft:stored_enchantments":{"minecraft:%s":%d}}}}`, emeralds, enchantment, level)
}

// uuidTag writes a UUID as the game stores it: four ints.
func uuidTag(uuid string) string {
	var parts [4]uint32
	_, _ = fmt.Sscanf(strings.ReplaceAll(uuid, "-", ""), "%8x%8x%8x%8x", &parts[0], &parts[1], &parts[2], &parts[3]) // The simulator's UUIDs are well formed.
	return fmt.Sprintf("[I;%d,%d,%d,%d]", int32(parts[0]), int32(parts[1]), int32(parts[2]), int32(parts[3]))
}
