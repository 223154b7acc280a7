package rssdk

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// checkCreatable checks, without writing anything, that path could be written or created.
func checkCreatable(path string) error {
	err := unix.Access(path, unix.W_OK)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return checkCreatable(filepath.Dir(path))
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
