package isometric

import (
	"math"

	"github.com/waygate/waygate/services/mc-rcon/internal/volume/block"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/topdown"
)

// rgb is a colour written as 0xRRGGBB.
type rgb uint32

func (c rgb) channels() [3]float32 {
	return [3]float32{float32(c >> 16 & 0xff), float32(c >> 8 & 0xff), float32(c & 0xff)}
}

// mix moves a share of the way, from 0 to 1, towards another colour.
func (c rgb) mix(other rgb, share float32) rgb {
	return rgb(topdown.RGB(c).Blend(topdown.RGB(other), float64(share)))
}

// scale darkens the colour by a factor below 1, or lightens it by one above.
func (c rgb) scale(factor float32) rgb {
	if factor > 1 {
		return c.mix(0xffffff, factor-1)
	}
	return c.mix(0, 1-factor)
}

// colourOf returns a block's colour on maps, and whether maps have one for it. A dark colour is
// lightened, because shade darkens it again and its shape would be lost.
func colourOf(id string) (colour rgb, known bool) {
	c, known, _ := topdown.Colour(id)
	const gamma = 0.82
	lift := func(value uint8) rgb { return rgb(255 * math.Pow(float64(value)/255, gamma)) }
	return lift(c.R)<<16 | lift(c.G)<<8 | lift(c.B), known
}

func mapColour(name string) rgb {
	colour, _ := colourOf(name)
	return colour
}

// A material gives the colour of a spot, and its opacity from 0 to 1.
type material func(spot) (colour rgb, alpha float32)

func flat(colour rgb) material { return func(spot) (rgb, float32) { return colour, 1 } }

// shaded is an opaque material whose brightness follows a pattern. Blocks that are too small to
// show a pattern are drawn without it.
func shaded(colour rgb, pattern func(spot) float32) material {
	return func(s spot) (rgb, float32) {
		const widestLine = 3
		if s.line > widestLine {
			return colour, 1
		}
		return colour.scale(pattern(s)), 1
	}
}

// onLine reports whether a coordinate is on one of the lines that repeat at a spacing.
func (s spot) onLine(at, spacing float32) bool {
	return float32(math.Mod(float64(at+16), float64(spacing))) < s.line*0.8
}

// inFrame reports whether the spot is within a distance of the edge of its face.
func (s spot) inFrame(width float32) bool { return min(s.u, s.v, 16-s.u, 16-s.v) < width }

// noise gives each square of a size its own value from -1 to 1.
func (s spot) noise(size float32) float32 {
	hash := uint32(s.u/size)*0x9e3779b1 ^ uint32(s.v/size+7)*0x85ebca6b ^ uint32(s.face)*0xc2b2ae35
	hash = (hash ^ hash>>15) * 0x2c1b3c6d
	return float32(hash>>24)/128 - 1
}

// The functions below are the patterns. Each shows where a block ends, so that blocks can be counted.

func smooth(s spot) float32 {
	if s.onLine(s.u, 16) || s.onLine(s.v, 16) {
		return 0.9
	}
	return 1
}

func grainy(s spot) float32 { return smooth(s) * (0.98 + 0.04*s.noise(4)) }
func rough(s spot) float32  { return smooth(s) * (0.95 + 0.14*s.noise(4)) }

func boards(s spot) float32 {
	if s.onLine(s.v, 16.0/3) {
		return 0.84
	}
	return smooth(s)
}

func masonry(s spot) float32 {
	if s.onLine(s.v, 8) || s.onLine(s.u+8*float32(int(s.v/8)), 16) {
		return 0.76
	}
	return 1
}

// materialOf returns the material of a block that looks the same throughout.
func materialOf(state world.State) material {
	id := state.Name
	colour := mapColour(id)
	switch _, _, isOre := topdown.Colour(id); {
	case isOre:
		return ore(id, colour)
	case block.EndsWith(id, "grass_block mycelium podzol dirt_path"):
		return turf(colour)
	case block.EndsWith(id, "log wood stem hyphae"):
		return timber(state, colour)
	case block.EndsWith(id, "bookshelf"):
		return books(colour)
	case world.HasWord(id, "brick bricks tile tiles"):
		return shaded(colour, masonry)
	case world.HasWord(id, "leaves cobblestone cobbled gravel lava magma glowstone netherrack bedrock"):
		return shaded(colour, rough)
	case world.HasWord(id, "planks oak spruce birch jungle acacia mangrove cherry bamboo crimson warped barrel table"):
		return shaded(colour, boards)
	case world.HasWord(id, "concrete smooth polished quartz terracotta block"):
		return shaded(colour, smooth)
	}
	return shaded(colour, grainy)
}

// turf is dirt with a cover that hangs over its sides.
func turf(cover rgb) material {
	above, below := shaded(cover, grainy), shaded(mapColour("dirt"), grainy)
	return func(s spot) (rgb, float32) {
		if s.face == top || s.v > 12+s.noise(2) {
			return above(s)
		}
		return below(s)
	}
}

// ore is rock with specks of a mineral.
func ore(id string, mineral rgb) material {
	rock := "stone"
	if world.HasWord(id, "deepslate") {
		rock = "deepslate"
	} else if world.HasWord(id, "nether debris") {
		rock = "netherrack"
	}
	around := shaded(mapColour(rock), grainy)
	return func(s spot) (rgb, float32) {
		if s.noise(3) > 0.45 {
			return mineral, 1
		}
		return around(s)
	}
}

// timber has bark along its axis, and rings at its ends.
func timber(state world.State, wood rgb) material {
	bark := wood.scale(0.6)
	switch {
	case world.HasWord(state.Name, "stripped"):
		bark = wood.scale(0.95)
	case world.HasWord(state.Name, "birch"):
		bark = mapColour("diorite")
	}
	end := map[string]int{"x": right, "": top, "y": top, "z": left}[block.Property(state, "axis")]
	hasRings := block.EndsWith(state.Name, "log stem")
	return func(s spot) (rgb, float32) {
		if s.face == end && hasRings && !s.inFrame(2) {
			return wood, 1
		}
		if end == top || end == left && s.face == top { // The grain runs along the axis.
			s.v = 0
		} else {
			s.u = 0
		}
		return bark.scale(0.95 + 0.12*s.noise(2)), 1
	}
}

func books(wood rgb) material {
	spines := [...]rgb{0xa12722, 0x35399d, 0x546d1b, 0xd8c9a0}
	return func(s spot) (rgb, float32) {
		if s.face == top || s.inFrame(1.5) || s.v > 7 && s.v < 9 {
			return wood, 1
		}
		return spines[int(s.u/3+s.v/8)%len(spines)], 1
	}
}

// glass has a bright frame and a streak, and shows what is behind it.
func glass(id string) material {
	tint := mapColour(id)
	if !world.HasWord(id, "stained") {
		tint = tint.mix(mapColour("ice"), 0.5)
	}
	return func(s spot) (rgb, float32) {
		streak := s.u - s.v
		switch {
		case s.inFrame(min(s.line*0.8, 2)):
			return tint.scale(1.5), 0.9
		case streak > 1 && streak < 3.5 && !s.inFrame(3.5):
			return 0xffffff, 0.85
		}
		return tint, 0.62
	}
}

// water has ripples on top, and shows what is under it.
func water() material {
	colour := mapColour("water")
	return func(s spot) (rgb, float32) {
		if s.face == top && s.line < 3 && s.onLine(s.u+s.v+4, 16) && s.u-s.v > -5 && s.u-s.v < 5 {
			return colour.scale(1.45), 0.8
		}
		return colour, 0.74
	}
}

// door has a dark frame, with a window in its upper half and a handle in its lower.
func door(wood rgb, isUpper bool) material {
	return func(s spot) (rgb, float32) {
		fromMiddle := max(s.u-8, 8-s.u)
		switch {
		case s.face == top || fromMiddle > 6 || isUpper && s.v > 14 || !isUpper && s.v < 1.5:
			return wood.scale(0.5), 1
		case isUpper && s.v > 4 && s.v < 12 && fromMiddle > 0.7 && fromMiddle < 4.5:
			return mapColour("glass"), 1
		case !isUpper && s.v > 12.5 && s.u > 10.5:
			return mapColour("gold_block"), 1
		case !isUpper && s.v > 3.5 && s.v < 11 && fromMiddle < 4:
			return wood.scale(0.7), 1
		}
		return wood.scale(0.88), 1
	}
}

// framed is a panel with a dark edge, as on a chest or a trapdoor.
func framed(colour rgb) material {
	return func(s spot) (rgb, float32) {
		if s.inFrame(2.5) {
			return colour.scale(0.6), 1
		}
		return colour, 1
	}
}

// slatted has upright bars, or level ones, with gaps between them.
func slatted(colour rgb, isUpright bool) material {
	return func(s spot) (rgb, float32) {
		along := s.v
		if isUpright {
			along = s.u
		}
		if int(along/2)%2 == 0 {
			return 0, 0
		}
		return colour, 1
	}
}
