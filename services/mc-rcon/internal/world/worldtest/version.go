package worldtest

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// A Version is a release of the game, whose files the package can write.
type Version struct {
	Name string
	Data int // Data is its data version.
}

// The versions whose forms differ. The data version of 26.4 stands in for the real one, which is not known.
//
//nolint:revive,staticcheck // The underscores stand for the dots of a release number.
var (
	V1_20    = Version{"1.20.1", 3465}
	V1_21_11 = Version{"1.21.11", 4671}
	V26_3    = Version{"26.3", 5023}
	V26_4    = Version{"26.4", 5100}
)

// EachVersion runs a subtest for each version.
func EachVersion(t *testing.T, test func(t *testing.T, version Version)) {
	for _, version := range []Version{V1_20, V1_21_11, V26_3, V26_4} {
		t.Run(version.Name, func(t *testing.T) { test(t, version) })
	}
}

func (v Version) atLeast(other Version) bool { return v.Data >= other.Data }

// New writes a world with the version's folders and level.dat, and returns its
// folder. The chunks go in its overworld, in its form unless SavedBy gave them another.
func (v Version) New(tb testing.TB, chunks ...*Chunk) string {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), "world")
	check(tb, os.MkdirAll(v.Folder(dir, "region"), 0o755))
	level := Tags{"Data": Tags{"DataVersion": v.Data, "Version": Tags{"Name": v.Name}}}
	check(tb, os.WriteFile(filepath.Join(dir, "level.dat"), Gzip(level.Compound().Encode()), 0o644))
	for _, chunk := range chunks {
		saved := *chunk
		Put(tb, v.Folder(dir, "region"), chunk.Pos, saved.SavedBy(cmp.Or(chunk.version, v)).NBT())
	}
	return dir
}

// Folder returns the overworld's region, entities or poi folder in a world of the version.
func (v Version) Folder(dir, name string) string {
	if v.atLeast(V26_3) {
		return filepath.Join(dir, "dimensions", "minecraft", "overworld", name)
	}
	return filepath.Join(dir, name)
}

// State returns a block such as minecraft:oak_slab[type=top] as the version stores
// it in a chunk or an entity. From 26.3 one without properties is a bare name.
func (v Version) State(block string) nbt.Value {
	name, list, hasProperties := strings.Cut(strings.TrimSuffix(block, "]"), "[")
	nameKey, propertiesKey := "Name", "Properties"
	if v.atLeast(V26_3) {
		if !hasProperties {
			return nbt.String(name)
		}
		nameKey, propertiesKey = "id", "properties"
	}
	state := Tags{nameKey: name}
	if hasProperties {
		properties := Tags{}
		for property := range strings.SplitSeq(list, ",") {
			key, value, _ := strings.Cut(property, "=")
			properties[key] = value
		}
		state[propertiesKey] = properties
	}
	return state.Compound().Value()
}

// palette returns a list of block states. Where bare names stand beside
// compounds, the game wraps each name in a compound with one nameless field.
func (v Version) palette(blocks []string) nbt.Value {
	mixed := slices.ContainsFunc(blocks, func(block string) bool { return v.State(block).Kind() == nbt.KindCompound })
	var list nbt.ListBuilder
	for _, block := range blocks {
		state := v.State(block)
		if mixed && state.Kind() == nbt.KindString {
			state = Tags{"": state}.Compound().Value()
		}
		list.Add(state)
	}
	return list.Value()
}
