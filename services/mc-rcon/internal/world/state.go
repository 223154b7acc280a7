package world

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// A State is a kind of block with its properties, such as a stair that faces north.
type State struct {
	Name string
	// Properties is a compound of strings, or missing. A property that is left
	// out has the block's default value, in every version of the game.
	Properties nbt.Value
}

// Air fills whatever a chunk does not store.
var Air = State{Name: "minecraft:air"}

// StateOf reads a block state in any of its forms: {Name, Properties} up to
// 26.2, and from 26.3 {id, properties} or a bare name for the default state.
// The Name is empty for any other form.
func StateOf(entry nbt.Value) State {
	name, properties := stateTags(entry)
	return State{namespacedState(name.Text()), properties}
}

// stateTags returns the tags that hold the name and the properties of a block state.
func stateTags(entry nbt.Value) (name, properties nbt.Value) {
	if entry.Kind() == nbt.KindString {
		return entry, nbt.Value{}
	}
	for key, value := range entry.Fields() {
		switch key := string(key); {
		case key == "id" || key == "Name" && !name.Exists():
			name = value
		case key == "properties" || key == "Properties" && !properties.Exists():
			properties = value
		}
	}
	return name, properties
}

func namespacedState(name string) string {
	if name == "" || strings.Contains(name, ":") {
		return name
	}
	return "minecraft:" + name
}

// IsAir reports whether the block is any kind of air.
func (s State) IsAir() bool {
	return s.Name == Air.Name || s.Name == "minecraft:cave_air" || s.Name == "minecraft:void_air"
}

// Tag returns the state as a compound with the key names of a data version. It never returns a
// bare name, which the game would read as air in a template's palette.
func (s State) Tag(dataVersion int) nbt.Value {
	name, properties := "Name", "Properties"
	if dataVersion >= versionStateID {
		name, properties = "id", "properties"
	}
	return nbt.Compound{{Name: name, Value: nbt.String(s.Name)}, {Name: properties, Value: s.Properties}}.Value()
}

// SameStateKeys reports whether two data versions write block states alike.
func SameStateKeys(a, b int) bool { return (a >= versionStateID) == (b >= versionStateID) }

// stateFields are the tags in which entities and block entities hold a block
// state: pistons, falling blocks, displays and TNT, minecarts, endermen and arrows.
var stateFields = []string{"blockState", "BlockState", "block_state", "DisplayState", "carriedBlockState", "inBlockState"}

// WithStateKeys returns the data of entities or block entities with every block
// state in it, however deeply nested, given the keys of a data version.
func WithStateKeys(data nbt.Value, dataVersion int) nbt.Value {
	return data.Rewrite(func(field nbt.Field) (nbt.Value, bool) {
		if field.Name == "minecraft:custom_data" { // The game never changes what data packs keep here.
			return field.Value, true
		}
		if !slices.Contains(stateFields, field.Name) {
			return nbt.Value{}, false
		}
		state := StateOf(field.Value)
		return state.Tag(dataVersion), state.Name != ""
	})
}

// renamedBlocks lists the blocks that were renamed after 1.13, with the data version that did it.
var renamedBlocks = map[string]struct {
	version int
	name    string
}{
	"minecraft:sign":       {1802, "minecraft:oak_sign"},
	"minecraft:wall_sign":  {1802, "minecraft:oak_wall_sign"},
	"minecraft:stone_slab": {1802, "minecraft:smooth_stone_slab"},
	"minecraft:grass_path": {2680, "minecraft:dirt_path"},
	"minecraft:grass":      {3692, "minecraft:short_grass"},
	"minecraft:chain":      {4541, "minecraft:iron_chain"},
}

// Upgraded renames a state that was saved by the data version from, as the data version to names it.
// The game reads a name that it does not know as air.
func (s State) Upgraded(from, to int) State {
	if renamed, ok := renamedBlocks[s.Name]; ok && from < renamed.version && renamed.version <= to {
		s.Name = renamed.name
	}
	return s
}

// OtherBlockName returns the former name of a renamed block or the present name of a former
// one, and otherwise "".
func OtherBlockName(name string) string {
	for former, renamed := range renamedBlocks {
		switch {
		case former == "minecraft:stone_slab": // Since 1.14 this name belongs to another block.
		case name == former:
			return renamed.name
		case name == renamed.name:
			return former
		}
	}
	return ""
}
