//go:build unix

package snapshot

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// fileStamp returns a text that is different after any write to the file, and the time of the
// last write. It has the inode's change time, which no program can set back.
func fileStamp(file *os.File) (stamp string, changed time.Time) {
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil {
		return "", time.Time{}
	}
	return fmt.Sprintf("%x-%x-%x-%x", stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()), time.Unix(stat.Ctim.Unix())
}
