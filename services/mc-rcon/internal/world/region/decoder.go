package region

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/inflate"
)

// Compression types, numbered as in files.
const (
	typeGzip   = 1
	typeZlib   = 2
	typeNone   = 3
	typeLZ4    = 4
	typeCustom = 127
)

// Sizes of a chunk, uncompressed.
const (
	// usualSize is the limit of a Small decoder. It is several times the size of a typical chunk of
	// terrain.
	usualSize = 1 << 20
	// MaxSize is the limit of any other decoder. It holds well over ten thousand full shulker boxes.
	// The game has no limit.
	MaxSize = 32 << 20
)

// ErrTooLarge reports a chunk that is past its decoder's limit.
var ErrTooLarge = fmt.Errorf("it is larger than %d MiB", MaxSize>>20)

// A Decoder holds the buffers that reading a chunk needs, so that a scan
// allocates them once. The zero value is ready, for one goroutine at a time.
type Decoder struct {
	// Small lowers the limit to what terrain needs, so that many decoders can
	// work at once and leave the rare large chunk to one.
	Small bool

	in, out []byte
	zlib    inflate.Decoder
	gzip    gzip.Reader
}

func (d *Decoder) limit() int {
	if d.Small {
		return usualSize
	}
	return MaxSize
}

func (d *Decoder) input(size int) []byte {
	d.in = slices.Grow(d.in[:0], size)[:size]
	return d.in
}

// Decompress returns the NBT of a chunk, given its compression type and its bytes as a region
// or .mcc file stores them. The result is valid until the decoder's next use.
func (d *Decoder) Decompress(compression byte, data []byte) ([]byte, error) {
	var out []byte
	var err error
	switch compression {
	case typeNone:
		out = data
	case typeZlib:
		out, err = d.unpackZlib(data)
	case typeGzip:
		out, err = d.unpackStream(func() (io.Reader, error) { return &d.gzip, d.gzip.Reset(bytes.NewReader(data)) })
	case typeLZ4:
		d.out, err = unpackLZ4(d.out, data, d.limit())
		out = d.out
	case typeCustom:
		return nil, errors.New("it uses a mod's custom compression, which is unsupported")
	default:
		return nil, fmt.Errorf("it has the unknown compression type %d", compression)
	}
	switch {
	case errors.Is(err, inflate.ErrTooLarge):
		return nil, ErrTooLarge
	case err != nil:
		return nil, fmt.Errorf("it cannot be decompressed: %w", err)
	}
	return out, nil
}

// unpackZlib inflates with the fast decoder, and with the standard library if the chunk is
// large. The fast decoder finds out a chunk's size only by holding all of it in memory.
func (d *Decoder) unpackZlib(data []byte) ([]byte, error) {
	if len(data) <= usualSize {
		if out, err := d.zlib.Zlib(data, usualSize); d.Small || !errors.Is(err, inflate.ErrTooLarge) {
			return out, err
		}
	}
	return d.unpackStream(func() (io.Reader, error) { return zlib.NewReader(bytes.NewReader(data)) })
}

func (d *Decoder) unpackStream(open func() (io.Reader, error)) ([]byte, error) {
	out, err := inflate.ReadAll(d.out, d.limit(), open)
	if err == nil {
		d.out = out
	}
	return out, err
}
