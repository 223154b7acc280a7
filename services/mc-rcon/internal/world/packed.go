package world

import (
	"encoding/binary"
	"math/bits"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

// packed is an array of palette indexes, a few bits each.
type packed struct {
	longs   nbt.Value
	choices int
	bits    int
	split   bool // split is set if an index may span two longs.
}

func newPacked(longs nbt.Value, choices, minBits int, split bool) packed {
	if choices <= 1 {
		return packed{}
	}
	return packed{longs, choices, max(minBits, bits.Len(uint(choices-1))), split}
}

// locate returns the long in which an index starts, and at which bit.
func (p packed) locate(i int) (long, shift int) {
	if p.split {
		return i * p.bits / 64, i * p.bits % 64
	}
	perLong := 64 / p.bits
	return i / perLong, i % perLong * p.bits
}

// holds reports whether the array is long enough for count indexes.
func (p packed) holds(count int) bool {
	if p.bits == 0 {
		return true
	}
	last, _ := p.locate(count - 1)
	return p.longs.Kind() == nbt.KindLongArray && last < p.longs.Len()
}

// at returns the index at i. One that lies outside the palette gives 0.
func (p packed) at(i int) int {
	if p.bits == 0 {
		return 0
	}
	long, shift := p.locate(i)
	word := uint64(p.longs.Index(long).Int()) >> shift
	if shift+p.bits > 64 {
		word |= uint64(p.longs.Index(long+1).Int()) << (64 - shift)
	}
	if index := int(word & (1<<p.bits - 1)); index < p.choices {
		return index
	}
	return 0
}

// unpack writes the index of every block of a section into indexes, which must be all zero.
func (p packed) unpack(indexes *[blocksPerSection]uint16) {
	if p.bits == 0 {
		return
	}
	if p.split && 64%p.bits != 0 {
		for i := range indexes {
			indexes[i] = uint16(p.at(i))
		}
		return
	}
	longs, perLong := p.longs.LongBytes(), 64/p.bits
	for first := 0; first < blocksPerSection; first, longs = first+perLong, longs[8:] {
		word := binary.BigEndian.Uint64(longs)
		for i := first; i < min(first+perLong, blocksPerSection); i, word = i+1, word>>p.bits {
			if index := word & (1<<p.bits - 1); index < uint64(p.choices) {
				indexes[i] = uint16(index)
			}
		}
	}
}

// count writes how many blocks of a section have each index into counts, which must be all zero.
func (p packed) count(counts []int) {
	if p.bits == 0 {
		counts[0] = blocksPerSection
		return
	}
	if (p.bits == 4 || p.bits == 5 && !p.split) && p.countInPairs(counts) {
		return
	}
	clear(counts)
	var indexes [blocksPerSection]uint16
	p.unpack(&indexes)
	for _, index := range &indexes {
		counts[index]++
	}
}

// countInPairs is count for indexes of 4 or 5 bits, which nearly all sections have. Indexing a
// world counts every block in it, so this tallies two neighbours in each step. It uses two
// tables in turn, because raising one counter twice in a row makes the processor wait. It reports
// false if an index lies outside the palette.
func (p packed) countInPairs(counts []int) bool {
	var even, odd [1 << 10]uint16
	perLong := 64 / p.bits
	whole := blocksPerSection / perLong
	longs := p.longs.LongBytes()[:8*whole]
	for ; p.bits == 4 && len(longs) >= 4; longs = longs[4:] {
		even[longs[0]]++
		odd[longs[1]]++
		even[longs[2]]++
		odd[longs[3]]++
	}
	for ; len(longs) >= 8; longs = longs[8:] {
		const mask = 1<<10 - 1
		word := binary.BigEndian.Uint64(longs)
		even[word&mask]++
		odd[word>>10&mask]++
		even[word>>20&mask]++
		odd[word>>30&mask]++
		even[word>>40&mask]++
		odd[word>>50&mask]++
	}
	pairs := 0
	for high := range counts {
		row := 0
		for low := range counts {
			n := int(even[high<<p.bits|low] + odd[high<<p.bits|low])
			row, counts[low] = row+n, counts[low]+n
		}
		pairs, counts[high] = pairs+row, counts[high]+row
	}
	for i := whole * perLong; i < blocksPerSection; i++ {
		counts[p.at(i)]++
	}
	return 2*pairs == whole*perLong
}
