package nbt

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"unicode/utf8"
)

// Kind is a tag's type.
type Kind byte

// The tag types, numbered as in files. KindNone is the kind of a missing value.
const (
	KindNone Kind = iota
	KindByte
	KindShort
	KindInt
	KindLong
	KindFloat
	KindDouble
	KindByteArray
	KindString
	KindList
	KindCompound
	KindIntArray
	KindLongArray
)

// widths holds the bytes in a number, or in one element of an array.
var widths = [...]int{
	KindByte: 1, KindShort: 2, KindInt: 4, KindLong: 8, KindFloat: 4, KindDouble: 8,
	KindByteArray: 1, KindIntArray: 4, KindLongArray: 8,
}

const listHeader = 5 // A list starts with its items' kind and their count.

// A Value is one well-formed tag. As in the game, asking for a missing value
// or for the wrong kind gives a zero, so look-ups can be chained.
type Value struct {
	kind    Kind
	payload []byte
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// Exists reports whether the value was there.
func (v Value) Exists() bool { return v.kind != KindNone }

// Equal reports whether two values are encoded alike.
func (v Value) Equal(other Value) bool {
	return v.kind == other.kind && bytes.Equal(v.payload, other.payload)
}

// Int returns a byte, short, int or long.
func (v Value) Int() int64 {
	switch v.kind {
	case KindByte:
		return int64(int8(v.payload[0]))
	case KindShort:
		return int64(int16(binary.BigEndian.Uint16(v.payload)))
	case KindInt:
		return int64(int32(binary.BigEndian.Uint32(v.payload)))
	case KindLong:
		return int64(binary.BigEndian.Uint64(v.payload))
	default:
		return 0
	}
}

// Float returns any number.
func (v Value) Float() float64 {
	switch v.kind {
	case KindFloat:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(v.payload)))
	case KindDouble:
		return math.Float64frombits(binary.BigEndian.Uint64(v.payload))
	default:
		return float64(v.Int())
	}
}

// Text returns a string.
func (v Value) Text() string {
	if v.kind != KindString {
		return ""
	}
	return decodeString(v.payload[2:])
}

// Len returns the length of a list or array.
func (v Value) Len() int {
	switch v.kind {
	case KindList:
		return int(binary.BigEndian.Uint32(v.payload[1:]))
	case KindByteArray, KindIntArray, KindLongArray:
		return int(binary.BigEndian.Uint32(v.payload))
	default:
		return 0
	}
}

// Index returns one item of a list or array. In a list it skips all earlier
// items, so loops should use Items.
func (v Value) Index(i int) Value {
	if i < 0 || i >= v.Len() {
		return Value{}
	}
	switch v.kind {
	case KindByteArray:
		return Value{KindByte, v.payload[4+i:][:1]}
	case KindIntArray:
		return Value{KindInt, v.payload[4+4*i:][:4]}
	case KindLongArray:
		return Value{KindLong, v.payload[4+8*i:][:8]}
	}
	for item := range v.Items() {
		if i == 0 {
			return item
		}
		i--
	}
	return Value{}
}

// Items yields the items of a list. The game stores a list of mixed kinds by
// wrapping each item in a compound with one nameless field; those are unwrapped.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		cursor := v.Cursor()
		for range cursor.Items() {
			if !yield(cursor.Item()) {
				return
			}
		}
	}
}

// unwrap returns the item inside the wrapper of a mixed list, or else v itself.
func (v Value) unwrap() Value {
	const namelessField = 3 // The field's header is its kind and a name of length zero.
	if v.kind != KindCompound || len(v.payload) <= namelessField || v.payload[1]|v.payload[2] != 0 {
		return v
	}
	if wrapper := v.Compound(); len(wrapper) == 1 {
		return wrapper[0].Value
	}
	return v
}

// Get returns a compound's field.
func (v Value) Get(name string) (found Value) {
	for key, value := range v.Fields() {
		// A name with an emoji or NUL must be decoded first, because NBT encodes those differently
		// from Go.
		if string(key) == name || len(key) > len(name) && !utf8.Valid(key) && decodeString(key) == name {
			found = value
		}
	}
	return found
}

// Fields yields a compound's fields, with their names as stored. Unlike Compound it allocates
// nothing, which counts where a scan reads millions of small compounds.
func (v Value) Fields() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		for at := 0; v.kind == KindCompound; {
			kind, name, start, err := fieldHeader(v.payload, at)
			if err != nil || kind == KindNone {
				return
			}
			if at, err = skip(v.payload, start, kind, 1); err != nil || !yield(name, Value{kind, v.payload[start:at:at]}) {
				return
			}
		}
	}
}

// Bytes returns an array of bytes, which shares memory with the value.
func (v Value) Bytes() []byte {
	if v.kind != KindByteArray {
		return nil
	}
	return v.payload[4:]
}

// LongBytes returns the items of an array of longs as they are stored: eight big-endian bytes each.
func (v Value) LongBytes() []byte {
	if v.kind != KindLongArray {
		return nil
	}
	return v.payload[4:]
}

// Compound splits a compound into its fields, which saves work when several are wanted.
func (v Value) Compound() Compound {
	if v.kind != KindCompound {
		return nil
	}
	compound, _ := appendFields(make(Compound, 0, 4), v.payload) // The payload was validated when the value was made.
	return compound
}

// A Compound is named values, in the order of the file.
type Compound []Field

// A Field is one value in a compound.
type Field struct {
	Name  string
	Value Value
}

// Get returns the first of the named fields that exists. Several names are for a tag that was
// renamed between versions. If two fields have the same name, the last counts, as in the game.
func (c Compound) Get(names ...string) Value {
	for _, name := range names {
		for _, field := range slices.Backward(c) {
			if field.Name == name {
				return field.Value
			}
		}
	}
	return Value{}
}

// Without returns a copy that lacks the named fields.
func (c Compound) Without(names ...string) Compound {
	return slices.DeleteFunc(slices.Clone(c), func(f Field) bool { return slices.Contains(names, f.Name) })
}

// With returns a copy in which the named field has the given value.
func (c Compound) With(name string, value Value) Compound {
	return append(c.Without(name), Field{name, value})
}

// Clone returns a copy that does not share memory with the value's document.
func (v Value) Clone() Value { return Value{v.kind, bytes.Clone(v.payload)} }

// Rewrite returns a copy of the value with some fields changed. It offers each
// field, at any depth, to replace. Where replace returns true, its value takes
// the field's place and is not searched further.
func (v Value) Rewrite(replace func(Field) (Value, bool)) Value {
	switch v.kind {
	case KindCompound:
		fields := v.Compound()
		for i, field := range fields {
			value, replaced := replace(field)
			if !replaced {
				value = field.Value.Rewrite(replace)
			}
			fields[i].Value = value
		}
		return fields.Value()
	case KindList:
		if kind := Kind(v.payload[0]); kind != KindCompound && kind != KindList {
			return v
		}
		var list ListBuilder
		cursor := v.Cursor()
		for range cursor.Items() {
			list.Add(cursor.Value().Rewrite(replace)) // An item keeps its wrapper, so that all are of one kind.
		}
		return list.Value()
	default:
		return v
	}
}
