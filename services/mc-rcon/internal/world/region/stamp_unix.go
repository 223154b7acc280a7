//go:build unix

package region

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// InodeStamp returns a text that is different after any write to a file, and the time of the last
// write. That is the inode's change time, which a program that restores a backup cannot set back.
// The text is empty if the system does not tell. Snapshots store it, so its form must not change.
func InodeStamp(file *os.File) (stamp string, changed time.Time) {
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil {
		return "", time.Time{}
	}
	return fmt.Sprintf("%x-%x-%x-%x", stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()), time.Unix(stat.Ctim.Unix())
}
