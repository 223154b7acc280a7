package nbt

import (
	"encoding/binary"
	"math"
)

// Byte makes a byte.
func Byte(n int8) Value { return Value{KindByte, []byte{byte(n)}} }

// Short makes a short, from the low 16 bits of n.
func Short(n int) Value { return Value{KindShort, binary.BigEndian.AppendUint16(nil, uint16(n))} }

// Int makes an int, from the low 32 bits of n.
func Int(n int) Value { return Value{KindInt, binary.BigEndian.AppendUint32(nil, uint32(n))} }

// Long makes a long.
func Long(n int64) Value { return Value{KindLong, binary.BigEndian.AppendUint64(nil, uint64(n))} }

// Double makes a double.
func Double(f float64) Value {
	return Value{KindDouble, binary.BigEndian.AppendUint64(nil, math.Float64bits(f))}
}

// String makes a string. It panics past the format's limit of 65,535 bytes.
func String(s string) Value { return Value{KindString, appendString(nil, s)} }

// IntArray makes an array of ints, from the low 32 bits of each number.
func IntArray(numbers ...int) Value {
	payload := binary.BigEndian.AppendUint32(nil, uint32(len(numbers)))
	for _, n := range numbers {
		payload = binary.BigEndian.AppendUint32(payload, uint32(n))
	}
	return Value{KindIntArray, payload}
}

// ByteArray makes an array of bytes.
func ByteArray(data []byte) Value {
	return Value{KindByteArray, append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)}
}

// LongArray makes an array of longs.
func LongArray(longs []uint64) Value {
	payload := binary.BigEndian.AppendUint32(nil, uint32(len(longs)))
	for _, n := range longs {
		payload = binary.BigEndian.AppendUint64(payload, n)
	}
	return Value{KindLongArray, payload}
}

// List makes a list. It panics unless the items are of one kind.
func List(items ...Value) Value {
	var list ListBuilder
	for _, item := range items {
		list.Add(item)
	}
	return list.Value()
}

// A ListBuilder makes a long list without holding its items twice.
type ListBuilder struct {
	payload []byte
	count   uint32
}

// Add appends an item, which must be of the same kind as the first.
func (l *ListBuilder) Add(item Value) {
	if l.count == 0 {
		l.payload = []byte{byte(item.kind), 0, 0, 0, 0}
	}
	if !item.Exists() || item.kind != Kind(l.payload[0]) {
		panic("nbt: the items of a list must be of one kind")
	}
	l.payload = append(l.payload, item.payload...)
	l.count++
}

// Value returns the finished list.
func (l *ListBuilder) Value() Value {
	if l.count == 0 {
		return Value{KindList, make([]byte, listHeader)}
	}
	binary.BigEndian.PutUint32(l.payload[1:], l.count)
	return Value{KindList, l.payload}
}

// Value encodes the compound, leaving out fields that do not exist.
func (c Compound) Value() Value { return Value{KindCompound, c.appendTo(nil)} }

// Encode returns an uncompressed document with the compound as its root.
func (c Compound) Encode() []byte { return c.appendTo([]byte{byte(KindCompound), 0, 0}) }

func (c Compound) appendTo(data []byte) []byte {
	for _, field := range c {
		if field.Value.Exists() {
			data = appendString(append(data, byte(field.Value.kind)), field.Name)
			data = append(data, field.Value.payload...)
		}
	}
	return append(data, byte(KindNone))
}
