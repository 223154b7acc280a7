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
	encoded, _ := Marshal(item) // An item that cannot be encoded fails when the result is sent.
	first := b.used == 0
	b.used += len(encoded) + len(",")
	return first || b.used <= MaxResultBytes-envelopeBytes
}

// First returns up to n values, never nil, and how many it left out.
func First[T any](values []T, n int) (first []T, omitted int) {
	n = min(n, len(values))
	return append([]T{}, values[:n]...), len(values) - n
}

// AppendCapped appends a value to a list, and drops the first values if there are then more than most.
func AppendCapped[T any](list []T, value T, most int) []T {
	list = append(list, value)
	return list[max(0, len(list)-most):]
}
