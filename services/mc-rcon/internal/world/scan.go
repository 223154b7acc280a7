package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// The folders of a dimension, all in region format.
const (
	TerrainFolder  = "region"
	EntitiesFolder = "entities"
	POIFolder      = "poi"
)

// Workers returns how many chunks a scan decodes at once. It leaves cores to the game, which
// often runs on the same machine.
func Workers() int { return min(runtime.GOMAXPROCS(0), 4) }

// Scan says which chunks to read.
type Scan struct {
	Area Area
	// Progress is told after each region file.
	Progress Progress
}

// Progress is told how far a long task has got. It may be nil.
type Progress func(done, total int, message string)

// Report calls the function, unless it is nil.
func (p Progress) Report(done, total int, message string) {
	if p != nil {
		p(done, total, message)
	}
}

// Chunks calls visit for each stored chunk that touches the area, finished or
// not, in no set order and never concurrently. It holds only a few chunks in
// memory. A chunk that cannot be read, or for which visit fails, is reported
// as damage and the scan goes on. One of an unknown form ends it with ErrNewer.
func (d *Dimension) Chunks(ctx context.Context, scan Scan, visit func(*Chunk) error) (Damage, error) {
	return d.scan(ctx, TerrainFolder, scan, visit)
}

// scan is Chunks for any of the dimension's folders.
func (d *Dimension) scan(ctx context.Context, folder string, scan Scan, visit func(*Chunk) error) (Damage, error) {
	regions, err := d.Regions(folder, scan.Area)
	s := &scanner{dimension: d, folder: folder, area: scan.Area, visit: visit, decoders: slices.Repeat([]region.Decoder{{Small: true}}, Workers())}
	for i, pos := range regions {
		if err := s.readRegion(ctx, pos); err != nil {
			return Damage{}, err
		}
		scan.Progress.Report(i+1, len(regions), "Reading "+folder+" files")
	}
	return s.damage, err
}

// Regions lists the files of a folder that touch the area.
func (d *Dimension) Regions(folder string, area Area) ([]RegionPos, error) {
	entries, err := listFolder(filepath.Join(d.dir, folder))
	const farthest = 1 << 17 // This is twice the world border, and small enough not to overflow.
	var regions []RegionPos
	for _, entry := range entries {
		x, z, ok := region.ParseName(entry.Name())
		if pos := (RegionPos{x, z}); ok && max(x, -x, z, -z) < farthest && area.Touches(pos.Box()) {
			regions = append(regions, pos)
		}
	}
	return regions, err
}

// RegionPos is the position of a region file, counted in regions.
type RegionPos struct{ X, Z int }

// Region returns the region that holds the chunk.
func (c ChunkPos) Region() RegionPos { return RegionPos{c.X >> 5, c.Z >> 5} }

// A Slot is a chunk's number within its region.
type Slot uint16

// Slot returns the chunk's slot.
func (c ChunkPos) Slot() Slot { return Slot(region.Slot(c.X, c.Z)) }

// Chunk returns the chunk in one of the region's slots.
func (r RegionPos) Chunk(s Slot) ChunkPos {
	return ChunkPos{r.X*region.Side + int(s)%region.Side, r.Z*region.Side + int(s)/region.Side}
}

// EachChunk calls work for each of the region's chunks, stored or not. It shares them among several
// goroutines, and tells work which of those it runs on. It stops at the first error, or when ctx ends.
func (r RegionPos) EachChunk(ctx context.Context, workers int, work func(worker int, pos ChunkPos) error) error {
	group, running := errgroup.WithContext(ctx)
	var taken atomic.Int32
	for worker := range workers {
		group.Go(func() (err error) {
			for next := taken.Add(1) - 1; next < region.Slots && err == nil && running.Err() == nil; next = taken.Add(1) - 1 {
				err = work(worker, r.Chunk(Slot(next)))
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// Box returns the region's blocks at height 0.
func (r RegionPos) Box() Box { return r.Chunk(0).Box().Union(r.Chunk(region.Slots - 1).Box()) }

// File returns the region's path within its dimension.
func (r RegionPos) File(folder string) string { return folder + "/" + region.Name(r.X, r.Z) }

// scanner is the state of one scan. Its workers decode chunks in parallel, and take turns to
// visit them.
type scanner struct {
	dimension *Dimension
	folder    string
	area      Area
	decoders  []region.Decoder // There is one for each worker.

	mu     sync.Mutex
	visit  func(*Chunk) error
	damage Damage
	// large reads the chunks that are too large for the workers' decoders. It is shared, so that only
	// one such chunk is in memory at a time.
	large region.Decoder
}

func (s *scanner) readRegion(ctx context.Context, pos RegionPos) error {
	file, err := region.Open(filepath.Join(s.dimension.dir, pos.File(s.folder)))
	if err != nil {
		s.damage.Add(DamagedFile(pos.File(s.folder), err))
		return ctx.Err()
	}
	defer file.Close()
	return pos.EachChunk(ctx, len(s.decoders), func(worker int, chunk ChunkPos) error {
		if !file.Has(chunk.X, chunk.Z) || !s.area.Touches(chunk.Box()) {
			return nil
		}
		return s.readChunk(file, &s.decoders[worker], chunk)
	})
}

// readChunk reads and visits a chunk. Any error wraps ErrNewer; other failures are recorded as damage.
func (s *scanner) readChunk(file *region.File, decoder *region.Decoder, pos ChunkPos) error {
	chunk, err := readChunk(file, decoder, s.folder, pos)
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(err, region.ErrTooLarge) {
		chunk, err = readChunk(file, &s.large, s.folder, pos)
	}
	switch {
	case errors.Is(err, ErrNewer):
		return err
	case errors.Is(err, region.ErrAbsent):
		return nil
	case err == nil:
		err = s.visitSafely(chunk)
	}
	if err != nil {
		s.damage.Add(DamagedChunk(s.folder, pos, err))
	}
	return nil
}

// visitSafely calls visit, and turns a panic into an error. The call runs on a worker's
// goroutine, where a panic would otherwise end the whole program.
func (s *scanner) visitSafely(chunk *Chunk) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("Waygate failed on it, which is a bug: %v", cause)
		}
	}()
	return s.visit(chunk)
}

func readChunk(file *region.File, decoder *region.Decoder, folder string, pos ChunkPos) (chunk *Chunk, err error) {
	err = file.Read(decoder, pos.X, pos.Z, func(data []byte) (err error) {
		chunk, err = ParseChunk(data, folder, pos)
		return err
	})
	return chunk, err
}

// describe returns an error's text without the file's path, which Damaged has in a field of
// its own.
func describe(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return err.Error()
}
