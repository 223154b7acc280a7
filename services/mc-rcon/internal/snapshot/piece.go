package snapshot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// lengthSize is the size of the field that starts a chunk's record, and gives the length of the rest.
const lengthSize = 4

// plainLength is the length of the pieces of any file that is not cut into chunks.
const plainLength = 256 << 10

// A piece is a stretch of a file.
type piece struct {
	ref
	offset, length int64
	// A chunk has the slot, the count of sectors and the timestamp of its header entry. Any
	// other piece has no sectors.
	slot, sectors, timestamp int64
}

func (p piece) isChunk() bool { return p.sectors > 0 }

// numbers returns the fields that a table stores as varints.
func (p *piece) numbers() []*int64 {
	return []*int64{&p.offset, &p.length, &p.slot, &p.sectors, &p.timestamp}
}

// encodeTable writes each piece as its digest, its key and its numbers.
func encodeTable(pieces []piece) (table []byte) {
	for _, p := range pieces {
		table = binary.AppendUvarint(append(table, p.Digest[:]...), p.Key)
		for _, number := range p.numbers() {
			table = binary.AppendUvarint(table, uint64(*number))
		}
	}
	return table
}

func decodeTable(table []byte) (pieces []piece, err error) {
	next := func() uint64 {
		number, size := binary.Uvarint(table)
		if size <= 0 {
			err = fmt.Errorf("%w: a table ends early", ErrDamaged)
		}
		table = table[max(size, 0):]
		return number
	}
	for len(table) > 0 && err == nil {
		var p piece
		table = table[copy(p.Digest[:], table):]
		p.Key = next()
		for _, number := range p.numbers() {
			*number = int64(next())
		}
		pieces = append(pieces, p)
	}
	return pieces, err
}

func isRegion(name string) bool {
	_, _, ok := region.ParseName(path.Base(name))
	return ok
}

// cutter reads files piece by piece, into one buffer.
type cutter struct{ buffer []byte }

// A visitor is called with a piece and its bytes, which are valid only until it returns. Of the
// piece's ref, only the digest is set.
type visitor func(p piece, data []byte) error

// cut calls visit for each piece of a file. Of a region file it leaves out the free sectors, and the
// header, which the pieces describe. A malformed region file is also cut like any other file, so that
// a repair tool finds all of its bytes in an export.
func (c *cutter) cut(name string, from io.ReaderAt, size int64, visit visitor) error {
	if isRegion(name) && size >= region.HeaderSize {
		if sound, err := c.cutRegion(from, size, visit); sound || err != nil {
			return err
		}
	}
	for offset := int64(0); offset < size; offset += plainLength {
		data, err := c.read(from, offset, min(plainLength, size-offset))
		if err == nil {
			err = visit(piece{ref: ref{Digest: digestOf(data)}, offset: offset, length: int64(len(data))}, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cutRegion calls visit for each chunk. sound reports that the file is well formed: its header lists
// at least one chunk, and each fits its sectors.
func (c *cutter) cutRegion(from io.ReaderAt, size int64, visit visitor) (sound bool, err error) {
	var header [region.HeaderSize]byte
	if _, err := from.ReadAt(header[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	good, bad := 0, 0
	for slot := range int64(region.Slots) {
		location := int64(binary.BigEndian.Uint32(header[4*slot:]))
		if location == 0 {
			continue
		}
		p := piece{offset: location >> 8 * region.SectorSize, slot: slot, sectors: location & 0xff, timestamp: int64(binary.BigEndian.Uint32(header[region.SectorSize+4*slot:]))}
		data, err := c.read(from, p.offset, max(0, min(p.sectors*region.SectorSize, size-p.offset)))
		if err != nil {
			return false, err
		}
		if len(data) > lengthSize {
			p.length = lengthSize + int64(binary.BigEndian.Uint32(data))
		}
		if p.offset < region.HeaderSize || p.length <= lengthSize || p.length > int64(len(data)) {
			bad++
			continue
		}
		good++
		p.Digest = digestOf(data[:p.length])
		if err := visit(p, data[:p.length]); err != nil {
			return false, err
		}
	}
	return good > 0 && bad == 0, nil
}

// read returns up to length bytes. It returns fewer if the file has shrunk, which the caller
// finds out from the file's size.
func (c *cutter) read(from io.ReaderAt, offset, length int64) ([]byte, error) {
	if int64(len(c.buffer)) < length {
		c.buffer = make([]byte, length)
	}
	n, err := from.ReadAt(c.buffer[:length], offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return c.buffer[:n], err
}

// regionHeader returns the header that lists chunks.
func regionHeader(chunks []piece) []byte {
	header := make([]byte, region.HeaderSize)
	for _, p := range chunks {
		binary.BigEndian.PutUint32(header[4*p.slot:], uint32(p.offset/region.SectorSize<<8|p.sectors))
		binary.BigEndian.PutUint32(header[region.SectorSize+4*p.slot:], uint32(p.timestamp))
	}
	return header
}
