package region

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"time"
)

// Stamp returns a text that tells one state of the file from another without reading its chunks,
// and when the file last changed. Take it before reading the chunks that it is to stand for.
//
// Two writes within one tick of the file system's clock may leave the same stamp, so a stamp proves
// nothing until changed is some time ago.
func (f *File) Stamp() (stamp string, changed time.Time, err error) {
	info, err := f.file.Stat()
	if err != nil {
		return "", changed, err
	}
	var times [SectorSize]byte
	if _, err := f.file.ReadAt(times[:], SectorSize); err != nil && !errors.Is(err, io.EOF) {
		return "", changed, err
	}
	inode, changed := InodeStamp(f.file)
	if inode == "" {
		changed = info.ModTime()
	}
	header := crc32.Update(crc32.ChecksumIEEE(f.locations[:]), crc32.IEEETable, times[:])
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), changed.UnixNano(), header), changed, nil
}
