package minecraft

import (
	"slices"

	"github.com/Tnze/go-mc/nbt"
)

// stateIDVersion is the data version, early in 26.3, from which a block state's
// keys are id and properties instead of Name and Properties.
const stateIDVersion = 5006

// dataVersions lists releases from the newest. One that is not listed counts as the one before it.
var dataVersions = []struct {
	release string
	number  int32
}{
	{"26.3", 5023}, {"26.2", 4903}, {"26.1", 4786}, {"1.21.11", 4671}, {"1.21.9", 4554}, {"1.21.5", 4325}, {"1.21", 3953},
	{"1.20.5", 3837}, {"1.20.4", 3700}, {"1.20.1", 3465}, {"1.20", 3463}, {"1.19.4", 3337}, {"1.19", 3105},
}

// DataVersion returns the number that the game writes in its files. Terrain is
// not simulated in any form older than that of 1.18.
func (g *Game) DataVersion() int32 {
	for _, version := range dataVersions {
		if g.AtLeast(version.release) {
			return version.number
		}
	}
	return 2860 // This is the data version of 1.18.
}

// A blockState is a block's id and properties. Without properties it is the block's default state.
type blockState struct {
	id         string
	properties map[string]string
}

func stateKeys(dataVersion int32) (id, properties string) {
	if dataVersion >= stateIDVersion {
		return "id", "properties"
	}
	return "Name", "Properties"
}

// readState reads a decoded compound, and reports whether it has only the keys of the data version.
func readState(tag any, dataVersion int32) (state blockState, fits bool) {
	idKey, propertiesKey := stateKeys(dataVersion)
	tags, _ := tag.(map[string]any)
	for key, value := range tags {
		switch key {
		case idKey:
			state.id, _ = value.(string)
		case propertiesKey:
			properties, _ := value.(map[string]any)
			state.properties = map[string]string{}
			for name, text := range properties {
				state.properties[name], _ = text.(string)
			}
		default:
			return state, false
		}
	}
	return state, state.id != ""
}

func (s blockState) compound(dataVersion int32) map[string]any {
	idKey, propertiesKey := stateKeys(dataVersion)
	tags := map[string]any{idKey: s.id}
	if len(s.properties) > 0 {
		tags[propertiesKey] = s.properties
	}
	return tags
}

// savedPalette returns a section's palette. From 26.3 a default state is saved as a bare name. If
// the list also has other states, each such name is wrapped in a compound under an empty key.
func savedPalette(states []blockState, dataVersion int32) any {
	var names []string
	var compounds []map[string]any
	for _, state := range states {
		if dataVersion >= stateIDVersion && len(state.properties) == 0 {
			names, compounds = append(names, state.id), append(compounds, map[string]any{"": state.id})
		} else {
			compounds = append(compounds, state.compound(dataVersion))
		}
	}
	if len(names) == len(states) {
		return names
	}
	return compounds
}

// stateTags are the tags in which entities and block entities hold a block state.
var stateTags = []string{"blockState", "BlockState", "block_state", "DisplayState", "carriedBlockState", "inBlockState"}

// nestedStatesFit reports whether every block state inside a decoded tag has a form of the data version.
func nestedStatesFit(tag any, dataVersion int32) bool {
	switch tag := tag.(type) {
	case []any:
		return !slices.ContainsFunc(tag, func(item any) bool { return !nestedStatesFit(item, dataVersion) })
	case map[string]any:
		for key, value := range tag {
			fits := nestedStatesFit(value, dataVersion)
			if slices.Contains(stateTags, key) {
				_, isName := value.(string)
				_, fits = readState(value, dataVersion)
				fits = fits || isName && dataVersion >= stateIDVersion
			}
			if !fits {
				return false
			}
		}
	}
	return true
}

// upgradedTag returns a tag of a template's block entity as SNBT. If it is a
// block state, it gets the keys of the game's version.
func upgradedTag(key string, tag nbt.StringifiedMessage, from, to int32) string {
	var decoded any
	if slices.Contains(stateTags, key) && recode(tag, &decoded) == nil {
		if state, fits := readState(decoded, from); fits {
			_ = recode(state.compound(to), &tag) // A compound of strings always encodes.
		}
	}
	return withPlainIntArrays(tag)
}

// recode converts a tag from one Go type to another, by way of binary NBT.
func recode(from, into any) error {
	encoded, err := nbt.Marshal(from)
	if err != nil {
		return err
	}
	return nbt.Unmarshal(encoded, into)
}
