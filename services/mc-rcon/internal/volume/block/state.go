// Package block knows the game's blocks: which exist in each version, their properties and
// defaults, how they turn, and which kinds need support or occur in nature. It works on
// world.State. A block that it does not know, such as a mod's, is handled by its name and by the
// properties that it spells out.
package block

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// Parse reads a block as commands write it, like oak_stairs[facing=north]. It accepts any text;
// Check says whether the game would.
func Parse(text string) world.State {
	const longest = 1024
	name, list, _ := strings.Cut(text[:min(len(text), longest)], "[")
	list, _, _ = strings.Cut(list, "]")
	state := world.State{Name: world.Namespaced(cmp.Or(name, world.Air.Name))}
	for property := range strings.SplitSeq(list, ",") {
		if key, value, ok := strings.Cut(property, "="); ok {
			state = With(state, strings.TrimSpace(key), strings.TrimSpace(value))
		}
	}
	return state
}

// Format writes a block as commands do, with the properties that it spells out in sorted order.
func Format(state world.State) string { return format(state.Name, spelledOut(state)) }

// Canonical is Format with every default filled in. It gives one text for all the ways in which
// versions store a state, since from 26.3 a default state is saved without its properties.
func Canonical(state world.State) string { return format(state.Name, Properties(state)) }

// Same reports whether two states are the same block with the same properties.
func Same(a, b world.State) bool {
	return a.Name == b.Name && (a.Properties.Equal(b.Properties) || maps.Equal(Properties(a), Properties(b)))
}

func format(name string, properties map[string]string) string {
	if len(properties) == 0 {
		return name
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		pairs = append(pairs, key+"="+properties[key])
	}
	return name + "[" + strings.Join(pairs, ",") + "]"
}

// Property returns a property's value, or its default if the state leaves it out. It is empty if
// the block has no such property.
func Property(state world.State, key string) string {
	if value := state.Properties.Get(key); value.Exists() {
		return value.Text()
	}
	if values := table()[state.Name].properties[key]; values != nil {
		return values[0]
	}
	return ""
}

// Properties returns all of a state's properties, with the defaults of those that it leaves out.
func Properties(state world.State) map[string]string {
	all := spelledOut(state)
	for key, values := range table()[state.Name].properties {
		all[key] = cmp.Or(all[key], values[0])
	}
	return all
}

func spelledOut(state world.State) map[string]string {
	properties := map[string]string{}
	for _, field := range state.Properties.Compound() {
		properties[field.Name] = field.Value.Text()
	}
	return properties
}

// With returns the state with one property set.
func With(state world.State, key, value string) world.State {
	state.Properties = state.Properties.Compound().With(key, nbt.String(value)).Value()
	return state
}

// EndsWith reports whether an id ends in any of the words, which are separated by spaces. That
// tells a block's kind: "wall" ends cobblestone_wall, and not wall_torch.
func EndsWith(id, words string) bool {
	name := "_" + world.ShortName(id)
	for word := range strings.FieldsSeq(words) {
		if strings.HasSuffix(name, "_"+word) {
			return true
		}
	}
	return false
}
