package scheduler

import (
	"fmt"
	"io/fs"
	"syscall"
)

// fileID returns a file's device and inode numbers, which no copy of the file shares.
func fileID(info fs.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Dev, stat.Ino)
}
