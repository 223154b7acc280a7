package world

import "github.com/waygate/waygate/services/mc-rcon/internal/world/region"

// A ChunkSource gives single chunks by position, as a ChunkReader does from the world's files.
// Code that takes one can read a snapshot in the same way.
type ChunkSource interface {
	// Chunk returns a chunk that is valid until the source's next use. All results are nil if
	// the chunk is not stored.
	Chunk(pos ChunkPos) (*Chunk, *Damaged, error)
}

// A ChunkDecoder decodes chunks that are kept outside a world folder. The zero value is ready,
// for one goroutine at a time.
type ChunkDecoder struct {
	decoder region.Decoder
}

// Decode decodes the chunk at pos from its compression type and its bytes, as a region file
// stores them. folder says what kind of chunk it is. The chunk is valid until the decoder's next
// use. An error that does not wrap ErrNewer means that the chunk is damaged.
func (d *ChunkDecoder) Decode(folder string, pos ChunkPos, compression byte, stored []byte) (*Chunk, error) {
	data, err := d.decoder.Decompress(compression, stored)
	if err != nil {
		return nil, err
	}
	return ParseChunk(data, folder, pos)
}
