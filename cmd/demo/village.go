package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/waygate/waygate/internal/sim/minecraft"
)

// village is a Minecraft server with a few friends on it.
type village struct{ *minecraft.Server }

func startVillage(dir string) (village, error) {
	server, err := minecraft.Start(minecraft.Config{Dir: filepath.Join(dir, "minecraft")})
	if err != nil {
		return village{}, err
	}
	server.Do(func(game *minecraft.Game) {
		generate(game.Blocks)
		game.Biomes = biomes()
		game.Generated = []minecraft.Structure{{ID: "minecraft:village_plains", Min: at(-16, villageY, -16), Max: at(16, villageY+6, 16)}}
		game.Spawn = minecraft.Vec{0.5, villageY + 1, 0.5}
	})
	addResidents(server)
	if err := errors.Join(addPast(server, filepath.Join(dir, "minecraft")), server.KeepTerrain()); err != nil {
		server.Stop()
		return village{}, err
	}
	return village{server}, nil
}

// open waits until Waygate can reach the server, and then has Alex and Steve join.
func (v village) open(ctx context.Context, w *waygate) error {
	if err := w.await(ctx, "mc", "run_command", `{"command":"list"}`, "players online"); err != nil {
		return err
	}
	v.Join("Alex")
	v.Join("Steve")
	return errors.Join(v.saveLastNightsPlayers(), v.loseSteve())
}

// scenes repeat for as long as the demo runs.
var scenes = []func(village){
	says("Alex", "back from the mine, and not empty-handed"),
	earns("Alex", "Diamonds!"),
	says("Steve", "which chest did you put them in?"),
	says("Alex", "no idea. ask the assistant"),
	func(v village) { v.Join("Sunny") },
	says("Sunny", "is the wheat ready yet?"),
	says("Steve", "nearly. I'm digging along the beach"),
	says("Alex", "someone left a chest buried out there"),
	says("Sunny", "we need a bridge to the mainland"),
	says("Steve", "there is no mainland"),
	func(v village) { v.Leave("Sunny") },
}

func (v village) step(step int) { scenes[step%len(scenes)](v) }

func says(player, message string) func(village) {
	return func(v village) { v.Chat(player, message) }
}

func earns(player, advancement string) func(village) {
	return func(v village) { v.Log(fmt.Sprintf("%s has made the advancement [%s]", player, advancement)) }
}
