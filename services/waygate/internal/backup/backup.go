package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/version"
	rsbotrunner "github.com/waygate/waygate/services/rsbot-runner"
	"github.com/waygate/waygate/services/waygate/internal/local"
)

const (
	// hubPatience is how long a hub may take to finish starting or stopping.
	hubPatience = time.Minute
	// maxCopies limits how many times a file is copied while it keeps changing.
	maxCopies = 5
)

// ErrAvatars is wrapped by Write when there are avatars, and their database cannot be read.
var ErrAvatars = errors.New("cannot copy the avatars' database")

// Write writes an archive of all the data that p's settings point to, whether Waygate is running or not.
func Write(ctx context.Context, p *process.Process, w io.Writer) (Manifest, error) {
	manifest := Manifest{V: formatVersion, Waygate: version.String(), Created: time.Now().UTC().Truncate(time.Second)}
	dataDir := p.Settings.DataDir()
	if err := errors.Join(datadir.Create(dataDir), datadir.CheckWhole(dataDir)); err != nil {
		return manifest, err
	}
	work, err := newWorkDir(dataDir)
	if err != nil {
		return manifest, err
	}
	defer os.RemoveAll(work)

	for giveUp := time.Now().Add(hubPatience); ; {
		manifest.Streams, err = gatherStreams(ctx, p, filepath.Join(work, streamsPart))
		if !errors.Is(err, local.ErrStarting) || ctx.Err() != nil || time.Now().After(giveUp) {
			break
		}
	}
	if err != nil {
		return manifest, err
	}
	if manifest.unsettled, err = copyUntilSettled(dataDir, filepath.Join(work, dataPart), listData); err != nil {
		return manifest, err
	}
	if err := gatherOutside(p.Settings, work); err != nil {
		return manifest, err
	}
	if err := gatherAvatars(ctx, p, work); err != nil {
		return manifest, fmt.Errorf("%w: %w", ErrAvatars, err)
	}
	files, err := list(work, func(name string) bool { return name == streamsPart })
	if err != nil {
		return manifest, err
	}
	if manifest.Files = len(files); manifest.Files == 0 && len(manifest.Streams) == 0 {
		return manifest, fmt.Errorf("there is nothing to back up in %s: set WAYGATE_DATA to Waygate's data folder", dataDir)
	}
	return manifest, pack(ctx, w, manifest, work)
}

// gatherAvatars adds a dump of the database, unless one that was restored has yet to be loaded.
func gatherAvatars(ctx context.Context, p *process.Process, work string) error {
	dump := filepath.Join(work, dataPart, filepath.FromSlash(datadir.AvatarsDump))
	if occupied(dump) {
		return nil
	}
	return rsbotrunner.BackUp(ctx, p.Settings, p.Logger, dump)
}

// gatherStreams copies the streams into dir, and returns their names. It reads them from the running hub,
// or else from the operator's own server, or else from the stopped hub's store.
func gatherStreams(ctx context.Context, p *process.Process, dir string) ([]string, error) {
	unlock, err := datadir.Lock(p.Settings.DataDir())
	if errors.Is(err, datadir.ErrLocked) {
		return gatherFromHub(ctx, p, dir)
	}
	if err != nil {
		return nil, err
	}
	defer unlock() //nolint:errcheck // the lock ends with the process in any case

	switch {
	case usesOwnServer(p.Settings):
		if err := checkWhole(ctx, p.Settings.DataDir(), false); err != nil {
			return nil, err
		}
		storage, err := dialOwnServer(ctx, p.Settings)
		if err != nil {
			return nil, err
		}
		defer storage.JS.Conn().Close()
		if err := checkNoneMissing(ctx, storage.JS); err != nil {
			return nil, err
		}
		return saveStreams(ctx, storage.JS, dir)
	case hub.HasStore(p.Settings.DataDir()):
		defer ReturnHubFiles(p.Settings.DataDir())
		store, err := hub.OpenStore(p.Settings.DataDir(), p.Logger)
		if err != nil {
			return nil, err
		}
		defer store.Close()
		if err := checkWhole(ctx, p.Settings.DataDir(), true); err != nil {
			return nil, err
		}
		return saveStreams(ctx, store.JS, dir)
	default:
		// There are no streams. Either this machine only runs spokes, or its store is lost, which checkWhole reports.
		return nil, checkWhole(ctx, p.Settings.DataDir(), false)
	}
}

func gatherFromHub(ctx context.Context, p *process.Process, dir string) ([]string, error) {
	conn, err := local.New(p).Dial()
	if errors.Is(err, local.ErrNotRunning) {
		err = local.ErrStarting // The hub has just stopped.
	}
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := errors.Join(checkWhole(ctx, p.Settings.DataDir(), true), hub.CheckFiles(p.Settings.DataDir())); err != nil {
		return nil, err
	}
	js, _ := jetstream.New(conn, jetstream.WithDefaultTimeout(stepTimeout)) // New fails only on an invalid option.
	names, err := saveStreams(ctx, js, dir)
	if err != nil && (conn.FlushTimeout(stepTimeout) != nil || errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, nats.ErrNoResponders)) {
		// A background Waygate stops when it is idle, so Write tries again.
		err = fmt.Errorf("%w: %w", local.ErrStarting, err)
	}
	return names, err
}

// usesOwnServer reports whether NATS_URL is where the streams are, and not one service's login.
func usesOwnServer(settings config.Settings) bool {
	login, _ := bus.ParseLogin(settings["NATS_URL"]) // An invalid URL is reported when it is dialled.
	return settings["NATS_URL"] != "" && bus.ParseUser(login.User) == bus.Identity{}
}

func dialOwnServer(ctx context.Context, settings config.Settings) (hubstore.Storage, error) {
	conn, err := bus.Dial(settings["NATS_URL"], slog.New(slog.DiscardHandler), nats.NoReconnect())
	if err != nil {
		return hubstore.Storage{}, err
	}
	storage, err := hub.ExternalStorage(ctx, conn, settings)
	if err != nil {
		conn.Close()
	}
	return storage, err
}

// gatherOutside copies the files of outsideSettings that are not in the data folder.
func gatherOutside(settings config.Settings, work string) error {
	for _, name := range outsideSettings {
		path, err := outsidePath(settings, name)
		if err == nil && path != "" && !datadir.Within(settings.DataDir(), path) {
			err = copyFile(path, filepath.Join(work, outsidePart, name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("setting %s: %w", name, err)
		}
	}
	return nil
}

// copyUntilSettled copies the files that listFiles finds in a folder, and then again those that changed
// meanwhile, so that related files agree. It returns the names of any that still change after maxCopies.
// Each single file is consistent in any case, because Waygate replaces files and never edits them.
func copyUntilSettled(from, to string, listFiles func(dir string) ([]file, error)) (unsettled []string, err error) {
	var copied []file
	for copies := 0; ; copies++ {
		files, err := listFiles(from)
		if err != nil {
			return nil, err
		}
		changed := differing(copied, files)
		if len(changed) == 0 || copies == maxCopies {
			return changed, nil
		}
		for _, name := range changed {
			if err := os.RemoveAll(filepath.Join(to, name)); err != nil {
				return nil, err
			}
		}
		// Copying comes after all removals, because a file may have become a folder.
		for _, f := range files {
			if _, isChanged := slices.BinarySearch(changed, f.name); !isChanged {
				continue
			}
			// The next listing shows a file that has gone or become a folder since this one.
			err := copyFile(filepath.Join(from, f.name), filepath.Join(to, f.name))
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EISDIR) && !errors.Is(err, syscall.ENOTDIR) {
				return nil, err
			}
		}
		copied = files
	}
}

// differing returns the names of the files that were added, changed or removed between two listings, in order.
func differing(before, after []file) (names []string) {
	listings := map[file]int{}
	for _, f := range slices.Concat(before, after) {
		listings[f]++
	}
	for f, count := range listings {
		if count == 1 {
			names = append(names, f.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
