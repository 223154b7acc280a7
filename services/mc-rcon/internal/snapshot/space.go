package snapshot

import (
	"context"

	"github.com/dustin/go-humanize"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// The space that a snapshot leaves free is a tenth of the world's size, within these bounds.
// The disk is often the server's own, and a server that cannot save loses data.
const (
	minReserve = 2 * commitBytes
	maxReserve = 1 << 30
)

func reserveFor(worldBytes int64) int64 { return min(max(worldBytes/10, minReserve), maxReserve) }

// Size returns a count of bytes as people write it, such as "1.2 GB".
func Size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// checkFree fails unless the disk of dir has the bytes free.
func (s Store) checkFree(dir string, needed int64) error {
	measure := s.FreeBytes
	if measure == nil {
		measure = datadir.FreeBytes
	}
	// If the free space cannot be measured, the write goes ahead.
	if free, err := measure(dir); err == nil && free < uint64(needed) {
		return proto.Errorf(proto.Unavailable, "There is not enough disk space: this needs %s in %s, and %s is free. Make room there, or use another disk.", Size(needed), dir, Size(int64(free)))
	}
	return nil
}

// CheckSpace fails if a snapshot of the world is not expected to fit. It counts new files and
// growth in full, and a tenth of any other changed file. Add stops if that was too little.
func (w *Writer) CheckSpace(ctx context.Context, source *world.World) error {
	listed, err := listWorld(source)
	if err != nil {
		return err
	}
	previous, err := w.latestFiles(source.Dir())
	if err != nil {
		return err
	}
	needed := reserveFor(listed.bytes)
	for _, f := range listed.files {
		if old := previous[f.Path]; old.Size != f.Size || !old.Modified.Equal(f.Modified) {
			needed += max(f.Size-old.Size, 0) + min(f.Size, old.Size)/10
		}
	}
	if w.store.checkFree(w.store.Dir, needed) != nil {
		// Prune what an interrupted snapshot may have left. An error is ignored, because the space is
		// checked again below.
		_, _ = w.Prune(ctx, Retention{})
	}
	return w.store.checkFree(w.store.Dir, needed)
}
