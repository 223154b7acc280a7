// Package region reads Anvil region files (.mca), each of which holds 32 by 32 compressed
// chunks. A running server may be writing the file at the same time. The package world parses
// the chunks that it returns.
package region

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// These describe the layout of a region file. Its header has a sector with the location of each
// slot's chunk, and then a sector of their timestamps.
const (
	Side       = 32 // Side is the width of a region, in chunks.
	Slots      = Side * Side
	SectorSize = 4096
	HeaderSize = 2 * SectorSize
	// ExternalFlag, in a chunk's compression type, says that its data is in the file ExternalName.
	ExternalFlag = 128
)

const (
	chunkHeader = 5 // A chunk starts with its length and its compression type.
	maxAttempts = 3
)

// ErrAbsent reports a chunk that the file does not list.
var ErrAbsent = errors.New("the chunk is not in the region file")

// Name returns the name of a region's file.
func Name(x, z int) string { return fmt.Sprintf("r.%d.%d.mca", x, z) }

// ParseName returns the region that a file's name stands for.
func ParseName(name string) (x, z int, ok bool) {
	_, err := fmt.Sscanf(name, "r.%d.%d.mca", &x, &z)
	return x, z, err == nil && name == Name(x, z)
}

// ExternalName returns the name of the file that holds a chunk which is too large for its region.
func ExternalName(x, z int) string { return fmt.Sprintf("c.%d.%d.mcc", x, z) }

// Slot returns a chunk's number within its region.
func Slot(x, z int) int { return x&(Side-1) + Side*(z&(Side-1)) }

// A File is an open region file. It is safe for concurrent use. Its methods
// take absolute chunk coordinates, which must lie in the region.
type File struct {
	file      *os.File
	locations [SectorSize]byte
}

// Open opens a region file for reading. An empty file is normal and holds no chunks.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	n, err := file.ReadAt(f.locations[:], 0)
	if errors.Is(err, io.EOF) {
		if n == 0 {
			return f, nil
		}
		err = fmt.Errorf("the file ends inside its header, after %d bytes", n)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Has reports whether the file listed the chunk when it was opened.
func (f *File) Has(x, z int) bool { return f.location(x, z) != 0 }

// Read decompresses a chunk and passes it to use. The data is valid until the
// decoder's next use.
//
// The server moves chunks as it saves, so the header read by Open may lead to
// rubbish or to another chunk. If reading fails or use returns an error, Read
// tries again with a fresh header.
func (f *File) Read(d *Decoder, x, z int, use func(data []byte) error) error {
	location := f.location(x, z)
	for attempt := 1; location != 0; attempt++ {
		data, err := f.readAt(d, x, z, location)
		if err == nil {
			err = use(data)
		}
		if err == nil || attempt == maxAttempts {
			return err
		}
		var fresh [4]byte
		if _, headerErr := f.file.ReadAt(fresh[:], int64(4*Slot(x, z))); headerErr != nil {
			return err
		}
		// Old servers overwrite a chunk in place, so one retry is worth it even if nothing moved.
		moved := binary.BigEndian.Uint32(fresh[:])
		if moved == location && attempt > 1 {
			return err
		}
		location = moved
	}
	return ErrAbsent
}

func (f *File) location(x, z int) uint32 {
	return binary.BigEndian.Uint32(f.locations[4*Slot(x, z):])
}

// Stored returns a chunk's compression type and its compressed bytes, which are valid until the
// decoder's next read. It makes one attempt, and fails for a chunk that has a file of its own.
func (f *File) Stored(d *Decoder, x, z int) (compression byte, data []byte, err error) {
	compression, data, err = f.storedAt(d, f.location(x, z))
	if compression&ExternalFlag != 0 {
		return 0, nil, errors.New("its data is in a file of its own")
	}
	return compression, data, err
}

// readAt reads the chunk at a location from the header.
func (f *File) readAt(d *Decoder, x, z int, location uint32) ([]byte, error) {
	compression, data, err := f.storedAt(d, location)
	switch {
	case err != nil:
		return nil, err
	case compression&ExternalFlag != 0:
		return f.readExternal(d, x, z, compression&^ExternalFlag)
	default:
		return d.Decompress(compression, data)
	}
}

// storedAt reads the bytes at a location, which is a first sector and a count of sectors.
func (f *File) storedAt(d *Decoder, location uint32) (compression byte, data []byte, err error) {
	first, count := int64(location>>8), int(location&0xff)
	if first*SectorSize < HeaderSize || count == 0 {
		return 0, nil, fmt.Errorf("its header entry is impossible (%d sectors at sector %d)", count, first)
	}
	sectors := d.input(count * SectorSize)
	n, err := f.file.ReadAt(sectors, first*SectorSize)
	if err != nil && !errors.Is(err, io.EOF) { // The last sector may be short.
		return 0, nil, err
	}
	if n < chunkHeader {
		return 0, nil, errors.New("it lies past the end of the file")
	}
	length, compression := int64(binary.BigEndian.Uint32(sectors)), sectors[4]
	if compression&ExternalFlag != 0 {
		return compression, nil, nil
	}
	if length < 1 || length > int64(n-4) {
		return 0, nil, fmt.Errorf("it claims %d bytes but has room for %d", length, n-4)
	}
	return compression, sectors[chunkHeader : 4+length], nil
}

// readExternal reads a chunk that is too large for the region file, and so has a .mcc file of
// its own.
func (f *File) readExternal(d *Decoder, x, z int, compression byte) ([]byte, error) {
	name := ExternalName(x, z)
	file, err := os.Open(filepath.Join(filepath.Dir(f.file.Name()), name))
	if err != nil {
		return nil, fmt.Errorf("its data is in %s, which cannot be opened: %w", name, errors.Unwrap(err))
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > int64(d.limit()) {
		return nil, ErrTooLarge
	}
	data := d.input(int(info.Size()))
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return d.Decompress(compression, data)
}
