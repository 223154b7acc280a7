package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/waygate/waygate/internal/sim/minecraft"
)

const (
	worldRadius   = 64
	villageRadius = 20
	seaY          = 62
	villageY      = 65
)

// island is a world under construction. Only its top few layers are filled in.
type island map[minecraft.BlockPos]minecraft.Block

// generate makes the same island every time: woods, a hill, and a village in the middle.
func generate(w island) {
	random := rand.New(rand.NewPCG(8770, 1))
	for x := -worldRadius; x < worldRadius; x++ {
		for z := -worldRadius; z < worldRadius; z++ {
			y, top := height(x, z), surface(height(x, z))
			w.fill(x, y-2, z, x, y-1, z, "stone")
			w.set(x, y, z, top)
			w.fill(x, y+1, z, x, seaY, z, "water")
			if top == "grass_block" && math.Hypot(float64(x), float64(z)) > villageRadius+2 && random.IntN(32) == 0 {
				w.tree(x, y+1, z)
			}
		}
	}
	w.fill(-16, villageY, 0, 16, villageY, 1, "dirt_path")
	w.fill(0, villageY, -16, 1, villageY, 16, "dirt_path")
	w.fill(5, villageY, 5, 13, villageY, 11, "farmland")
	w.fill(5, villageY+1, 5, 13, villageY+1, 11, "wheat")

	w.house(-8, -7, "bricks", stack{"diamond", 14}, stack{"iron_ingot", 48}, stack{"torch", 64})
	w.house(9, -7, "spruce_planks", stack{"bread", 22}, stack{"wheat_seeds", 40})
	w.house(-8, 8, "dark_oak_planks", stack{"diamond", 3}, stack{"emerald", 17}, stack{"oak_log", 64})
	w.chest(-36, height(-36, 30)-1, 30, stack{"diamond", 9}, stack{"heart_of_the_sea", 1})
}

// biomes gives each chunk outside the village the biome that suits its middle.
func biomes() map[minecraft.ChunkPos]string {
	all := map[minecraft.ChunkPos]string{}
	for x := 8 - worldRadius; x < worldRadius; x += 16 {
		for z := 8 - worldRadius; z < worldRadius; z += 16 {
			switch chunk, y := at(x, 0, z).Chunk(), height(x, z); {
			case y < seaY:
				all[chunk] = "minecraft:ocean"
			case y > villageY+7:
				all[chunk] = "minecraft:stony_peaks"
			case math.Hypot(float64(x), float64(z)) > villageRadius:
				all[chunk] = "minecraft:forest"
			}
		}
	}
	return all
}

func height(x, z int) int {
	east, south := float64(x), float64(z)
	distance := math.Hypot(east, south)
	waves := 1.6*math.Sin(east/7+1)*math.Cos(south/9) + 1.2*math.Sin((east+2*south)/13)
	fromPeak := math.Hypot(east-28, south+26)
	hill := 17 * math.Exp(-fromPeak*fromPeak/130)
	wild := villageY + 3 - distance*distance/400 + waves + hill
	// The wild land levels out towards the village.
	wildness := min(max((distance-villageRadius)/10, 0), 1)
	return int(math.Round(villageY + (wild-villageY)*wildness))
}

func surface(y int) string {
	switch {
	case y <= seaY+1:
		return "sand"
	case y > villageY+12:
		return "snow_block"
	case y > villageY+7:
		return "stone"
	default:
		return "grass_block"
	}
}

func at(x, y, z int) minecraft.BlockPos {
	return minecraft.BlockPos{Dimension: minecraft.Overworld, X: x, Y: y, Z: z}
}

func (w island) set(x, y, z int, block string) {
	w[at(x, y, z)] = minecraft.Block{ID: "minecraft:" + block}
}

func (w island) fill(x1, y1, z1, x2, y2, z2 int, block string) {
	for x := x1; x <= x2; x++ {
		for y := y1; y <= y2; y++ {
			for z := z1; z <= z2; z++ {
				w.set(x, y, z, block)
			}
		}
	}
}

func (w island) tree(x, y, z int) {
	w.fill(x-2, y+3, z-1, x+2, y+3, z+1, "oak_leaves")
	w.fill(x-1, y+3, z-2, x+1, y+3, z+2, "oak_leaves")
	w.fill(x-1, y+4, z-1, x+1, y+4, z+1, "oak_leaves")
	w.fill(x, y, z, x, y+3, z, "oak_log")
}

// house builds around x and z, with a chest in the middle.
func (w island) house(x, z int, roof string, contents ...stack) {
	const floor, eaves = villageY, villageY + 4
	w.fill(x-3, floor, z-3, x+3, floor, z+3, "cobblestone")
	for _, side := range []int{-3, 3} {
		w.fill(x-3, floor+1, z+side, x+3, eaves-1, z+side, "oak_planks")
		w.fill(x+side, floor+1, z-3, x+side, eaves-1, z+3, "oak_planks")
	}
	for rise := range 4 {
		w.fill(x-4, eaves+rise, z-4+rise, x+4, eaves+rise, z+4-rise, roof)
	}
	w.chest(x, floor+1, z, contents...)
}

type stack struct {
	item  string
	count int
}

func (w island) chest(x, y, z int, contents ...stack) {
	items := make([]string, len(contents))
	for slot, s := range contents {
		items[slot] = fmt.Sprintf(`{Slot:%db,id:"minecraft:%s",count:%d}`, slot, s.item, s.count)
	}
	w[at(x, y, z)] = minecraft.Block{ID: "minecraft:chest", Data: map[string]string{"Items": "[" + strings.Join(items, ",") + "]"}}
}
