package isometric

import (
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A model is how one block state looks.
type model struct {
	parts  []part
	opaque bool // It hides whatever is behind it.
	shades bool // It darkens what is under it.
	medium medium
}

// A medium is something clear that fills a block, and merges with the same in its neighbours.
type medium int

const (
	inAir medium = iota
	inGlass
	inWater
)

// A part is a box of one material. Its corners are x, y and z in sixteenths of a block.
type part struct {
	low, high [3]float32
	paint     material
}

func box(x1, y1, z1, x2, y2, z2 float32, paint material) part {
	return part{[3]float32{x1, y1, z1}, [3]float32{x2, y2, z2}, paint}
}

// post is a box in the middle of the block, between two heights.
func post(width, y1, y2 float32, paint material) part {
	return box(8-width/2, y1, 8-width/2, 8+width/2, y2, 8+width/2, paint)
}

// facing turns parts that were made to face north towards another side.
func facing(side string, parts ...part) []part {
	for range max(0, slices.Index(block.Sides[:], side)) {
		for i, p := range parts {
			parts[i] = box(16-p.high[2], p.low[1], p.low[0], 16-p.low[2], p.high[1], p.high[0], p.paint)
		}
	}
	return parts
}

// upsideDown flips parts if a condition holds.
func upsideDown(condition bool, parts ...part) []part {
	for i, p := range parts {
		if condition {
			parts[i].low[1], parts[i].high[1] = 16-p.high[1], 16-p.low[1]
		}
	}
	return parts
}

func waterParts(height float32) []part { return []part{post(16, 0, height, water())} }

// modelOf returns the model of a block state. It goes by the last word of the block's name, so
// that a mod's stairs are stairs too.
func modelOf(state world.State) (m model) {
	id := state.Name
	if block.HoldsWater(state) {
		m.medium = inWater
	}
	switch {
	case state.IsAir() || block.EndsWith(id, "water bubble_column barrier structure_void light moving_piston"):
	case block.EndsWith(id, "glass nether_portal"):
		m.parts, m.medium = []part{post(16, 0, 16, glass(id))}, inGlass
	case block.IsCube(state) || block.IsFluid(id) || block.EndsWith(id, "powder_snow"):
		m.parts, m.opaque, m.shades = []part{post(16, 0, 16, materialOf(state))}, true, true
	default:
		look := shape{state, block.Properties(state), mapColour(id)}
		if m.parts = look.building(); m.parts == nil {
			m.parts = look.furnishing()
		}
		m.shades = block.EndsWith(id, "stairs slab")
	}
	return m
}

// shape makes the parts of a block that is not a cube.
type shape struct {
	world.State
	property map[string]string
	colour   rgb
}

func (s shape) is(kinds string) bool { return block.EndsWith(s.Name, kinds) }

// building returns the parts of a block that houses are made of, or nil for any other.
func (s shape) building() []part {
	stuff, side, isOpen := materialOf(s.State), s.property["facing"], s.property["open"] == "true"
	rails := flat(s.colour)
	switch {
	case s.is("slab"):
		return upsideDown(s.property["type"] == "top", post(16, 0, 8, stuff))
	case s.is("stairs"):
		return upsideDown(s.property["half"] == "top", facing(side, s.stairs(stuff)...)...)
	case s.is("fence"):
		return s.joined(post(4, 0, 16, rails), box(7, 12, 0, 9, 15, 6, rails), box(7, 6, 0, 9, 9, 6, rails))
	case s.is("wall"):
		return s.joined(post(8, 0, 16, stuff), box(5, 0, 0, 11, 14, 4, stuff))
	case s.is("pane"):
		return s.joined(post(2, 0, 16, glass(s.Name)), box(7, 0, 0, 9, 16, 7, glass(s.Name)))
	case s.is("bars"):
		return s.joined(post(2, 0, 16, flat(s.colour.scale(0.6))), box(7, 0, 0, 9, 16, 7, slatted(s.colour.scale(0.6), true)))
	case s.is("gate") && isOpen:
		return facing(side, box(0, 5, 1, 2, 15, 9, rails), box(14, 5, 1, 16, 15, 9, rails))
	case s.is("gate"):
		return facing(side, box(0, 12, 7, 16, 15, 9, rails), box(0, 6, 7, 16, 9, 9, rails), box(6, 6, 7, 10, 15, 9, flat(s.colour.scale(0.7))))
	case s.is("door"):
		if isOpen {
			side = block.Turned(side, map[string]int{"left": 1, "right": -1}[s.property["hinge"]])
		}
		return facing(side, box(0, 0, 13, 16, 16, 16, door(s.colour, s.property["half"] == "upper")))
	case s.is("trapdoor") && isOpen:
		return facing(side, box(0, 0, 13, 16, 16, 16, framed(s.colour)))
	case s.is("trapdoor"):
		return upsideDown(s.property["half"] == "top", post(16, 0, 3, framed(s.colour)))
	case s.is("ladder"):
		wood := mapColour("oak_planks").scale(0.8)
		return facing(side, box(2, 0, 14, 4, 16, 16, flat(wood)), box(12, 0, 14, 14, 16, 16, flat(wood)), box(4, 0, 15, 12, 16, 16, slatted(wood, false)))
	case s.is("farmland dirt_path grass_path"):
		return []part{post(16, 0, 15, stuff)}
	case s.is("snow"):
		layers, _ := strconv.Atoi(s.property["layers"]) // Without a number, one layer is drawn.
		return []part{post(16, 0, float32(2*max(1, min(layers, 8))), stuff)}
	}
	return nil
}

// stairs returns the parts of stairs that rise towards the north.
func (s shape) stairs(stuff material) []part {
	kind, hand, _ := strings.Cut(s.property["shape"], "_")
	x := map[string]float32{"left": 0, "right": 8}[hand]
	base, back := post(16, 0, 8, stuff), box(0, 8, 0, 16, 16, 8, stuff)
	switch kind {
	case "outer":
		return []part{base, box(x, 8, 0, x+8, 16, 8, stuff)}
	case "inner":
		return []part{base, back, box(x, 8, 8, x+8, 16, 16, stuff)}
	}
	return []part{base, back}
}

// joined returns a post, with an arm towards each side that the block connects to. The arm is
// given as pointing north.
func (s shape) joined(centre part, arm ...part) []part {
	parts := []part{centre}
	for _, side := range block.Sides {
		if !slices.Contains([]string{"", "false", "none"}, s.property[side]) {
			parts = append(parts, facing(side, slices.Clone(arm)...)...)
		}
	}
	return parts
}

// furnishing returns the parts of any other block that is not a cube.
func (s shape) furnishing() []part {
	side, own := s.property["facing"], flat(s.colour)
	wood, iron, flame := flat(mapColour("oak_planks")), flat(mapColour("anvil")), flat(mapColour("glowstone"))
	if world.HasWord(s.Name, "soul") {
		flame = flat(mapColour("light_blue_wool"))
	} else if world.HasWord(s.Name, "redstone") {
		flame = flat(mapColour("redstone_block"))
	}
	switch {
	case s.is("wall_torch"):
		return facing(side, box(7, 3, 13, 9, 11, 16, wood), box(6, 11, 12, 10, 15, 16, flame))
	case s.is("torch candle"):
		return []part{post(2, 0, 8, wood), post(4, 8, 12, flame)}
	case block.IsLantern(s.Name) && s.property["hanging"] == "true":
		return []part{post(6, 2, 9, flame), post(5, 9, 11, iron), post(2, 11, 16, iron)}
	case block.IsLantern(s.Name):
		return []part{post(6, 0, 7, flame), post(4, 7, 10, iron)}
	case s.is("campfire"):
		return []part{post(14, 0, 4, flat(mapColour("spruce_planks"))), post(7, 4, 12, own)}
	case s.is("fire"):
		return []part{post(12, 0, 6, own), post(6, 6, 14, flame)}
	case s.is("bed") && s.property["part"] == "head":
		return facing(side, post(16, 2, 9, own), box(1, 9, 1, 15, 10, 7, flat(mapColour("white_wool"))))
	case s.is("bed"):
		return []part{post(16, 2, 9, own)}
	case s.is("chest"):
		lid := framed(s.colour.mix(mapColour("pumpkin"), 0.4))
		return facing(side, post(14, 0, 9, lid), post(13, 9, 10, iron), post(14, 10, 14, lid), box(7, 7, 0, 9, 11, 1, flat(mapColour("iron_block"))))
	case s.is("wall_sign wall_hanging_sign hanging_sign"):
		return facing(side, box(0, 4, 14, 16, 12, 16, wood))
	case s.is("sign"):
		return facing(s.turnedSide(), post(2, 0, 8, wood), box(0, 8, 7, 16, 16, 9, wood))
	case s.is("banner"):
		cloth := flat(mapColour(strings.TrimSuffix(strings.TrimSuffix(s.Name, "_banner"), "_wall") + "_wool"))
		return facing(s.turnedSide(), box(2, 0, 13, 14, 16, 15, cloth))
	case s.is("chain rod bamboo pointed_dripstone"):
		return []part{post(3, 0, 16, own)}
	case s.is("carpet plate rail wire repeater comparator lily_pad"):
		return []part{post(15, 0, 1, own)}
	case s.is("vine lichen vein"):
		return s.joined(part{}, box(0, 0, 0, 16, 16, 1, slatted(mapColour("oak_leaves"), true)))[1:]
	case s.is("button lever hook tripwire litter"):
		return []part{}
	case s.is("flower_pot") || world.HasWord(s.Name, "potted"):
		return []part{post(6, 0, 6, flat(mapColour("terracotta"))), post(4, 6, 12, flat(mapColour("oak_leaves")))}
	case block.IsPassable(s.Name):
		return s.plant()
	case s.is("head skull egg pickle cluster bud cocoa conduit bell cake"):
		return []part{post(8, 0, 8, own)}
	}
	return []part{post(14, 0, 14, materialOf(s.State))}
}

// turnedSide returns the side that a sign or banner comes closest to facing.
func (s shape) turnedSide() string {
	if sixteenths, err := strconv.Atoi(s.property["rotation"]); err == nil {
		return block.Turned("south", (sixteenths+2)/4)
	}
	return s.property["facing"]
}

// blossoms maps dyes to the flowers that have their colour.
var blossoms = [][2]string{
	{"red", "poppy rose red"}, {"yellow", "dandelion sunflower wildflowers"}, {"light_blue", "orchid cornflower"},
	{"magenta", "allium lilac"}, {"pink", "pink peony"}, {"orange", "orange torchflower"}, {"white", "white bluet daisy valley"},
}

// plant returns a flower, or a few blades in the plant's colour.
func (s shape) plant() []part {
	green := mapColour("moss_block")
	for _, blossom := range blossoms {
		if world.HasWord(s.Name, blossom[1]) {
			return []part{post(2, 0, 7, flat(green)), post(5, 7, 11, flat(mapColour(blossom[0]+"_wool")))}
		}
	}
	if colour, known := colourOf(s.Name); known && world.HasWord(s.Name, "wheat wart mushroom crimson warped coral") {
		green = colour
	}
	height := float32(8)
	if s.property["half"] == "lower" || s.is("cane kelp_plant") {
		height = 16
	}
	blade := flat(green)
	return []part{box(3, 0, 9, 5, height, 11, blade), box(10, 0, 3, 12, height, 5, blade), box(9, 0, 10, 11, height-2, 12, blade)}
}
