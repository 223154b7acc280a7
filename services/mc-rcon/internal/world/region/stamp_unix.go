//go:build unix

package region

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func changeTime(file *os.File) (time.Time, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &stat)
	return time.Unix(stat.Ctim.Unix()), err
}
