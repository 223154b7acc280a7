package backup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/datadir"
)

// swap is the list of file moves that completes a restore. It moves files and not folders, since any folder
// may be a volume of its own.
type swap struct {
	dataDir string
	work    string // This folder holds the new data.
	kept    string // This folder receives the old data.
	moves   []move
	notes   []string
}

type move struct{ from, to string }

func (s *swap) plan(from, to string) { s.moves = append(s.moves, move{from, to}) }

func (s *swap) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// run makes every move, or undoes them all. If the process dies, datadir.RestoringFile stays, and keeps a
// hub from starting on a mixture of old and new.
func (s *swap) run() error {
	if err := syncTree(s.work); err != nil {
		return err
	}
	marker := filepath.Join(s.dataDir, datadir.RestoringFile)
	wasWhole := !occupied(marker)
	if err := atomicfile.Write(marker, []byte("The old data is in "+s.kept+"\n"), 0o600); err != nil {
		return err
	}
	for done, m := range s.moves {
		err := m.run()
		if err == nil {
			continue
		}
		if undoing := undo(s.moves[:done]); undoing != nil {
			return fmt.Errorf("%w; putting the old data back failed too (%w), and the rest of it is in %s", err, undoing, s.kept)
		}
		if left, listing := list(s.kept, nil); listing == nil && len(left) == 0 {
			_ = os.RemoveAll(s.kept) // It holds only empty folders.
		}
		if wasWhole {
			err = errors.Join(err, os.Remove(marker))
		}
		return fmt.Errorf("%w\nThe old data was put back", err)
	}
	return os.Remove(marker)
}

func undo(done []move) error {
	var errs []error
	for _, m := range slices.Backward(done) {
		errs = append(errs, move{m.to, m.from}.run())
	}
	return errors.Join(errs...)
}

// run moves one file or folder. It fails if the destination exists.
func (m move) run() error {
	if occupied(m.to) {
		return fmt.Errorf("%s is in the way: move it, and restore again", m.to)
	}
	if err := makeParents(m.to); err != nil {
		return err
	}
	if err := os.Rename(m.from, m.to); err != nil {
		if info, statErr := os.Stat(m.from); statErr != nil || info.IsDir() {
			return err
		}
		if err := m.acrossDisks(); err != nil {
			return err
		}
	}
	giveToFolderOwner(m.to)
	return nil
}

func (m move) acrossDisks() error {
	if err := copyFile(m.from, m.to); err != nil {
		return err
	}
	err := syncFile(m.to)
	if err == nil {
		err = os.Remove(m.from)
	}
	if err != nil {
		return errors.Join(err, os.Remove(m.to))
	}
	return nil
}

func makeParents(path string) error {
	parent := filepath.Dir(path)
	if occupied(parent) || parent == path {
		return nil
	}
	if err := makeParents(parent); err != nil {
		return err
	}
	if err := os.Mkdir(parent, 0o700); err != nil {
		return err
	}
	giveToFolderOwner(parent)
	return nil
}

// purgedDir is where nats-server puts a stream's old files. It deletes them in the background, even after a shutdown.
const purgedDir = "__msgs__"

func syncTree(dir string) error {
	files, err := list(dir, func(name string) bool { return name == streamsPart || filepath.Base(name) == purgedDir })
	for _, f := range files {
		err = errors.Join(err, syncFile(filepath.Join(dir, f.name)))
	}
	return err
}
