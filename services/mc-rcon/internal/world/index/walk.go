package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Coverage says what a query found to search in its area.
type Coverage struct {
	// Finished and Unfinished are set if the area has such chunks of terrain.
	Finished, Unfinished bool
	// Outdated counts the finished chunks from before 1.13, whose blocks have no names.
	Outdated int
	Damage   world.Damage
}

// NoLand reports whether the area is known to have no finished chunk. A damaged one may be finished.
func (c Coverage) NoLand() bool { return !c.Finished && c.Damage.DamagedTotal == 0 }

// A walk is one query's pass over one view of a folder's regions.
type walk[T any] struct {
	view view[T]
	scan world.Scan
	// needsBlocks reports a chunk whose blocks cannot be decoded as damaged.
	needsBlocks bool
	// alsoLoad, if set, gives another key to load with each region's record.
	alsoLoad func(world.RegionPos) string
	// visit is called for each region that touches the area, and again for each chunk in the
	// area that had to be read from its file.
	visit func(part[T]) error

	coverage Coverage
	folder   *folder
	reader   *world.ChunkReader
}

// A part is a view of some chunks of one region.
type part[T any] struct {
	*record[T]
	region world.RegionPos
	// summary is set if the chunks have just been summarized.
	summary *regionSummary
	// also is the stored value under the walk's other key.
	also []byte
}

// run walks some folders of a dimension.
func (w *walk[T]) run(ctx context.Context, x *Index, dimension *world.Dimension, folders ...string) (_ Coverage, err error) {
	for _, name := range folders {
		if w.folder, err = x.openFolder(dimension, name, world.Workers()); err != nil {
			return Coverage{}, err
		}
		w.reader = dimension.FolderReader(name)
		defer w.reader.Close()
		regions := slices.DeleteFunc(slices.Clone(w.folder.regions), func(pos world.RegionPos) bool { return !w.scan.Area.Touches(pos.Box()) })
		for first := 0; first < len(regions); first += batchSize {
			if err := w.visitBatch(ctx, regions, first); err != nil {
				return Coverage{}, err
			}
		}
	}
	return w.coverage, nil
}

// visitBatch visits the batch of regions that begins at first.
func (w *walk[T]) visitBatch(ctx context.Context, regions []world.RegionPos, first int) error {
	// The summaries are saved even if the query was cancelled, so that the next one can use them.
	// An error is ignored, because it only makes the next query slower.
	defer func() { _ = w.folder.save() }()
	batch := regions[first:min(first+batchSize, len(regions))]
	var keys []string
	for _, pos := range batch {
		if keys = append(keys, w.view.key(pos)); w.alsoLoad != nil {
			keys = append(keys, w.alsoLoad(pos))
		}
	}
	stored := w.folder.load(keys...)
	for i, pos := range batch {
		if err := cmp.Or(w.visitRegion(ctx, pos, stored), ctx.Err()); err != nil {
			return err
		}
		w.scan.Progress.Report(first+i+1, len(regions), "Reading "+w.folder.name+" files")
	}
	return nil
}

func (w *walk[T]) visitRegion(ctx context.Context, pos world.RegionPos, stored map[string][]byte) error {
	found, summary, err := current(ctx, w.folder, w.view, pos, stored[w.view.key(pos)])
	if err != nil {
		w.coverage.Damage.Add(world.DamagedFile(pos.File(w.folder.name), err))
		return ctx.Err()
	}
	whole := part[T]{record: found, region: pos, summary: summary}
	if w.alsoLoad != nil {
		whole.also = stored[w.alsoLoad(pos)]
	}
	if err := w.visitPart(whole); err != nil {
		return err
	}
	for chunk := range found.Unread.chunks(pos, w.scan.Area) {
		if err := cmp.Or(ctx.Err(), w.visitUnread(chunk)); err != nil {
			return err
		}
	}
	return nil
}

// visitUnread visits a chunk that the stored view does not cover.
func (w *walk[T]) visitUnread(pos world.ChunkPos) error {
	chunk, err := w.coverage.Damage.ReadChunk(w.reader, pos)
	if chunk == nil {
		return err
	}
	summarized, err := w.folder.workers[0].summarize(chunk, w.folder.name)
	if err != nil && w.needsBlocks {
		w.coverage.Damage.Add(world.DamagedChunk(w.folder.name, pos, err))
	}
	summary := &regionSummary{chunks: []*chunkSummary{summarized}}
	return w.visitPart(part[T]{record: w.view.record(summary), region: pos.Region(), summary: summary})
}

func (w *walk[T]) visitPart(p part[T]) error {
	if w.folder.name == world.TerrainFolder {
		w.coverage.Finished = w.coverage.Finished || p.Finished.touches(p.region, w.scan.Area)
		w.coverage.Unfinished = w.coverage.Unfinished || p.Unfinished.touches(p.region, w.scan.Area)
		for range p.Outdated.chunks(p.region, w.scan.Area) {
			w.coverage.Outdated++
		}
	}
	return w.visit(p)
}
