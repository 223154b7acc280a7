package inflate

import (
	"math/bits"
	"slices"
)

const (
	longestCode  = 15 // This is in bits.
	tableBits    = 10 // Codes up to this long take one look-up.
	maxLiterals  = 286
	maxDistances = 30
)

// Code lengths are written as the lengths themselves, and as these symbols for runs.
const repeatLast, fewZeros, manyZeros = 16, 17, 18

var lengthOrder = [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// A symbol packs what a code stands for. From the lowest bit: the code's width
// (4 bits), how many extra bits follow it (4), its kind (8) and its value (16).
type symbol uint32

// The kinds of symbol.
const (
	invalid = iota
	literal
	ranged // It is a length or distance: the value plus the extra bits.
	endOfBlock
)

func newSymbol(kind, value, extraBits int) symbol { return symbol(value<<16 | kind<<8 | extraBits<<4) }

func (s symbol) width() uint { return uint(s & 15) }
func (s symbol) extra() uint { return uint(s >> 4 & 15) }
func (s symbol) total() uint { return s.width() + s.extra() }
func (s symbol) kind() uint8 { return uint8(s >> 8) }
func (s symbol) value() int  { return int(s >> 16) }

// number returns a ranged symbol's length or distance, from input that starts with its code.
func (s symbol) number(input uint64) int {
	return s.value() + int(input>>s.width()&(1<<s.extra()-1))
}

var literalSymbols, distanceSymbols = alphabets()

func alphabets() (literals [288]symbol, distances [32]symbol) {
	for b := range 256 {
		literals[b] = newSymbol(literal, b, 0)
	}
	literals[256] = newSymbol(endOfBlock, 0, 0)
	fillRanges(literals[257:maxLiterals-1], 3, 4)
	literals[maxLiterals-1] = newSymbol(ranged, longestMatch, 0)
	fillRanges(distances[:maxDistances], 1, 2)
	return literals, distances
}

// fillRanges gives consecutive symbols consecutive ranges of lengths or distances, starting at
// first. After the first two groups of symbols, each group's ranges are twice as wide as the
// last's.
func fillRanges(symbols []symbol, first, group int) {
	for i := range symbols {
		extraBits := max(0, i/group-1)
		symbols[i] = newSymbol(ranged, first, extraBits)
		first += 1 << extraBits
	}
}

var fixedLiterals, fixedDistances = fixedCodes()

func fixedCodes() (literals, distances code) {
	run := func(length uint8, count int) []uint8 { return slices.Repeat([]uint8{length}, count) }
	literals.build(slices.Concat(run(8, 144), run(9, 112), run(7, 24), run(8, 8)), literalSymbols[:])
	distances.build(run(5, 32), distanceSymbols[:])
	return literals, distances
}

// A code is a canonical Huffman code.
type code struct {
	table  [1 << tableBits]symbol // It is indexed by the next bits of input, and is zero for a longer code.
	counts [longestCode + 1]int   // It has the number of codes of each length.
	sorted [288]symbol            // It has the symbols in the order of their codes.
}

// build makes the code in which each symbol has the given length, or reports that there is none.
func (c *code) build(lengths []uint8, symbols []symbol) bool {
	clear(c.counts[:])
	for _, length := range lengths {
		c.counts[length]++
	}
	var starts [longestCode + 1]int
	used, unassigned := 0, 1
	for length := 1; length <= longestCode; length++ {
		starts[length] = used
		used += c.counts[length]
		unassigned = 2*unassigned - c.counts[length]
	}
	// Only a code of no symbols, or of one with a single bit, may leave bit patterns unused.
	if unassigned != 0 && (used > 1 || used != c.counts[1]) {
		return false
	}
	for i, length := range lengths {
		if length > 0 {
			c.sorted[starts[length]] = symbols[i] | symbol(length)
			starts[length]++
		}
	}

	// Doubling the table at each length repeats the shorter codes for every bit that can follow them.
	c.table[0] = 0
	remaining, pattern := c.sorted[:], uint16(0)
	for length := 1; length <= tableBits; length++ {
		half := 1 << (length - 1)
		copy(c.table[half:], c.table[:half])
		for _, next := range remaining[:c.counts[length]] {
			c.table[bits.Reverse16(pattern)>>(16-length)] = next
			pattern++
		}
		remaining, pattern = remaining[c.counts[length]:], pattern<<1
	}
	return true
}

// peek returns the symbol that the input starts with.
func (c *code) peek(input uint64) symbol {
	if next := c.table[input%(1<<tableBits)]; next != 0 {
		return next
	}
	return c.search(input)
}

// search decodes a symbol bit by bit, for a code that is too long for the table.
func (c *code) search(input uint64) symbol {
	offset, shorter := 0, 0
	for _, count := range c.counts[1:] {
		offset, input = offset<<1|int(input&1), input>>1
		if offset < count {
			return c.sorted[shorter+offset]
		}
		offset, shorter = offset-count, shorter+count
	}
	return invalid
}
