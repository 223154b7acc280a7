package play

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const markVersion = 1

// mirror keeps an avatar's workspace on this runner in step with the copy of its notes and scripts in the
// database. The portal reads that copy, and another runner restores the workspace from it.
type mirror struct {
	claim             store.Claim
	name              string
	dir, markPath     string
	clientCache       string
	revision          int64
	savedFingerprints map[string][sha256.Size]byte
	// skipped are the first of the files that the last save left out, by the paths that the agent sees.
	skipped []string
	// restored is true if the workspace was made from the database alone.
	restored bool
}

// revisionMark is a file that says which revision of the saved files a workspace is based on. It is outside the
// sandbox.
type revisionMark struct {
	V        int   `json:"v"`
	Revision int64 `json:"revision"`
}

// openMirror opens an avatar's workspace, and restores its files if the database has another revision of them.
func openMirror(ctx context.Context, claim store.Claim, workspaces string, memory store.AgentState) (*mirror, error) {
	top := filepath.Join(workspaces, claim.Name()+"-"+memory.Generation)
	m := &mirror{
		claim: claim, name: claim.Name(), revision: memory.FilesRevision,
		dir: filepath.Join(top, "workspace"), markPath: filepath.Join(top, "stamp.json"), clientCache: filepath.Join(top, "client"),
	}
	if err := os.MkdirAll(m.clientCache, 0o700); err != nil {
		return nil, err
	}
	var local revisionMark
	if err := datadir.Load(m.markPath, markVersion, &local); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	_, err := os.Stat(m.dir)
	m.restored = errors.Is(err, fs.ErrNotExist)
	if local.Revision == m.revision && !m.restored {
		return m, nil
	}
	files, err := queryWithRetry(ctx, claim.Files)
	if err != nil {
		return nil, err
	}
	space, err := m.open()
	if err != nil {
		return nil, err
	}
	if err := space.Restore(files); err != nil {
		return nil, fmt.Errorf("cannot bring the avatar's files to this runner: %w", err)
	}
	return m, m.saveMark(m.revision)
}

func (m *mirror) saveMark(revision int64) error {
	return datadir.Save(m.markPath, revisionMark{markVersion, revision})
}

// trim shrinks a workspace that is over its disk limit. Trimming deletes the notes and writes them
// back, so the revision mark is removed while it runs. After a crash in between, openMirror then
// restores the notes instead of saving empty ones over them.
func (m *mirror) trim(space *workspace.Workspace) error {
	if err := os.Remove(m.markPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := space.Trim(); err != nil {
		return err
	}
	return m.saveMark(m.revision)
}

// open returns the workspace, after repairing whatever the last turn broke in it.
func (m *mirror) open() (*workspace.Workspace, error) { return workspace.Open(m.dir, m.name) }

// save copies the workspace's files to the database if any has changed, and returns them.
func (m *mirror) save(ctx context.Context, space *workspace.Workspace) (map[string][]byte, error) {
	files, skipped, err := space.Snapshot()
	if err != nil {
		return nil, err
	}
	m.skipped = nil
	for _, key := range skipped {
		m.skipped = append(m.skipped, space.PathOf(key))
	}
	fingerprints := map[string][sha256.Size]byte{}
	for path, content := range files {
		fingerprints[path] = sha256.Sum256(content)
	}
	if maps.Equal(fingerprints, m.savedFingerprints) {
		return files, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	if err := m.claim.SaveFiles(ctx, m.revision+1, files); err != nil {
		return files, err
	}
	m.revision, m.savedFingerprints = m.revision+1, fingerprints
	return files, m.saveMark(m.revision)
}

// RemoveDeletedWorkspaces removes the workspaces of deleted avatars, apart from any still being played. It keeps
// one whose name the database has never had, in case that is the wrong database.
func RemoveDeletedWorkspaces(workspaces string, generations map[string]string, playing []string) error {
	entries, err := os.ReadDir(workspaces)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		name, generation, _ := strings.Cut(entry.Name(), "-")
		if present, known := generations[name]; known && present != generation && !slices.Contains(playing, name) {
			err = errors.Join(err, workspace.Remove(filepath.Join(workspaces, entry.Name())))
		}
	}
	return err
}

const (
	skippedNamed = 5
	skippedEvery = time.Hour
)

// skippedNotice decides when to tell the agent about files that are not copied to the database: only if one is
// new, and at most once an hour.
type skippedNotice struct {
	told []string
	at   time.Time
}

// note returns what to tell the agent about the skipped paths now, or "".
func (l *skippedNotice) note(paths []string, now time.Time) string {
	fresh := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(l.told, path) })
	if len(fresh) == 0 || now.Sub(l.at) < skippedEvery {
		return ""
	}
	l.told, l.at = paths, now
	var names []string
	for _, path := range fresh[:min(len(fresh), skippedNamed)] {
		names = append(names, fmt.Sprintf("%.80q", path))
	}
	if len(fresh) > skippedNamed {
		names = append(names, "and more")
	}
	return fmt.Sprintf("Not backed up, and so lost at a move to another runner, a restore or the disk limit: %s. Waygate keeps %d plain files of up to %d KB, and %d MB in all.",
		strings.Join(names, ", "), workspace.MaxFiles, workspace.MaxFileBytes>>10, workspace.MaxTotalBytes>>20)
}
