package safefs

import (
	"io/fs"
	"syscall"
)

func allocated(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }

// ID returns a file's device and inode numbers, which no copy of the file shares.
func ID(info fs.FileInfo) FileID {
	stat := info.Sys().(*syscall.Stat_t)
	return FileID{Device: stat.Dev, Inode: stat.Ino}
}
