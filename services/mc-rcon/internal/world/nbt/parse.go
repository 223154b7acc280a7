// Package nbt reads and writes Minecraft's Named Binary Tag format, in which chunks, level.dat
// and structure templates are stored.
//
// Parse validates a document once, without building a tree. A Value is a view of the
// document's bytes, and is decoded only when asked for, so a scan pays almost nothing for the
// tags that it skips.
package nbt

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Limits on a document.
const (
	MaxSize   = 64 << 20 // This counts uncompressed bytes.
	MaxDepth  = 512      // This is the game's own limit.
	MaxFields = 1 << 16  // This applies to each compound.
)

// ErrTooLarge reports a document of more than MaxSize bytes.
var ErrTooLarge = fmt.Errorf("NBT data is larger than %d MiB", MaxSize>>20)

var (
	errTruncated = errors.New("NBT data ends too soon")
	errTooDeep   = fmt.Errorf("NBT data is nested more than %d deep", MaxDepth)
	errTooWide   = fmt.Errorf("an NBT compound has more than %d fields", MaxFields)
)

// Parse checks an uncompressed document and returns its root, which shares
// memory with data.
func Parse(data []byte) (Compound, error) {
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	if len(data) == 0 || Kind(data[0]) != KindCompound {
		return nil, errors.New("not NBT data: it does not start with a compound")
	}
	_, _, start, err := fieldHeader(data, 0)
	if err != nil {
		return nil, err
	}
	const fieldsInAChunk = 20
	return appendFields(make(Compound, 0, fieldsInAChunk), data[start:])
}

// appendFields splits the payload of a compound, checking all of it.
func appendFields(compound Compound, data []byte) (Compound, error) {
	for at := 0; len(compound) <= MaxFields; {
		kind, name, start, err := fieldHeader(data, at)
		if err != nil {
			return nil, err
		}
		if kind == KindNone {
			return compound, nil
		}
		if at, err = skip(data, start, kind, 1); err != nil {
			return nil, err
		}
		compound = append(compound, Field{decodeString(name), Value{kind, data[start:at:at]}})
	}
	return nil, errTooWide
}

// fieldHeader reads the kind and name at an offset, and returns where the payload starts.
func fieldHeader(data []byte, at int) (kind Kind, name []byte, start int, err error) {
	if at < len(data) && Kind(data[at]) == KindNone {
		return KindNone, nil, at + 1, nil
	}
	if len(data)-at < 3 {
		return 0, nil, 0, errTruncated
	}
	start = at + 3 + int(binary.BigEndian.Uint16(data[at+1:]))
	if start > len(data) {
		return 0, nil, 0, errTruncated
	}
	return Kind(data[at]), data[at+3 : start], start, nil
}

// skip checks the payload at an offset and returns where it ends.
func skip(data []byte, at int, kind Kind, depth int) (int, error) {
	switch kind {
	case KindByte, KindShort, KindInt, KindLong, KindFloat, KindDouble:
		return advance(data, at, int64(widths[kind]))
	case KindString:
		if len(data)-at < 2 {
			return 0, errTruncated
		}
		return advance(data, at+2, int64(binary.BigEndian.Uint16(data[at:])))
	case KindByteArray, KindIntArray, KindLongArray:
		if len(data)-at < 4 {
			return 0, errTruncated
		}
		return advance(data, at+4, int64(binary.BigEndian.Uint32(data[at:]))*int64(widths[kind]))
	case KindList:
		return skipList(data, at, depth)
	case KindCompound:
		return skipCompound(data, at, depth)
	default:
		return 0, fmt.Errorf("NBT data has the unknown tag type %d", kind)
	}
}

func skipList(data []byte, at, depth int) (int, error) {
	if depth >= MaxDepth {
		return 0, errTooDeep
	}
	if len(data)-at < listHeader {
		return 0, errTruncated
	}
	kind, count := Kind(data[at]), binary.BigEndian.Uint32(data[at+1:])
	at += listHeader
	// Every item takes at least a byte, so a false count soon runs out of data.
	for range count {
		var err error
		if at, err = skip(data, at, kind, depth+1); err != nil {
			return 0, err
		}
	}
	return at, nil
}

func skipCompound(data []byte, at, depth int) (int, error) {
	if depth >= MaxDepth {
		return 0, errTooDeep
	}
	for range MaxFields + 1 {
		kind, _, start, err := fieldHeader(data, at)
		if err != nil || kind == KindNone {
			return start, err
		}
		if at, err = skip(data, start, kind, depth+1); err != nil {
			return 0, err
		}
	}
	return 0, errTooWide
}

// advance returns the offset n bytes after at, or an error if the data ends before that.
func advance(data []byte, at int, n int64) (int, error) {
	if n > int64(len(data)-at) {
		return 0, errTruncated
	}
	return at + int(n), nil
}
