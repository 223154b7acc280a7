package snbt

import (
	"maps"
	"math"
	"slices"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// maxText is the longest text that is sure to fit NBT's limit of 65,535 bytes once it is encoded.
const maxText = 32_000

// NBT converts the tag, so that what the server prints can be read by the code that reads its
// files. Only values are kept, and not their exact types: a whole number becomes a long, any
// other a double, and an array a list.
func (v Value) NBT() nbt.Value {
	switch number, isNumber := v.Number(); {
	case v.Source == "":
		return nbt.Value{}
	case v.Fields != nil:
		var compound nbt.Compound
		for _, name := range slices.Sorted(maps.Keys(v.Fields)) {
			compound = append(compound, nbt.Field{Name: wire.Clip(name, maxText), Value: v.Fields[name].NBT()})
		}
		return compound.Value()
	case v.IsList():
		return listOf(v.Items)
	case isNumber && number == math.Trunc(number) && math.Abs(number) < math.MaxInt64:
		return nbt.Long(int64(number))
	case isNumber:
		return nbt.Double(number)
	}
	return nbt.String(wire.Clip(v.Text, maxText))
}

// listOf wraps items of mixed kinds as the game does, each in a compound with one nameless field.
func listOf(items []Value) nbt.Value {
	values := make([]nbt.Value, len(items))
	for i, item := range items {
		values[i] = item.NBT()
	}
	if slices.ContainsFunc(values, func(value nbt.Value) bool { return value.Kind() != values[0].Kind() }) {
		for i, value := range values {
			values[i] = nbt.Compound{{Value: value}}.Value()
		}
	}
	return nbt.List(values...)
}
