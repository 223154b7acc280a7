package scheduler

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// libraryFolder is this runner's copy of the approved scripts, which every sandbox mounts.
type libraryFolder struct {
	dir   string
	store *store.Store

	// written is what the folder is known to hold, or nil.
	written []store.Script
}

func scriptFile(s store.Script) string { return s.Author + "-" + s.Name }

// sync makes the folder hold the approved scripts and their index, and nothing else.
func (f *libraryFolder) sync(ctx context.Context) error {
	var nobody store.Scope
	approved, err := f.store.Scripts(ctx, nobody)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(f.dir, workspace.LibraryIndex)); err != nil {
		// The index is missing, so write everything again. No sandbox can start without the folder.
		f.written = nil
	}
	if f.written != nil && slices.Equal(approved, f.written) {
		return nil
	}
	before := f.written
	f.written = nil
	if err := errors.Join(os.MkdirAll(f.dir, 0o700), os.Chmod(f.dir, 0o755), f.removeAllBut(approved)); err != nil {
		return err
	}
	for _, listed := range approved {
		if slices.Contains(before, listed) {
			continue
		}
		script, err := f.store.Script(ctx, nobody, listed.ID)
		if err != nil {
			return err
		}
		if err := f.write(scriptFile(script), script.Content); err != nil {
			return err
		}
	}
	if err := f.write(workspace.LibraryIndex, libraryIndex(approved)); err != nil {
		return err
	}
	f.written = append([]store.Script{}, approved...)
	return nil
}

// write writes a file that everyone can read, whatever the umask, since a sandbox may run as another user.
func (f *libraryFolder) write(name, content string) error {
	return atomicfile.Write(filepath.Join(f.dir, filepath.Base(name)), []byte(content), 0o644)
}

func (f *libraryFolder) removeAllBut(approved []store.Script) error {
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		listed := slices.ContainsFunc(approved, func(s store.Script) bool { return scriptFile(s) == entry.Name() })
		if !listed && entry.Name() != workspace.LibraryIndex {
			err = errors.Join(err, os.RemoveAll(filepath.Join(f.dir, entry.Name())))
		}
	}
	return err
}

func libraryIndex(approved []store.Script) string {
	var text strings.Builder
	text.WriteString("# Shared scripts\n\nAvatars wrote these, and the operator approved them. Copy one to your bot folder to run or change it.\n\n")
	for _, s := range approved {
		fmt.Fprintf(&text, "- `%s`, by %s, version %d. %s\n", scriptFile(s), s.Author, s.Version, s.Summary)
	}
	if len(approved) == 0 {
		text.WriteString("There are none yet.\n")
	}
	return text.String()
}
