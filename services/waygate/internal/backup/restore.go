package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/process"
)

const (
	envFile = ".env"
	// memoryDir holds the chat agent's memory. It is often a repository with people's own files too, so a
	// restore keeps the files there that the archive does not replace.
	memoryDir = "memory/"
)

// Restored says what a restore did.
type Restored struct {
	Manifest
	// Notes are sentences for the operator.
	Notes []string
}

// Restore replaces the data folder's content with an archive's. The caller must hold the folder's lock.
// Nothing is deleted: the old content is moved to a folder of its own.
func Restore(ctx context.Context, p *process.Process, archive io.Reader) (Restored, error) {
	dataDir := p.Settings.DataDir()
	giveToFolderOwner(filepath.Join(dataDir, datadir.LockFile))
	work, err := newWorkDir(dataDir)
	if err != nil {
		return Restored{}, err
	}
	defer os.RemoveAll(work)
	manifest, err := prepare(ctx, p, archive, work)
	if err != nil {
		return Restored{}, fmt.Errorf("%w\nNothing in the data folder was changed", err)
	}
	s := &swap{dataDir: dataDir, work: work, kept: unusedName(filepath.Join(dataDir, keptPrefix+time.Now().Format("20060102-150405")))}
	s.noteRevived(ctx)
	if err := errors.Join(s.planDataFolder(), s.planOutside(p.Settings)); err != nil {
		return Restored{}, err
	}
	if err := s.run(); err != nil {
		return Restored{}, err
	}
	if dir := SnapshotsDir(p.Settings); dir != "" {
		s.note("The world snapshots in %s were kept.", dir)
	}
	if occupied(s.kept) {
		s.note("What was there before is in %s. Delete that once all is well.", s.kept)
	}
	return Restored{manifest, s.notes}, nil
}

// prepare unpacks an archive into the work folder. It loads the streams into a new store there, or into the
// operator's own server.
func prepare(ctx context.Context, p *process.Process, archive io.Reader, work string) (Manifest, error) {
	manifest, err := unpack(ctx, archive, work)
	if err != nil || len(manifest.Streams) == 0 {
		return manifest, err
	}
	for _, name := range manifest.Streams {
		if !hub.OwnsStream(name) || strings.ContainsAny(name, `/\.`) {
			return manifest, fmt.Errorf("the archive has the stream %.80q, which this Waygate does not know: upgrade Waygate", name)
		}
	}
	streams := filepath.Join(work, streamsPart)
	if usesOwnServer(p.Settings) {
		if err := checkFormats(filepath.Join(work, dataPart), p.Logger); err != nil {
			return manifest, err
		}
		return manifest, loadOnOwnServer(ctx, p.Settings, streams, manifest.Streams)
	}
	store, err := hub.NewStore(filepath.Join(work, dataPart), p.Logger)
	if err != nil {
		return manifest, err
	}
	defer store.Close()
	if err := loadStreams(ctx, hubstore.Storage{JS: store.JS}, streams, manifest.Streams); err != nil {
		return manifest, err
	}
	return manifest, store.KeepSize(ctx)
}

// checkFormats refuses the data of a later release's hub, which a server of the operator's would accept
// without an error. It opens a store only because that checks the files' versions.
func checkFormats(staged string, logger *slog.Logger) error {
	store, err := hub.NewStore(staged, logger)
	if err != nil {
		return err
	}
	store.Close()
	return os.RemoveAll(filepath.Join(staged, hub.StreamsDir))
}

// loadOnOwnServer loads the streams into the operator's own server. It refuses a server that already has
// any of Waygate's, since those could not be set aside.
func loadOnOwnServer(ctx context.Context, settings config.Settings, dir string, names []string) error {
	storage, err := dialOwnServer(ctx, settings)
	if err != nil {
		return err
	}
	defer storage.JS.Conn().Close()
	there, err := ownStreams(ctx, storage.JS)
	if err != nil {
		return err
	}
	if len(there) > 0 {
		return fmt.Errorf("the NATS server already has %s, and a restore deletes nothing: back them up, "+
			"remove them with `nats stream rm`, and restore again", strings.Join(there, ", "))
	}
	return loadStreams(ctx, storage, dir, names)
}

// planDataFolder plans the moves that take the old data out of the data folder, and then put the new data in.
func (s *swap) planDataFolder() error {
	staged := filepath.Join(s.work, dataPart)
	if err := s.spareSettings(staged); err != nil {
		return err
	}
	if hasNone, err := keepClosed(s.dataDir, staged); err != nil {
		return err
	} else if hasNone {
		s.note("The archive has no tokens, and HTTP clients still need one: make it with `waygate token create NAME --role ROLE`.")
	}
	old, err := dataNames(s.dataDir)
	if err != nil {
		return err
	}
	restored, err := dataNames(staged)
	if err != nil {
		return err
	}
	stays := func(name string) bool {
		// An archive without avatars leaves their database in place, so its key must stay too.
		staysUnlessReplaced := strings.HasPrefix(name, memoryDir) || name == datadir.AvatarsKeys
		return name == envFile || staysUnlessReplaced && !occupied(filepath.Join(staged, name))
	}
	for _, name := range slices.DeleteFunc(old, stays) {
		s.plan(filepath.Join(s.dataDir, name), filepath.Join(s.kept, name))
	}
	for _, name := range restored {
		s.plan(filepath.Join(staged, name), filepath.Join(s.dataDir, name))
	}
	return nil
}

// dataNames returns the files of a data folder, its streams as one folder, and their checkpoint.
func dataNames(dir string) (names []string, err error) {
	files, err := listData(dir)
	for _, f := range files {
		names = append(names, f.name)
	}
	if hub.HasStore(dir) {
		names = append(names, hub.StreamsDir)
	}
	if occupied(filepath.Join(dir, hub.CheckpointFile)) {
		names = append(names, hub.CheckpointFile)
	}
	return names, err
}

// spareSettings keeps this machine's own .env. If the archive's differs, it is restored as .env.restored.
func (s *swap) spareSettings(staged string) error {
	own, archived := filepath.Join(s.dataDir, envFile), filepath.Join(staged, envFile)
	if !occupied(own) || !occupied(archived) {
		return nil
	}
	a, errOwn := os.ReadFile(own)
	b, errArchived := os.ReadFile(archived)
	if errOwn == nil && errArchived == nil && bytes.Equal(a, b) {
		return os.Remove(archived)
	}
	s.note("%s was kept, and the archive's is beside it as %s.restored.", own, envFile)
	return os.Rename(archived, archived+".restored")
}

// planOutside plans the moves of the files in outsideSettings. They go where this machine's settings say,
// and never to a path from the archive.
func (s *swap) planOutside(settings config.Settings) error {
	for _, name := range outsideSettings {
		staged := filepath.Join(s.work, outsidePart, name)
		if !occupied(staged) {
			continue
		}
		path, err := outsidePath(settings, name)
		if err != nil {
			return fmt.Errorf("setting %s: %w", name, err)
		}
		if path == "" {
			path = filepath.Join(s.dataDir, "restored", strings.ToLower(strings.TrimSuffix(name, "_PATH"))+".md")
			s.note("%s is not set here, so its file is at %s. Set it to that, or move the file.", name, path)
		}
		if target, err := filepath.EvalSymlinks(path); err == nil && !datadir.Within(s.dataDir, path) {
			path = target
			s.plan(path, filepath.Join(s.kept, outsidePart, name))
		}
		s.plan(staged, path)
	}
	return nil
}

// occupied reports whether anything is at path. A dangling link counts, since a move must not replace it.
func occupied(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func unusedName(base string) string {
	name := base
	for n := 2; occupied(name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
