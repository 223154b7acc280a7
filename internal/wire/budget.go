package wire

// MaxResultBytes is the default limit on the size of a tool's result, so that it fits in a model's context.
const MaxResultBytes = 50_000

// envelopeBytes is the room that a Budget leaves for a result's other fields, such as a cursor and a note.
const envelopeBytes = 2_000

// Budget counts the items of one result against MaxResultBytes. The zero value is ready to use.
type Budget struct{ used int }

// Fits counts one more item, as JSON, and reports whether the result has room for
// it. The first item always fits, so that paging never stands still.
func (b *Budget) Fits(item any) bool {
	first := b.used == 0
	b.used += Size(item) + len(",")
	return first || b.used <= MaxResultBytes-envelopeBytes
}

// Size returns the length of a value as Marshal encodes it. A value that cannot be encoded counts as
// nothing, since it fails when it is sent or stored.
func Size(value any) int {
	encoded, _ := Marshal(value)
	return len(encoded)
}

// Fitting returns the longest start of a list that takes at most room bytes as JSON. size measures one
// item, as Size does for a list that Marshal will encode.
func Fitting[T any](list []T, room int, size func(any) int) []T {
	for i, item := range list {
		if room -= size(item) + len(","); room < 0 {
			return list[:i]
		}
	}
	return list
}
