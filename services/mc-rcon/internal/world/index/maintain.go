package index

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const (
	// checkInterval is how often Maintain looks whether the server has saved.
	checkInterval = time.Minute
	// restFactor is how many times as long Maintain rests as it has worked, so that it takes at
	// most a fifth of one core. A lower priority for its thread would hold up the whole process
	// whenever the garbage collector waits for that thread.
	restFactor = 4
)

// Maintain keeps the index of a world up to date until ctx ends, so that queries find little to
// do. It only reads files, and never asks the server to save. While the server does not save, it
// costs one look at the world's folder each minute. worldDir returns "" if there is no world.
func (x *Index) Maintain(ctx context.Context, worldDir func() string) {
	var lastSave, lastUpdate time.Time
	for pause.For(ctx, checkInterval) == nil {
		dir := worldDir()
		if dir == "" {
			continue
		}
		w, err := world.Open(dir)
		if err != nil {
			continue // The server may not have made its world yet.
		}
		saved, _ := w.Saved()
		if saved.Equal(lastSave) {
			continue
		}
		lastSave = saved
		if start := x.now(); x.update(ctx, w, lastUpdate) == nil {
			lastUpdate = start.Add(-settleTime)
		}
	}
}

// update summarizes the files that were modified after a time. It leaves a file that was
// restored with an older time, and a folder that cannot be read, to the next query.
func (x *Index) update(ctx context.Context, w *world.World, since time.Time) error {
	for _, id := range w.Dimensions() {
		dimension, err := w.Dimension(id)
		if err != nil {
			continue
		}
		for _, name := range []string{world.TerrainFolder, world.EntitiesFolder} {
			f, err := x.openFolder(dimension, name, 1)
			if err != nil {
				continue
			}
			if err := f.update(ctx, since); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *folder) update(ctx context.Context, since time.Time) error {
	modified := slices.DeleteFunc(slices.Clone(f.regions), func(pos world.RegionPos) bool {
		info, err := os.Stat(filepath.Join(f.dimension.Dir(), pos.File(f.name)))
		return err != nil || info.ModTime().Before(since)
	})
	// The first batch is one region, so that little work is lost if the index cannot be written.
	for size := 1; len(modified) > 0; size = batchSize {
		batch := modified[:min(size, len(modified))]
		modified = modified[len(batch):]
		var keys []string
		for _, pos := range batch {
			keys = append(keys, entitiesView.key(pos)) // All views are saved together, so any one shows their state.
		}
		stored := f.load(keys...)
		for i, pos := range batch {
			start := time.Now()
			if _, summary, _ := current(ctx, f, entitiesView, pos, stored[keys[i]]); summary != nil {
				_ = pause.For(ctx, restFactor*time.Since(start)) // The next step checks ctx.
			}
			if ctx.Err() != nil {
				break
			}
		}
		if err := cmp.Or(f.save(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
