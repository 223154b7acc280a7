//go:build !unix

package region

import (
	"os"
	"time"
)

func changeTime(file *os.File) (time.Time, error) {
	info, err := file.Stat()
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}
