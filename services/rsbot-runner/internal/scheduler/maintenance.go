package scheduler

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/game/saves"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	maintenanceEvery = 3 * time.Second
	pruneEvery       = time.Hour
)

// runMaintenance does the periodic work until ctx ends. It records pending spend, copies the skill library to
// disk, updates the hiscores, removes deleted avatars' workspaces and prunes old rows.
func (s *Scheduler) runMaintenance(ctx context.Context) {
	scripts := libraryFolder{dir: s.Setup.Library, store: s.Store}
	// Without a host name, the path alone names the folder.
	host, _ := os.Hostname()
	folder := store.SavesFolder{Name: host + ":" + s.Setup.SavesDir, Authoritative: s.Setup.Supervises()}
	scores := hiscoreUpdater{folder: folder, dir: s.Setup.SavesDir, store: s.Store, read: map[string]time.Time{}}
	var pruned time.Time
	store.RepeatChore(ctx, s.Logger, maintenanceEvery, "do the runner's maintenance", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		generations, err := s.Store.Generations(ctx)
		if err != nil {
			return err
		}
		s.avatars.Store(&generations)
		err = errors.Join(s.SpendQueue.Flush(ctx), scripts.sync(ctx), scores.update(ctx, generations),
			play.RemoveDeletedWorkspaces(s.Setup.Workspaces, generations, s.names()))
		if time.Since(pruned) > pruneEvery {
			pruned, err = time.Now(), errors.Join(err, s.Store.Prune(ctx))
		}
		return err
	})
}

// hiscoreUpdater copies avatars' skills from the engine's saves to the hiscores.
type hiscoreUpdater struct {
	folder store.SavesFolder
	dir    string
	store  *store.Store
	// read is the modification time of the last save that was stored, by avatar and generation. It is zero for a save that has gone.
	read map[string]time.Time
}

// update stores the skills of each save that has changed, and drops those of one that has gone. For a save that is
// damaged or half written, the last good reading stays.
func (s hiscoreUpdater) update(ctx context.Context, generations map[string]string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(generations)) {
		generation := generations[name]
		info, statErr := os.Stat(filepath.Join(s.dir, name+".sav"))
		read, known := s.read[name+generation]
		gone := errors.Is(statErr, fs.ErrNotExist)
		if generation == "" || (gone && known && read.IsZero()) || (statErr == nil && known && info.ModTime().Equal(read)) {
			continue
		}
		if gone {
			removeErr := s.store.RemoveScore(ctx, s.folder, name)
			if err = errors.Join(err, removeErr); removeErr == nil {
				s.read[name+generation] = time.Time{}
			}
			continue
		}
		save, readErr := saves.Read(s.dir, name)
		if readErr != nil || statErr != nil {
			err = errors.Join(err, readErr)
			continue
		}
		stored, storeErr := s.store.SetScore(ctx, s.folder, store.Score{Avatar: name, Skills: save.Skills, Saved: info.ModTime()})
		if stored {
			s.read[name+generation] = info.ModTime()
		}
		err = errors.Join(err, storeErr)
	}
	return err
}
