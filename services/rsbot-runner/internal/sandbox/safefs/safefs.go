// Package safefs reads and changes folders that an avatar can write to, even while it does. Nothing here follows a
// link, waits on a pipe, or is stopped by a file's permissions.
package safefs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// ErrSwapped means that a name is not the plain file or folder that was asked for, or was replaced while it was
// being opened.
var ErrSwapped = errors.New("is not a plain file or folder")

// FileID identifies a file on this machine.
type FileID struct{ Device, Inode uint64 }

// Enter opens the folder called name in dir.
func Enter(dir *os.Root, name string) (*os.Root, error) {
	seen, err := ensureAccess(dir, name, fs.ModeDir, 0o700)
	if err != nil {
		return nil, err
	}
	// The dot makes the open fail, and not wait, if a pipe has taken the name.
	inner, err := dir.OpenRoot(name + "/.")
	if err != nil {
		return nil, asSwapped(name, err)
	}
	if opened, err := inner.Stat("."); err != nil || !os.SameFile(seen, opened) {
		inner.Close()
		return nil, swapped(name)
	}
	return inner, nil
}

// Open opens the regular file called name in dir, with os.O_RDONLY or os.O_RDWR.
func Open(dir *os.Root, name string, flag int) (*os.File, error) {
	need := fs.FileMode(0o600)
	if flag == os.O_RDONLY {
		need = 0o400
	}
	seen, err := ensureAccess(dir, name, 0, need)
	if err != nil {
		return nil, err
	}
	file, err := dir.OpenFile(name, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, asSwapped(name, err)
	}
	// A new file can reuse the inode number of one just deleted, so the file type is checked again.
	if opened, err := file.Stat(); err != nil || !opened.Mode().IsRegular() || !os.SameFile(seen, opened) {
		file.Close()
		return nil, swapped(name)
	}
	return file, nil
}

// ensureAccess checks that name is of the given kind, and gives its owner the permissions needed.
func ensureAccess(dir *os.Root, name string, kind, need fs.FileMode) (fs.FileInfo, error) {
	info, err := dir.Lstat(name)
	if err != nil {
		return nil, err
	}
	if info.Mode().Type() != kind {
		return nil, swapped(name)
	}
	if info.Mode()&need != need {
		return info, asSwapped(name, dir.Chmod(name, info.Mode().Perm()|need))
	}
	return info, nil
}

func swapped(name string) error { return fmt.Errorf("%q %w", name, ErrSwapped) }

// asSwapped turns the errors that mean a name was replaced since it was checked into ErrSwapped.
func asSwapped(name string, err error) error {
	if err == nil {
		return nil
	}
	// An error without an errno is os.Root's refusal to follow a link out of the root.
	errno, numbered := errors.AsType[syscall.Errno](err)
	if !numbered || errno == syscall.ELOOP || errno == syscall.ENOTDIR || errno == syscall.EISDIR || errno == syscall.ENXIO {
		return swapped(name)
	}
	return err
}

// MakeFolder opens the folder called name in dir, making it in place of whatever else has that name.
func MakeFolder(dir *os.Root, name string) (*os.Root, error) {
	_, err := ensureAccess(dir, name, fs.ModeDir, 0o700)
	if errors.Is(err, ErrSwapped) || errors.Is(err, fs.ErrNotExist) {
		if err := Remove(dir, name); err != nil {
			return nil, err
		}
		err = dir.Mkdir(name, 0o700)
	}
	if err != nil {
		return nil, err
	}
	return Enter(dir, name)
}

// MakeFile makes sure that name in dir is a regular file. If it has to make one, that holds initial.
func MakeFile(dir *os.Root, name string, initial []byte) error {
	_, err := ensureAccess(dir, name, 0, 0o600)
	if !errors.Is(err, ErrSwapped) && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := Remove(dir, name); err != nil {
		return err
	}
	return Create(dir, name, initial)
}

// Create writes a file under a name that must be free.
func Create(dir *os.Root, name string, data []byte) error {
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
