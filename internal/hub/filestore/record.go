package filestore

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash"
	"regexp"
	"time"
)

// A block is a run of records. Numbers are little-endian, and a record without
// headers lacks the two fields for them:
//
//	length(4) sequence(8) time(8) subjectLength(2) subject headersLength(4) headers body checksum(8)
const (
	prefixSize   = 22
	checksumSize = 8

	hasHeadersBit = 1 << 31 // This bit is in the length field.
	erasedBit     = 1 << 63 // This bit is in the sequence field.
	tombstoneBit  = 1 << 62 // This bit is in the sequence field.

	// maxSequence is higher than any real stream's. Checking it first saves most of the hashing while Scan
	// searches for the next good record.
	maxSequence = 1 << 48
)

var littleEndian = binary.LittleEndian

// Record is one stored message. Its slices are valid only during the call that it is passed to.
type Record struct {
	Seq uint64
	// Time is when the server stored it.
	Time time.Time
	// Deleted marks a record that holds no message, and says that the one at Seq is gone.
	Deleted       bool
	Subject, Body []byte
}

func (s Stream) blockHash(number int) hash.Hash64 { return newHash(fmt.Sprint(s.Name, "-", number)) }

// decoder reads the records of one block.
type decoder struct {
	digest hash.Hash64
	sum    [checksumSize]byte
}

// decode returns the record at the start of data, and its size. The size is 0 if no whole record is there.
func (d *decoder) decode(data []byte) (record Record, size int) {
	if len(data) < prefixSize+checksumSize {
		return Record{}, 0
	}
	length, sequence := littleEndian.Uint32(data), littleEndian.Uint64(data[4:])
	size, subjectSize := int(length&^hasHeadersBit), int(littleEndian.Uint16(data[20:]))
	record.Seq = sequence &^ (erasedBit | tombstoneBit)
	if size > len(data) || size < prefixSize+subjectSize+checksumSize || record.Seq > maxSequence {
		return Record{}, 0
	}
	content := data[prefixSize : size-checksumSize]
	record.Subject, record.Body = content[:subjectSize], content[subjectSize:]
	record.Deleted = sequence != record.Seq

	hashed, ok := record.Body, true
	if length&hasHeadersBit != 0 {
		hashed, record.Body, ok = splitHeaders(record.Body)
	} else if !record.Deleted {
		ok = !subjectLengthFlipped(content, subjectSize)
	}
	if !ok {
		return Record{}, 0
	}
	d.digest.Reset()
	d.digest.Write(data[4:20])
	d.digest.Write(record.Subject)
	d.digest.Write(hashed)
	if !bytes.Equal(d.digest.Sum(d.sum[:0]), data[size-checksumSize:size]) {
		return Record{}, 0
	}
	record.Time = time.Unix(0, int64(littleEndian.Uint64(data[12:])))
	return record, size
}

// splitHeaders parses the part of a record that starts with the headers' length. It returns the headers and
// body together, and the body alone. The checksum does not cover the length, so that is checked against the
// blank line that ends the headers.
func splitHeaders(data []byte) (headersAndBody, body []byte, ok bool) {
	const lengthSize, blankLine = 4, "\r\n\r\n"
	if len(data) < lengthSize {
		return nil, nil, false
	}
	size, headersAndBody := int64(littleEndian.Uint32(data)), data[lengthSize:]
	if size > int64(len(headersAndBody)) {
		return nil, nil, false
	}
	// A client may send headers with no blank line at all, and the server stores them.
	end := bytes.Index(headersAndBody, []byte(blankLine))
	return headersAndBody, headersAndBody[size:], end < 0 || size == int64(end+len(blankLine))
}

var subjectThenJSON = regexp.MustCompile(`^[\w.$=/-]+\{"`)

// subjectLengthFlipped detects a flipped bit in the subject's length, which the checksum does
// not cover either. It relies on Waygate's bodies being JSON objects, and passes any others.
func subjectLengthFlipped(content []byte, subjectSize int) bool {
	if bytes.IndexByte(content[:min(subjectSize+1, len(content))], '{') == subjectSize {
		return false
	}
	match := subjectThenJSON.Find(content)
	difference := (len(match) - len(`{"`)) ^ subjectSize
	return match != nil && difference&(difference-1) == 0
}

// encode returns the stored form of a record without headers. digest is the hash of the block that will hold it.
func encode(record Record, digest hash.Hash64) []byte {
	sequence := record.Seq
	if record.Deleted {
		sequence |= tombstoneBit
	}
	data := littleEndian.AppendUint32(nil, uint32(prefixSize+len(record.Subject)+len(record.Body)+checksumSize))
	data = littleEndian.AppendUint64(data, sequence)
	data = littleEndian.AppendUint64(data, uint64(record.Time.UnixNano()))
	data = littleEndian.AppendUint16(data, uint16(len(record.Subject)))
	data = append(append(data, record.Subject...), record.Body...)
	digest.Write(data[4:20])
	digest.Write(data[prefixSize:])
	return digest.Sum(data)
}
