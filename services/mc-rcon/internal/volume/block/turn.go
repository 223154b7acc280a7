package block

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Sides are the four horizontal directions, clockwise from north.
var Sides = [4]string{"north", "east", "south", "west"}

// Offset returns the step towards one of the Sides, up or down.
func Offset(direction string) world.Pos { return offsets[direction] }

var offsets = map[string]world.Pos{"north": {Z: -1}, "east": {X: 1}, "south": {Z: 1}, "west": {X: -1}, "up": {Y: 1}, "down": {Y: -1}}

// Turned returns one of the Sides after clockwise quarter turns. Any other word stays as it is.
func Turned(side string, turns int) string {
	if i := slices.Index(Sides[:], side); i >= 0 {
		return Sides[(i+turns)&3]
	}
	return side
}

// Turn returns a state after clockwise quarter turns, seen from above.
func Turn(state world.State, turns int) world.State {
	if turns &= 3; turns == 0 {
		return state
	}
	words := map[string]string{}
	for _, side := range Sides {
		words[side] = Turned(side, turns)
	}
	if turns != 2 {
		words["x"], words["z"] = "z", "x"
	}
	return reorient(state, words, func(sixteenths int) int { return sixteenths + 4*turns })
}

// FlipX returns a state's mirror image, with east and west swapped.
func FlipX(state world.State) world.State {
	words := map[string]string{"east": "west", "west": "east", "left": "right", "right": "left"}
	return reorient(state, words, func(sixteenths int) int { return -sixteenths })
}

// FlipZ returns a state's mirror image, with north and south swapped.
func FlipZ(state world.State) world.State { return Turn(FlipX(state), 2) }

// sidePairs puts two sides, such as the ends of a rail, back in the order in which the game names them.
var sidePairs = strings.NewReplacer(
	"south_north", "north_south", "west_east", "east_west",
	"east_north", "north_east", "west_north", "north_west", "east_south", "south_east", "west_south", "south_west",
)

// reorient replaces words in the names and values of a state's properties. angle changes the
// rotation of a sign, banner or head, which counts sixteenths of a turn clockwise from south.
func reorient(state world.State, words map[string]string, angle func(int) int) world.State {
	replace := func(text string) string {
		parts := strings.Split(text, "_")
		for i, part := range parts {
			if other, ok := words[part]; ok {
				parts[i] = other
			}
		}
		return sidePairs.Replace(strings.Join(parts, "_"))
	}
	before := Properties(state)
	for _, key := range slices.Sorted(maps.Keys(before)) {
		value := replace(before[key])
		if sixteenths, err := strconv.Atoi(value); err == nil && key == "rotation" {
			value = strconv.Itoa(angle(sixteenths) & 15)
		}
		if key = replace(key); before[key] != value {
			state = With(state, key, value)
		}
	}
	return state
}
