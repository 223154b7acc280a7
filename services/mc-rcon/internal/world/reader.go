package world

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// These statuses are Waygate's own, for a chunk that is not stored or cannot be read.
const (
	StatusAbsent  = "absent"
	StatusDamaged = "damaged"
)

// Generation says how far the game has generated a chunk.
type Generation struct {
	Finished bool
	Status   string
	// Damaged is set when the chunk cannot be read, so that nothing is known of it.
	Damaged *Damaged
}

// A ChunkSource gives single chunks by position, as a ChunkReader does from the world's files.
// Code that takes one can read a snapshot in the same way.
type ChunkSource interface {
	// Chunk returns a chunk that is valid until the source's next use. All results are nil if
	// the chunk is not stored.
	Chunk(pos ChunkPos) (*Chunk, *Damaged, error)
}

// ChunkReader reads single chunks by position. It keeps the last region file open, so it is
// quickest when each chunk is near the one before. It is for one goroutine, and must be
// closed.
type ChunkReader struct {
	dimension *Dimension
	folder    string
	decoder   region.Decoder

	// These hold the outcome of opening the last region. Both file and err are nil at first.
	region RegionPos
	file   *region.File
	err    error
}

// ChunkReader returns a reader of the dimension's terrain.
func (d *Dimension) ChunkReader() *ChunkReader { return d.FolderReader(TerrainFolder) }

// FolderReader returns a reader of the dimension's region, entities or poi folder.
func (d *Dimension) FolderReader(folder string) *ChunkReader {
	return &ChunkReader{dimension: d, folder: folder}
}

// Chunk reads a chunk, which is valid until the reader's next use. All results are nil if the
// chunk is not stored. Any error wraps ErrNewer; other failures are returned as Damaged.
func (r *ChunkReader) Chunk(pos ChunkPos) (*Chunk, *Damaged, error) {
	name := pos.Region().File(r.folder)
	if r.region != pos.Region() || r.file == nil && r.err == nil {
		r.Close()
		r.region = pos.Region()
		r.file, r.err = region.Open(filepath.Join(r.dimension.dir, name))
	}
	if errors.Is(r.err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	if r.err != nil {
		return nil, new(DamagedFile(name, r.err)), nil //nolint:nilerr // It is reported as damage.
	}
	switch chunk, err := readChunk(r.file, &r.decoder, r.folder, pos); {
	case errors.Is(err, ErrNewer):
		return nil, nil, err
	case err != nil && !errors.Is(err, region.ErrAbsent):
		return nil, new(DamagedChunk(r.folder, pos, err)), nil
	default:
		return chunk, nil, nil
	}
}

// Generation reads a chunk's status. Any error wraps ErrNewer.
func (r *ChunkReader) Generation(pos ChunkPos) (Generation, error) {
	switch chunk, damaged, err := r.Chunk(pos); {
	case err != nil:
		return Generation{}, err
	case damaged != nil:
		return Generation{Status: StatusDamaged, Damaged: damaged}, nil
	case chunk == nil:
		return Generation{Status: StatusAbsent}, nil
	default:
		return Generation{Finished: chunk.Finished(), Status: chunk.Status()}, nil
	}
}

// Close closes the open region file.
func (r *ChunkReader) Close() {
	if r.file != nil {
		_ = r.file.Close() // It was only read, so closing cannot lose anything.
	}
	r.file, r.err = nil, nil
}
