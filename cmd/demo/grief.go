package main

import (
	"context"
	_ "embed" // cottage.json is built in.
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/wire"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
)

// This is the origin of Sunny's cottage, south of the field.
const cottageX, cottageY, cottageZ = 4, villageY + 1, 15

// cottageSteps are the steps of a cottage with a garden and a pond, as docs/guides/building.md
// shows them. It reaches from -1, -1, -1 to 13, 8, 9, and its chest is at 5, 0, 1.
//
//go:embed cottage.json
var cottageSteps string

// sufferGrief builds Sunny's cottage, and has Mallory wreck and rob it last night. It leaves
// the snapshots and the sampled positions that Waygate would have kept of that evening.
func (v village) sufferGrief(ctx context.Context, dataDir string) error {
	// The scripts get a data folder of their own, so that the demo starts with nothing to undo.
	settings := config.Settings(v.Settings())
	settings["WAYGATE_DATA"], settings["MC_SNAPSHOT_DIR"] = filepath.Join(dataDir, "last-night"), filepath.Join(dataDir, datadir.SnapshotsDir)
	env := service.Env{Settings: settings}

	v.Do(func(game *minecraft.Game) { clearLawn(game.Blocks) })
	cottage := fmt.Appendf(nil, `{"x":%d,"y":%d,"z":%d,"steps":%s}`, cottageX, cottageY, cottageZ, cottageSteps)
	if _, _, err := mcrcon.RunScript(ctx, env, "build", cottage, nil); err != nil {
		return err
	}
	if err := v.SaveEarlierPlayer("Steve", armSteve); err != nil {
		return err
	}
	for _, step := range []struct {
		change func(island)
		at     time.Time
	}{{fillChest, yesterday(18, 0)}, {ripenWheat, yesterday(23, 0)}, {wreckCottage, yesterday(23, 30)}} {
		v.Do(func(game *minecraft.Game) { step.change(game.Blocks) })
		if _, _, err := mcrcon.RunScript(ctx, env, "rcon", json.RawMessage(`{"command":"save-all flush"}`), nil); err != nil {
			return err
		}
		if err := mcrcon.ImportSnapshot(ctx, env, filepath.Join(settings["MC_DIR"], "world"), step.at); err != nil {
			return err
		}
	}
	return recordVisit(filepath.Join(settings["MC_SNAPSHOT_DIR"], wire.DefaultInstance, "positions"))
}

func yesterday(hour, minute int) time.Time {
	year, month, day := time.Now().Date()
	return time.Date(year, month, day-1, hour, minute, 0, 0, time.Local)
}

// clearLawn levels the ground for the cottage and its pond.
func clearLawn(w island) {
	const west, east, north, south = cottageX - 2, cottageX + 15, cottageZ - 2, cottageZ + 11
	for pos, block := range w {
		isTree := block.ID == "minecraft:oak_log" || block.ID == "minecraft:oak_leaves"
		onLawn := pos.X >= west && pos.X <= east && pos.Z >= north && pos.Z <= south && pos.Y >= cottageY
		if onLawn || isTree && math.Hypot(float64(pos.X-cottageX-6), float64(pos.Z-cottageZ-5)) < 22 {
			delete(w, pos)
		}
	}
	w.fill(west, villageY-2, north, east, villageY-1, south, "dirt")
	w.fill(west, villageY, north, east, villageY, south, "grass_block")
}

// armSteve gives Steve what he had last night and has lost since, for restore_items to find.
func armSteve(steve *minecraft.Entity) {
	steve.Data["Inventory"] = `[{Slot: 0b, id: "minecraft:trident", count: 1, components: {"minecraft:enchantments": {"minecraft:loyalty": 3}}}, ` +
		`{Slot: 1b, id: "minecraft:totem_of_undying", count: 1}]`
}

func fillChest(w island) {
	w.chest(cottageX+5, cottageY, cottageZ+1, stack{"gold_ingot", 40}, stack{"ender_pearl", 12}, stack{"golden_apple", 5}, stack{"bread", 16})
}

func ripenWheat(w island) {
	for pos, block := range w {
		if block.ID == "minecraft:wheat" && pos.Z > 9 {
			w[pos] = minecraft.Block{ID: block.ID, State: map[string]string{"age": "7"}}
		}
	}
}

// wreckCottage blows up the cottage's southeast corner, leaves lava in the crater, and takes all
// but the bread.
func wreckCottage(w island) {
	const x, y, z, radius = cottageX + 7, cottageY + 2, cottageZ + 6, 3.7
	for pos := range w {
		if math.Hypot(math.Hypot(float64(pos.X-x), float64(pos.Z-z)), float64(pos.Y-y)) < radius {
			delete(w, pos)
		}
	}
	w.fill(x, villageY, z, x+1, villageY, z, "lava")
	w.chest(cottageX+5, cottageY, cottageZ+1, stack{"bread", 16})
}

// recordVisit writes the positions that mc-rcon would have sampled while Mallory walked from
// the spawn to the cottage, and stayed for a few minutes.
func recordVisit(dir string) error {
	const interval, samples, walking = 10 * time.Second, 45, 6
	days := map[string][]byte{}
	for i := range samples {
		at, way := yesterday(23, 4).Add(time.Duration(i)*interval).UTC(), min(i, walking)
		name := at.Format(time.DateOnly) + ".v1.jsonl"
		days[name] = fmt.Appendf(days[name], `{"t":%d,"p":"Mallory","d":%q,"x":%d,"y":%d,"z":%d}`+"\n",
			at.Unix(), minecraft.Overworld, (cottageX+5)*way/walking, cottageY, (cottageZ+3)*way/walking)
	}
	err := os.MkdirAll(dir, 0o700)
	for name, lines := range days {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), lines, 0o600)
		}
	}
	return err
}
