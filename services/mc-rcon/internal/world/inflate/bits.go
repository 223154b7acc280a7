package inflate

import "encoding/binary"

// padding follows the input, so that whole words can be read up to its end.
var padding [3 * wordSize]byte

// bitReader reads the input bit by bit. Past the end it returns zeros, which is detected when
// whole bytes are next taken, at the latest for the checksum.
type bitReader struct {
	data  []byte // data ends with padding.
	at    int    // at is the first byte that is not counted in bits.
	bits  uint64 // The lowest bit is the next to be read.
	count uint
}

func (r *bitReader) reset(data []byte) {
	*r = bitReader{data: append(append(r.data[:0], data...), padding[:]...)}
}

// refill tops bits up to at least 56, from the word at in[at:].
func refill(in []byte, at int, bits uint64, count uint) (int, uint64, uint) {
	return at + int(63-count)>>3, bits | binary.LittleEndian.Uint64(in[at:])<<(count&63), count | 56
}

func (r *bitReader) fill() {
	r.at = min(r.at, len(r.data)-wordSize)
	r.at, r.bits, r.count = refill(r.data, r.at, r.bits, r.count)
}

func (r *bitReader) take(width uint) int {
	r.fill()
	value := int(r.bits & (1<<width - 1))
	r.bits, r.count = r.bits>>width, r.count-width
	return value
}

func (r *bitReader) takeSymbol(c *code) symbol {
	r.fill()
	next := c.peek(r.bits)
	r.bits, r.count = r.bits>>next.width(), r.count-next.width()
	return next
}

// takeBytes skips to the next byte boundary, and returns n bytes.
func (r *bitReader) takeBytes(n int) ([]byte, bool) {
	start := r.at - int(r.count/8)
	if start+n > len(r.data)-len(padding) {
		return nil, false
	}
	r.at, r.bits, r.count = start+n, 0, 0
	return r.data[start:r.at], true
}
