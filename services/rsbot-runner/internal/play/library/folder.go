package library

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/prompt"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// Folder is this runner's copy of the approved scripts, which every sandbox mounts.
type Folder struct {
	Dir   string
	Store *store.Store

	// written is what the folder is known to hold, or nil.
	written []store.Script
}

func fileName(s store.Script) string { return s.Author + "-" + s.Name }

// Sync makes the folder hold the approved scripts and their index, and nothing else.
func (f *Folder) Sync(ctx context.Context) error {
	var nobody store.Scope
	approved, err := f.Store.Scripts(ctx, nobody)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(f.Dir, prompt.LibraryIndex)); err != nil {
		// The index is missing, so write everything again. No sandbox can start without the folder.
		f.written = nil
	}
	if f.written != nil && slices.Equal(approved, f.written) {
		return nil
	}
	before := f.written
	f.written = nil
	if err := errors.Join(os.MkdirAll(f.Dir, 0o700), os.Chmod(f.Dir, 0o755), f.removeAllBut(approved)); err != nil {
		return err
	}
	for _, listed := range approved {
		if slices.Contains(before, listed) {
			continue
		}
		script, err := f.Store.Script(ctx, nobody, listed.ID)
		if err != nil {
			return err
		}
		if err := f.write(fileName(script), script.Content); err != nil {
			return err
		}
	}
	if err := f.write(prompt.LibraryIndex, index(approved)); err != nil {
		return err
	}
	f.written = append([]store.Script{}, approved...)
	return nil
}

// write writes a file that everyone can read, whatever the umask, since a sandbox may run as another user.
func (f *Folder) write(name, content string) error {
	path := filepath.Join(f.Dir, filepath.Base(name))
	if err := atomicfile.Write(path, []byte(content), 0o644); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

func (f *Folder) removeAllBut(approved []store.Script) error {
	entries, err := os.ReadDir(f.Dir)
	for _, entry := range entries {
		listed := slices.ContainsFunc(approved, func(s store.Script) bool { return fileName(s) == entry.Name() })
		if !listed && entry.Name() != prompt.LibraryIndex {
			err = errors.Join(err, os.RemoveAll(filepath.Join(f.Dir, entry.Name())))
		}
	}
	return err
}

func index(approved []store.Script) string {
	var text strings.Builder
	text.WriteString("# Shared scripts\n\nAvatars wrote these, and the operator approved them. Copy one to your bot folder to run or change it.\n\n")
	for _, s := range approved {
		fmt.Fprintf(&text, "- `%s`, by %s, version %d. %s\n", fileName(s), s.Author, s.Version, s.Summary)
	}
	if len(approved) == 0 {
		text.WriteString("There are none yet.\n")
	}
	return text.String()
}
