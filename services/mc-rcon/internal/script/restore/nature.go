package restore

import (
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// This file tells changes that the game makes by itself from those that someone made. Two states
// cannot prove either, so it asks only whether the game could have done it unaided.

// restlessProperties are the properties that change with time, weather, light or a redstone signal.
var restlessProperties = strings.Fields(`distance moisture snowy stage leaves hatch honey_level berries tilt thickness hydration tip
	powered power triggered enabled occupied crafting sculk_sensor_phase shrieking bloom trial_spawner_state vault_state creaking_heart_state`)

// spreading are the blocks that appear in air or water by themselves.
const spreading = "vine vines vines_plant kelp kelp_plant bamboo sugar_cane cactus cactus_flower chorus_plant chorus_flower " +
	"brown_mushroom red_mushroom amethyst_bud pointed_dripstone snow"

// lifeCycles list blocks in the order in which one turns into the next.
var lifeCycles = [][]string{
	{"dirt", "grass_block", "dirt", "mycelium", "dirt"},
	{"water", "ice", "water"},
	{"snow", "air"},
	{"fire", "air"},
	{"kelp", "kelp_plant"},
	{"bamboo_sapling", "bamboo"},
	{"cave_vines", "cave_vines_plant"},
	{"weeping_vines", "weeping_vines_plant"},
	{"twisting_vines", "twisting_vines_plant"},
	{"chorus_flower", "chorus_plant"},
	{"melon_stem", "attached_melon_stem"},
	{"pumpkin_stem", "attached_pumpkin_stem"},
	{"torchflower_crop", "torchflower"},
	{"open_eyeblossom", "closed_eyeblossom", "open_eyeblossom"},
	{"small_amethyst_bud", "medium_amethyst_bud", "large_amethyst_bud", "amethyst_cluster"},
}

// isNatural reports whether the game can turn one state into another by itself.
func isNatural(then, now world.State) bool {
	from, to := world.ShortName(then.Name), world.ShortName(now.Name)
	switch {
	case then.Name == now.Name:
		return onlyAged(then, now)
	case isWildLeaves(then) && now.IsAir(), then.IsAir() && isWildLeaves(now):
		return true
	case then.IsAir() || from == "water":
		if block.EndsWith(now.Name, spreading+" amethyst_cluster") && to != "powder_snow" {
			return true
		}
	}
	return oxidised(from, to) || slices.ContainsFunc(lifeCycles, func(cycle []string) bool {
		first := slices.Index(cycle, from)
		return first >= 0 && slices.Contains(cycle[first+1:], to)
	})
}

// onlyAged reports whether each property that differs is one that changes by itself.
func onlyAged(then, now world.State) bool {
	for name, current := range block.Properties(now) {
		old := block.Property(then, name)
		oldAge, _ := strconv.Atoi(old) // Only an age is compared as a number.
		age, _ := strconv.Atoi(current)
		switch {
		case old == current, slices.Contains(restlessProperties, name):
		case name == "age" && (age > oldAge || block.EndsWith(now.Name, spreading+" fire")): // A crop gets younger only when it is harvested.
		case name == "lit" && world.HasWord(now.Name, "furnace smoker redstone"):
		case name == "level" && old != "0" && current != "0" && block.IsFluid(now.Name):
		case block.EndsWith(now.Name, "vine chorus_plant"):
		default:
			return false
		}
	}
	return true
}

// oxidised reports whether one block of copper is a more weathered form of another.
func oxidised(from, to string) bool {
	split := func(name string) (stage int, base string) {
		for i, prefix := range []string{"exposed_", "weathered_", "oxidized_"} {
			if base, ok := strings.CutPrefix(name, prefix); ok {
				return i + 1, base
			}
		}
		return 0, strings.TrimSuffix(name, "_block")
	}
	fromStage, fromBase := split(from)
	toStage, toBase := split(to)
	return fromBase == toBase && toStage > fromStage
}

func isWildLeaves(state world.State) bool {
	return block.EndsWith(state.Name, "leaves") && block.Property(state, "persistent") != "true"
}

func isSapling(state world.State) bool { return block.EndsWith(state.Name, "sapling propagule") }

func isTrunk(state world.State) bool {
	return block.EndsWith(state.Name, "log mangrove_roots") && !world.HasWord(state.Name, "stripped")
}

// grewInPlace reports whether a new block is part of a tree that stands where a sapling stood, or is a
// fruit on its stem. Anywhere else, such blocks count as placed by someone.
func (c *comparison) grewInPlace(p world.Pos) bool {
	const crownRadius, treeHeight = 6, 32
	then, now := c.stateThen(p), c.stateNow(p)
	if then.IsAir() && (now.Name == "minecraft:melon" || now.Name == "minecraft:pumpkin") {
		return slices.ContainsFunc(volume.Neighbours[:], func(step world.Pos) bool {
			return world.HasWord(c.stateNow(p.Add(step)).Name, "attached")
		})
	}
	if len(c.saplings) == 0 || !isTrunk(now) || !then.IsAir() && !isSapling(then) && !isWildLeaves(then) {
		return false
	}
	return slices.ContainsFunc(c.saplings, func(sapling world.Pos) bool {
		return p.DistanceSquared(sapling) <= crownRadius*crownRadius && p.Y >= sapling.Y && p.Y < sapling.Y+treeHeight
	})
}
