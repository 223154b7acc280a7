package nbt

import (
	"encoding/binary"
	"iter"
)

// A Cursor reads nested tags in one pass. A Value must know where it ends, so each level that is
// opened through Values passes over all the bytes below it again.
type Cursor struct {
	data []byte
	at   int
	kind Kind // kind is that of the tag at the cursor, or KindNone once it is read.
}

// Cursor returns a cursor that stands at the value.
func (v Value) Cursor() *Cursor { return &Cursor{data: v.payload, kind: v.kind} }

// Value reads the tag that the cursor stands at.
func (c *Cursor) Value() Value {
	if c.kind == KindNone {
		return Value{}
	}
	end, _ := skip(c.data, c.at, c.kind, 0) // The payload was validated when the value was made.
	value := Value{c.kind, c.data[c.at:end:end]}
	c.at, c.kind = end, KindNone
	return value
}

// Fields moves the cursor to each field of the compound that it stands at, and yields the
// field's name as stored. A field that the loop does not read is skipped. After a loop that ends
// early, the cursor must not be used.
func (c *Cursor) Fields() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if c.kind != KindCompound {
			return
		}
		for {
			var name []byte
			if c.kind, name, c.at, _ = fieldHeader(c.data, c.at); c.kind == KindNone || !yield(name) {
				return
			}
			c.Value()
		}
	}
}

// Items is Fields for a list. It yields the list's length with each item.
func (c *Cursor) Items() iter.Seq[int] {
	return func(yield func(int) bool) {
		if c.kind != KindList {
			return
		}
		kind, count := Kind(c.data[c.at]), int(binary.BigEndian.Uint32(c.data[c.at+1:]))
		c.at, c.kind = c.at+listHeader, KindNone
		for range count {
			if c.kind = kind; !yield(count) {
				return
			}
			c.Value()
		}
	}
}

// Item is Value for an item of a list, which it unwraps as Value.Items does.
func (c *Cursor) Item() Value { return c.Value().unwrap() }

// TextBytes returns a string as it is stored. For ASCII that is its text.
func (v Value) TextBytes() []byte {
	if v.kind != KindString {
		return nil
	}
	return v.payload[2:]
}
