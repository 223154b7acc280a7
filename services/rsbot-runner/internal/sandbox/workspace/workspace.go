// Package workspace keeps an avatar's folder on the host: its bot folder, its
// TASK.md and its engine's state. The avatar writes there, so nothing in it is trusted.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/safefs"
)

// These are keys in a snapshot, and also paths in the host's folder.
const (
	TaskFile    = "TASK.md"
	LabLogFile  = botFolder + "/lab_log.md"
	FriendsFile = botFolder + "/friends.md"
	// OfferFolder starts the keys of the scripts that the avatar offers to the library.
	OfferFolder = botFolder + "/" + offersName + "/"
)

const (
	botFolder  = "bot"
	homeFolder = "home"
	offersName = "offered-skills"
)

// Workspace is one avatar's folder. It holds nothing open. Only Snapshot and
// SetTask may be called while a sandbox uses it.
type Workspace struct{ dir, name string }

// Open opens the workspace in dir. It creates any folder or note that is missing, or that was
// replaced by another type of file.
func Open(dir, name string) (*Workspace, error) {
	if err := avatar.CheckName(name); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{dir: dir, name: name}
	if err := w.repair(); err != nil {
		return nil, fmt.Errorf("preparing the workspace in %s: %w", dir, err)
	}
	return w, nil
}

// repair makes the workspace's folders and notes wherever they are missing, or are something else.
func (w *Workspace) repair() error {
	// Make the top folder private, to keep the host's other users out whatever modes the avatar
	// sets inside it.
	if err := errors.Join(os.MkdirAll(w.dir, 0o700), os.Chmod(w.dir, 0o700)); err != nil {
		return err
	}
	for _, folder := range []string{homeFolder, path.Clean(OfferFolder)} {
		made, err := w.openFolder(folder, safefs.MakeFolder)
		if err != nil {
			return err
		}
		made.Close()
	}
	for key, initial := range map[string]string{
		TaskFile:    taskTitle,
		LabLogFile:  "# " + w.name + "'s lab log\n",
		FriendsFile: "# " + w.name + "'s friends\n",
	} {
		file, err := w.openToWrite(key, initial)
		if err != nil {
			return err
		}
		file.Close()
	}
	return nil
}

// openFolder opens a folder of the workspace, taking each step with safefs.Enter or safefs.MakeFolder.
func (w *Workspace) openFolder(folder string, step func(*os.Root, string) (*os.Root, error)) (*os.Root, error) {
	dir, err := os.OpenRoot(w.dir)
	if err != nil || folder == "." {
		return dir, err
	}
	for name := range strings.SplitSeq(folder, "/") {
		inner, err := step(dir, name)
		dir.Close()
		if err != nil {
			return nil, err
		}
		dir = inner
	}
	return dir, nil
}

func (w *Workspace) openToRead(key string) (*os.File, error) {
	dir, err := w.openFolder(path.Dir(key), safefs.Enter)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return safefs.Open(dir, path.Base(key), os.O_RDONLY)
}

// openToWrite opens a regular file. One that has to be made holds initial.
func (w *Workspace) openToWrite(key, initial string) (*os.File, error) {
	dir, err := w.openFolder(path.Dir(key), safefs.MakeFolder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if err := safefs.MakeFile(dir, path.Base(key), []byte(initial)); err != nil {
		return nil, err
	}
	return safefs.Open(dir, path.Base(key), os.O_RDWR)
}

// overwrite changes a file in place. A running sandbox would go on seeing the old TASK.md after a rename.
func overwrite(file *os.File, data []byte) error {
	if _, err := file.WriteAt(data, 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(data)))
}

// ResetHome gives the engine a fresh state, with no sessions.
func (w *Workspace) ResetHome() error { return w.reset(homeFolder) }

// Trim deletes all that a Snapshot leaves out, the engine's state included. It rescues a workspace that is over
// its disk limit, where no turn can start.
func (w *Workspace) Trim() error {
	files, _, err := w.Snapshot()
	if err != nil {
		return err
	}
	if err := w.reset(homeFolder, botFolder, TaskFile); err != nil {
		return err
	}
	return w.Restore(files)
}

// reset deletes some of the workspace's entries, and makes them afresh.
func (w *Workspace) reset(names ...string) error {
	for _, name := range names {
		if err := Remove(filepath.Join(w.dir, name)); err != nil {
			return err
		}
	}
	return w.repair()
}

// Remove deletes a workspace, whatever is in it. It need not exist.
func Remove(dir string) error {
	dir = filepath.Clean(dir)
	above, err := os.OpenRoot(filepath.Dir(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer above.Close()
	return safefs.Remove(above, filepath.Base(dir))
}
