package safefs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

const (
	// MaxDepth is how many folders deep Walk goes. Each level holds files open.
	MaxDepth = 64
	// entryBytes is the least that an entry counts for, so that a size limit also caps the number
	// of entries.
	entryBytes = 4096
	batchSize  = 256
)

// ErrTooDeep says that folders are nested more than MaxDepth deep.
var ErrTooDeep = fmt.Errorf("folders are nested more than %d deep", MaxDepth)

// Entry is something that Walk found.
type Entry struct {
	fs.FileInfo
	// Dir holds the entry, and is open only during the visit.
	Dir *os.Root
	// Path leads to the entry from the top of the walk.
	Path string
}

// Walk visits everything below top, in no set order, passing over what vanishes
// meanwhile. visit may return fs.SkipDir and fs.SkipAll.
func Walk(top *os.Root, visit func(Entry) error) error {
	if err := walk(top, "", 0, visit); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

func walk(dir *os.Root, prefix string, depth int, visit func(Entry) error) error {
	if depth > MaxDepth {
		return ErrTooDeep
	}
	return eachName(dir, func(name string) error {
		info, err := dir.Lstat(name)
		if err != nil {
			return unlessGone(err)
		}
		entry := Entry{FileInfo: info, Dir: dir, Path: path.Join(prefix, name)}
		err = visit(entry)
		if errors.Is(err, fs.SkipDir) {
			return nil
		}
		if err != nil || !info.IsDir() {
			return err
		}
		inner, err := Enter(dir, name)
		if err != nil {
			return unlessGone(err)
		}
		defer inner.Close()
		return walk(inner, entry.Path, depth+1, visit)
	})
}

// eachName calls do for each name in dir. It lists a batch at a time, since dir may hold millions.
func eachName(dir *os.Root, do func(name string) error) error {
	listing, err := dir.Open(".")
	if err != nil {
		return unlessGone(err)
	}
	defer listing.Close()
	for {
		names, err := listing.Readdirnames(batchSize)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return unlessGone(err)
		}
		for _, name := range names {
			if err := do(name); err != nil {
				return err
			}
		}
	}
}

// unlessGone drops the error for an entry that vanished or was replaced during a walk.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrSwapped) {
		return nil
	}
	return err
}

// Size returns the disk space that the file or folder at hostPath takes up. It stops counting once
// the total exceeds the argument enough.
func Size(hostPath string, enough int64) (int64, error) {
	info, err := os.Lstat(hostPath)
	if err != nil {
		return 0, err
	}
	total := Space(info)
	if !info.IsDir() {
		return total, nil
	}
	if info.Mode()&0o700 != 0o700 {
		if err := os.Chmod(hostPath, 0o700); err != nil {
			return 0, err
		}
	}
	top, err := os.OpenRoot(hostPath)
	if err != nil {
		return 0, err
	}
	defer top.Close()
	err = Walk(top, func(entry Entry) error {
		if total += Space(entry.FileInfo); total > enough {
			return fs.SkipAll
		}
		return nil
	})
	return total, err
}

// Space returns what one entry counts for. The holes in a sparse file are free.
func Space(info fs.FileInfo) int64 { return max(allocated(info), entryBytes) }
