// Package inflate decompresses zlib data that is wholly in memory (RFC 1950 and 1951). The
// package region uses it for chunks.
//
// It is hand-written because inflating is nearly all the work of scanning a world. The
// libraries read streams, a byte at a time and through a window. With input and output both in
// memory, this decoder reads eight bytes at a time and copies matches in place. Its benchmark
// compares it with two libraries, and its tests check that it accepts exactly what
// compress/zlib accepts, with the same output.
package inflate

import (
	"encoding/binary"
	"errors"
	"hash/adler32"
	"slices"
)

// Errors that Zlib returns. ReadAll returns ErrTooLarge too.
var (
	ErrCorrupt  = errors.New("the zlib data is corrupt or cut short")
	ErrChecksum = errors.New("the zlib data has an invalid checksum")
	ErrTooLarge = errors.New("the data inflates past the limit")
)

const (
	headerSize   = 2
	checksumSize = 4
	wordSize     = 8
	longestMatch = 258
)

// Decoder inflates zlib data, and reuses its memory from one call to the next. The zero value
// is ready, for one goroutine at a time.
type Decoder struct {
	in    bitReader
	out   []byte
	limit int

	literals, distances code
}

// Zlib inflates data to at most limit bytes, which are valid until the next call.
func (d *Decoder) Zlib(data []byte, limit int) ([]byte, error) {
	if len(data) < headerSize+checksumSize || !validHeader(data[0], data[1]) {
		return nil, ErrCorrupt
	}
	d.in.reset(data[headerSize:])
	d.out, d.limit = d.out[:0], limit
	for last := false; !last; {
		last = d.in.take(1) == 1
		if err := d.block(); err != nil {
			return nil, err
		}
		if len(d.out) > limit {
			return nil, ErrTooLarge
		}
	}
	sum, ok := d.in.takeBytes(checksumSize)
	if !ok {
		return nil, ErrCorrupt
	}
	if binary.BigEndian.Uint32(sum) != adler32.Checksum(d.out) {
		return nil, ErrChecksum
	}
	return d.out, nil
}

func validHeader(method, flags byte) bool {
	const deflate, largestWindow, presetDictionary = 8, 7, 0x20
	return method&0x0f == deflate && method>>4 <= largestWindow &&
		flags&presetDictionary == 0 && (int(method)<<8|int(flags))%31 == 0
}

func (d *Decoder) block() error {
	const stored, fixedCodes, ownCodes = 0, 1, 2
	switch d.in.take(2) {
	case stored:
		return d.storedBlock()
	case fixedCodes:
		return d.codedBlock(&fixedLiterals, &fixedDistances)
	case ownCodes:
		if d.readCodes() {
			return d.codedBlock(&d.literals, &d.distances)
		}
	}
	return ErrCorrupt
}

func (d *Decoder) storedBlock() error {
	header, ok := d.in.takeBytes(4)
	if !ok || binary.LittleEndian.Uint16(header) != ^binary.LittleEndian.Uint16(header[2:]) {
		return ErrCorrupt
	}
	data, ok := d.in.takeBytes(int(binary.LittleEndian.Uint16(header)))
	if !ok {
		return ErrCorrupt
	}
	d.out = append(d.out, data...)
	return nil
}

// readCodes reads a block's two codes, whose lengths are themselves coded.
func (d *Decoder) readCodes() bool {
	literals, distances, lengthCodes := d.in.take(5)+257, d.in.take(5)+1, d.in.take(4)+4
	if literals > maxLiterals || distances > maxDistances {
		return false
	}
	var codeLengths [len(lengthOrder)]uint8
	for _, symbol := range lengthOrder[:lengthCodes] {
		codeLengths[symbol] = uint8(d.in.take(3))
	}
	lengthCode := &d.distances // This code is unused until the real distances are built.
	if !lengthCode.build(codeLengths[:], literalSymbols[:]) {
		return false
	}

	lengths := make([]uint8, 0, maxLiterals+maxDistances)
	for len(lengths) < literals+distances {
		var length uint8
		count := 1
		switch next := d.in.takeSymbol(lengthCode); {
		case next.kind() != literal:
			return false
		case next.value() <= longestCode:
			length = uint8(next.value())
		case next.value() == repeatLast && len(lengths) > 0:
			length, count = lengths[len(lengths)-1], 3+d.in.take(2)
		case next.value() == fewZeros:
			count = 3 + d.in.take(3)
		case next.value() == manyZeros:
			count = 11 + d.in.take(7)
		default:
			return false
		}
		for range count {
			lengths = append(lengths, length)
		}
	}
	return len(lengths) == literals+distances &&
		d.literals.build(lengths[:literals], literalSymbols[:]) &&
		d.distances.build(lengths[literals:], distanceSymbols[:])
}

// codedBlock decodes a Huffman-coded block. It is the hot loop, so it keeps the reader's
// fields in local variables.
func (d *Decoder) codedBlock(literals, distances *code) error {
	in, at, bits, count := d.in.data, d.in.at, d.in.bits, d.in.count
	out, size := d.out[:cap(d.out)], len(d.out)
	for at+wordSize <= len(in) {
		if len(out)-size < longestMatch+wordSize {
			if size > d.limit {
				return ErrTooLarge
			}
			out = slices.Grow(out[:size], size/2+longestMatch+wordSize)
			out = out[:cap(out)]
		}

		at, bits, count = refill(in, at, bits, count)
		next := literals.peek(bits)
		for next.kind() == literal && count >= 2*longestCode {
			out[size] = byte(next.value())
			size++
			bits, count = bits>>next.width(), count-next.width()
			next = literals.peek(bits)
		}
		switch next.kind() {
		case literal:
			continue
		case endOfBlock:
			d.in.at, d.in.bits, d.in.count = at, bits>>next.width(), count-next.width()
			d.out = out[:size]
			return nil
		case invalid:
			return ErrCorrupt
		}
		// Go round again if the input or the output is short of room. A match takes up to 48 bits and
		// longestMatch bytes, and the literals above have used some of both.
		if at+wordSize > len(in) || len(out)-size < longestMatch+wordSize {
			continue
		}
		at, bits, count = refill(in, at, bits, count)

		length := next.number(bits)
		bits, count = bits>>next.total(), count-next.total()
		next = distances.peek(bits)
		distance := next.number(bits)
		bits, count = bits>>next.total(), count-next.total()
		if next.kind() != ranged || distance > size {
			return ErrCorrupt
		}
		copyMatch(out, size, distance, length)
		size += length
	}
	return ErrCorrupt
}

// copyMatch repeats earlier output. It may write up to a word too far.
func copyMatch(out []byte, at, distance, length int) {
	from, end := at-distance, at+length
	if distance < wordSize {
		for at < end {
			at += copy(out[at:end], out[from:at])
		}
		return
	}
	for ; at < end; at, from = at+wordSize, from+wordSize {
		binary.LittleEndian.PutUint64(out[at:], binary.LittleEndian.Uint64(out[from:]))
	}
}
