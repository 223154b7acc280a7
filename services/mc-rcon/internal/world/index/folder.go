package index

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

const (
	// batchSize is how many regions' records are loaded or saved in one transaction.
	batchSize = 32
	// settleTime is longer than a tick of any file system's clock.
	settleTime = 3 * time.Second
)

// A fileState identifies the contents of a region file.
type fileState struct {
	// Stamp is a hash of the region's position and its file's stamp.
	Stamp uint64
	// Settled is set if the file had not been written for settleTime, so that any later write changes
	// its stamp. Otherwise only the chunks' checksums can show that it is the same.
	Settled bool
}

// matches reports whether a record of this state is sure to describe a file in the current one.
func (s fileState) matches(current fileState) bool { return s.Settled && s.Stamp == current.Stamp }

// A folder is one query's or one update's work on a folder of region files.
type folder struct {
	index     *Index
	dimension *world.Dimension
	name      string // name is world.TerrainFolder or world.EntitiesFolder.
	regions   []world.RegionPos
	workers   []worker
	codec     codec
	unsaved   map[string][]byte
}

// A worker is what one goroutine needs to summarize chunks.
type worker struct {
	decoder region.Decoder
	summarizer
}

func (x *Index) openFolder(dimension *world.Dimension, name string, workers int) (*folder, error) {
	regions, err := dimension.Regions(name, world.Area{})
	return &folder{
		index: x, dimension: dimension, name: name, regions: regions,
		workers: slices.Repeat([]worker{{decoder: region.Decoder{Small: true}}}, workers),
		unsaved: map[string][]byte{},
	}, err
}

func (f *folder) path() string { return filepath.Join(f.dimension.Dir(), f.name) }

func (f *folder) load(keys ...string) map[string][]byte { return f.index.load(f.path(), keys) }

// save stores what has been summarized since the last save.
func (f *folder) save() error {
	if len(f.unsaved) == 0 {
		return nil
	}
	defer clear(f.unsaved)
	exists := make(map[string]bool, len(f.regions))
	for _, pos := range f.regions {
		exists[region.Name(pos.X, pos.Z)] = true
	}
	return f.index.save(f.path(), f.unsaved, func(key string) bool { return exists[path.Base(key)] })
}

// current returns a view of a region file as it is now, given the view's stored value. It also
// returns the summary if it had to make one. Unless ctx has ended, an error means that the file
// cannot be read.
func current[T any](ctx context.Context, f *folder, v view[T], pos world.RegionPos, stored []byte) (*record[T], *regionSummary, error) {
	now := f.index.now()
	file, err := region.Open(filepath.Join(f.dimension.Dir(), pos.File(f.name)))
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	stamp, changed, err := file.Stamp()
	if err != nil {
		return nil, nil, err
	}
	state := fileState{Stamp: xxhash.Sum64(fmt.Append(nil, pos, stamp)), Settled: now.Sub(changed) > settleTime}
	var old record[T]
	isStored := f.codec.decode(stored, &old)
	if isStored && old.State.matches(state) {
		return &old, nil, nil
	}
	summary, err := f.summarizeFile(ctx, file, pos)
	if err != nil {
		return nil, nil, err
	}
	summary.state = state
	// The views are stored only if the file's state has changed. A record that is not settled is never
	// trusted, so there is no need to replace it with another that is not.
	if f.index != nil && (!isStored || old.State != state) {
		for _, each := range storedViews[f.name] {
			f.unsaved[each.key(pos)] = each.encode(&f.codec, summary)
		}
	}
	return v.record(summary), summary, nil
}

// storedChunks returns the stored summaries of a region's chunks, and the state that they are of.
func (f *folder) storedChunks(pos world.RegionPos) ([]*chunkSummary, fileState) {
	var stored record[chunkTable]
	if key := chunksView.key(pos); f.name != world.TerrainFolder || !f.codec.decode(f.load(key)[key], &stored) {
		return nil, fileState{}
	}
	return stored.Data.summaries(), stored.State
}

// summarizeFile summarizes a region file. It decodes only the chunks whose bytes differ from
// those that were last summarized.
func (f *folder) summarizeFile(ctx context.Context, file *region.File, pos world.RegionPos) (*regionSummary, error) {
	var chunks [region.Slots]*chunkSummary
	known, _ := f.storedChunks(pos)
	for _, chunk := range known {
		chunks[chunk.Slot] = chunk
	}
	err := pos.EachChunk(ctx, len(f.workers), func(worker int, at world.ChunkPos) error {
		chunks[at.Slot()] = f.summarizeChunk(file, &f.workers[worker], at, chunks[at.Slot()])
		return nil
	})

	summary := &regionSummary{}
	for i, chunk := range &chunks {
		if at := pos.Chunk(world.Slot(i)); chunk != nil {
			summary.chunks = append(summary.chunks, chunk)
		} else if file.Has(at.X, at.Z) {
			summary.unread.add(at.Slot())
		}
	}
	return summary, err
}

// summarizeChunk returns known if it still describes the chunk, and otherwise a new summary. It
// returns nil if the chunk is absent or cannot be summarized. A query then reads the chunk
// itself, and reports whatever is wrong with it.
func (f *folder) summarizeChunk(file *region.File, w *worker, pos world.ChunkPos, known *chunkSummary) *chunkSummary {
	// A panic is swallowed, which leaves the chunk without a summary. This runs on a worker's
	// goroutine, where a panic would end the whole program.
	defer func() { _ = recover() }()
	if !file.Has(pos.X, pos.Z) {
		return nil
	}
	compression, stored, err := file.Stored(&w.decoder, pos.X, pos.Z)
	if err != nil {
		return nil
	}
	checksum := xxhash.Sum64(stored) + uint64(compression)
	if known != nil && known.Checksum == checksum {
		return known
	}
	if f.index != nil {
		f.index.summarized.Add(1)
	}
	data, err := w.decoder.Decompress(compression, stored)
	if err != nil {
		return nil
	}
	chunk, err := world.ParseChunk(data, f.name, pos)
	if err != nil {
		return nil
	}
	summary, err := w.summarize(chunk, f.name)
	if err != nil {
		return nil
	}
	summary.Checksum = checksum
	summary.keep()
	return summary
}
