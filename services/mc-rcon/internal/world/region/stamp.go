package region

import (
	"errors"
	"hash/crc32"
	"io"
	"time"
)

// A Stamp tells one state of a file from another without reading its chunks. Two writes within
// one tick of the file system's clock may leave the same stamp, so a stamp proves nothing until
// Changed is some time ago.
type Stamp struct {
	Size     int64
	Modified time.Time
	// Changed is when the file was last written or replaced. Unlike Modified, it cannot be set
	// back by a program that restores a backup. Windows has only Modified.
	Changed time.Time
	// Header is a checksum of the chunks' locations and times.
	Header uint32
}

// Stamp returns the file's stamp. Take it before reading the chunks that it is to stand for.
func (f *File) Stamp() (Stamp, error) {
	info, err := f.file.Stat()
	if err != nil {
		return Stamp{}, err
	}
	var times [sectorSize]byte
	if _, err := f.file.ReadAt(times[:], sectorSize); err != nil && !errors.Is(err, io.EOF) {
		return Stamp{}, err
	}
	changed, err := changeTime(f.file)
	header := crc32.Update(crc32.ChecksumIEEE(f.locations[:]), crc32.IEEETable, times[:])
	return Stamp{Size: info.Size(), Modified: info.ModTime(), Changed: changed, Header: header}, err
}
