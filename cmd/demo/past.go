package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/sim/minecraft"
)

// lastNight is yesterday's log. Each line is a time and a message.
const lastNight = `18:55:02 Starting minecraft server version 1.21.11
18:55:09 Done (6.812s)! For help, type "help"
19:04:31 Alex joined the game
19:40:12 Sunny joined the game
19:41:00 <Sunny> I'm building a sorter under the field
20:26:48 Alex was blown up by Creeper
21:15:20 Alex left the game
22:47:55 <Sunny> done! it only took 192 hoppers
22:52:03 Sunny left the game
23:03:48 Mallory joined the game
23:11:31 Mallory left the game
23:30:00 Stopping server`

// addPast gives the server last night's log, and the hoppers that have made it lag since.
func addPast(server *minecraft.Server, dir string) error {
	server.Do(func(game *minecraft.Game) {
		for i := range 192 {
			game.Blocks[at(4+i%8, villageY-6+i/64, 4+i/8%8)] = minecraft.Block{ID: "minecraft:hopper", Data: map[string]string{"Items": "[]"}}
		}
		game.TickMillis = 71.4
	})
	server.FallBehind(4300 * time.Millisecond)

	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	for line := range strings.SplitSeq(lastNight, "\n") {
		clock, message, _ := strings.Cut(line, " ")
		fmt.Fprintf(zipper, "[%s] [Server thread/INFO]: %s\n", clock, message)
	}
	name := time.Now().AddDate(0, 0, -1).Format(time.DateOnly) + "-1.log.gz"
	return errors.Join(zipper.Close(), os.WriteFile(filepath.Join(dir, "logs", name), archive.Bytes(), 0o644))
}

// saveLastNightsPlayers writes the files of those who are in last night's log and are not online.
func (v village) saveLastNightsPlayers() error {
	played := func(minutes int) map[string]map[string]int {
		return map[string]map[string]int{"minecraft:custom": {"minecraft:play_time": minutes * 1200}}
	}
	return errors.Join(
		v.SaveEarlierPlayer("Sunny", func(sunny *minecraft.Entity) { sunny.Stats = played(192) }),
		v.SaveEarlierPlayer("Mallory", func(mallory *minecraft.Entity) {
			mallory.Stats, mallory.Data["EnderItems"] = played(8), `[{Slot: 0b, id: "minecraft:gold_ingot", count: 40}]`
		}),
	)
}

// loseSteve saves the online players, and then has Steve fall off the hill and die with his best pickaxe.
func (v village) loseSteve() error {
	v.Do(func(game *minecraft.Game) {
		game.Player("Alex").Data["LastDeathLocation"] = `{pos: [I; -30, 66, 12], dimension: "minecraft:overworld"}`
		steve := game.Player("Steve")
		steve.Pos = minecraft.Vec{36.5, float64(height(36, -20) + 1), -19.5}
		steve.Data["Inventory"] = `[{Slot: 0b, id: "minecraft:diamond_pickaxe", count: 1, components: {"minecraft:damage": 212, ` +
			`"minecraft:enchantments": {"minecraft:efficiency": 4, "minecraft:mending": 1}}}, {Slot: 1b, id: "minecraft:cooked_cod", count: 12}]`
		for name, hours := range map[string]int{"Alex": 41, "Steve": 17} {
			game.Player(name).Stats = map[string]map[string]int{
				"minecraft:custom": {"minecraft:play_time": hours * 72_000, "minecraft:jump": hours * 310, "minecraft:deaths": 1},
				"minecraft:mined":  {"minecraft:diamond_ore": hours / 2, "minecraft:deepslate_diamond_ore": hours, "minecraft:stone": hours * 420},
			}
		}
	})
	err := errors.Join(v.SavePlayer("Alex"), v.SavePlayer("Steve"))
	v.Die("Steve", "fell from a high place")
	return err
}
