package world

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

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
	// Progress, if set, is called after each region file.
	Progress func(done, total int, message string)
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
	if err != nil {
		return Damage{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &scanner{
		stop:      stop,
		dimension: d,
		folder:    folder,
		area:      scan.Area,
		visit:     visit,
		decoders:  slices.Repeat([]region.Decoder{{Small: true}}, Workers()),
	}
	for i, pos := range regions {
		s.readRegion(ctx, pos)
		if err := cmp.Or(s.newer, ctx.Err()); err != nil {
			return Damage{}, err
		}
		if scan.Progress != nil {
			scan.Progress(i+1, len(regions), "Reading "+folder+" files")
		}
	}
	return s.damage, nil
}

// Regions lists the files of a folder that touch the area.
func (d *Dimension) Regions(folder string, area Area) ([]RegionPos, error) {
	dir := filepath.Join(d.dir, folder)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, cannotList(dir, err)
	}
	const farthest = 1 << 17 // This is twice the world border, and small enough not to overflow.
	var regions []RegionPos
	for _, entry := range entries {
		x, z, ok := region.ParseName(entry.Name())
		if pos := (RegionPos{x, z}); ok && max(x, -x, z, -z) < farthest && area.Touches(pos.Box()) {
			regions = append(regions, pos)
		}
	}
	return regions, nil
}

// RegionPos is the position of a region file, counted in regions.
type RegionPos struct{ X, Z int }

// Region returns the region that holds the chunk.
func (c ChunkPos) Region() RegionPos { return RegionPos{c.X >> 5, c.Z >> 5} }

// Box returns the region's blocks at height 0.
func (r RegionPos) Box() Box {
	first := ChunkPos{r.X * region.Side, r.Z * region.Side}
	last := ChunkPos{first.X + region.Side - 1, first.Z + region.Side - 1}
	return Box{first.Box().Min, last.Box().Max}
}

// File returns the region's path within its dimension.
func (r RegionPos) File(folder string) string { return folder + "/" + region.Name(r.X, r.Z) }

// scanner is the state of one scan. Its workers decode chunks in parallel, and take turns to
// visit them.
type scanner struct {
	dimension *Dimension
	folder    string
	area      Area
	decoders  []region.Decoder // There is one for each worker.
	stop      context.CancelFunc

	mu     sync.Mutex
	visit  func(*Chunk) error
	damage Damage
	newer  error // newer is the first ErrNewer.
	// large reads the chunks that are too large for the workers' decoders. It is shared, so that only
	// one such chunk is in memory at a time.
	large region.Decoder
}

func (s *scanner) readRegion(ctx context.Context, pos RegionPos) {
	file, err := region.Open(filepath.Join(s.dimension.dir, pos.File(s.folder)))
	if err != nil {
		s.damage.Add(DamagedFile(pos.File(s.folder), err))
		return
	}
	defer file.Close()

	var chunks []ChunkPos
	for chunk := range pos.Box().Chunks() {
		if file.Has(chunk.X, chunk.Z) && s.area.Touches(chunk.Box()) {
			chunks = append(chunks, chunk)
		}
	}
	var taken atomic.Int32
	var workers sync.WaitGroup
	for w := range s.decoders {
		workers.Go(func() {
			for ctx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(chunks) {
					return
				}
				s.readChunk(file, &s.decoders[w], chunks[i])
			}
		})
	}
	workers.Wait()
}

func (s *scanner) readChunk(file *region.File, decoder *region.Decoder, pos ChunkPos) {
	chunk, err := readChunk(file, decoder, s.folder, pos)
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(err, region.ErrTooLarge) {
		chunk, err = readChunk(file, &s.large, s.folder, pos)
	}
	if errors.Is(err, region.ErrAbsent) {
		return
	}
	if errors.Is(err, ErrNewer) {
		s.newer = cmp.Or(s.newer, err)
		s.stop()
		return
	}
	if err == nil {
		err = s.visitSafely(chunk)
	}
	if err != nil {
		s.damage.Add(DamagedChunk(s.folder, pos, err))
	}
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
