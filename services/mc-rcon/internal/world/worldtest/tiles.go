package worldtest

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/adler32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// RealRegion is the shared file that benchmarks tile: 672 chunks of 1.21.11 in 4.1 MB.
const RealRegion = "minecraft/worlds/java-1.21.11/region/r.2.0.mca"

// tilesPerRow is the width of a tiled world, in regions.
const tilesPerRow = 32

// Tiles writes copies of one real region file side by side, to make a large world quickly.
//
// A chunk records its own position, so each copy differs. Only the tags that hold the position
// of the chunk and of its block entities are written anew; the rest is compressed once and
// reused. Every chunk is still a whole zlib stream that costs as much to read as the original,
// and no two chunks have the same bytes. Structure starts keep their original coordinates.
type Tiles struct {
	x, z   int // They are the source region's coordinates.
	chunks []tileChunk
}

type tileChunk struct {
	x, z          int // They are coordinates within the region.
	blockEntities nbt.Value
	// rest holds the other tags, as the last blocks of a deflate stream. restSize and restSum are
	// their size and checksum.
	rest     []byte
	restSize int
	restSum  uint32
}

// NewTiles reads a region file from 1.18 or later.
func NewTiles(tb testing.TB, path string) *Tiles {
	tb.Helper()
	t := &Tiles{}
	t.x, t.z, _ = region.ParseName(filepath.Base(path))
	file, err := region.Open(path)
	check(tb, err)
	defer file.Close()
	var decoder region.Decoder
	compressor, _ := flate.NewWriter(nil, flate.DefaultCompression) // The level is valid.
	for slot := range region.Slots {
		x, z := slot%region.Side, slot/region.Side
		if !file.Has(x, z) {
			continue
		}
		check(tb, file.Read(&decoder, t.x*region.Side+x, t.z*region.Side+z, func(data []byte) error {
			root, err := nbt.Parse(data)
			const rootHeader = 3
			rest := root.Without("xPos", "zPos", "LastUpdate", "block_entities").Encode()[rootHeader:]
			var packed bytes.Buffer
			compressor.Reset(&packed)
			_, _ = compressor.Write(rest) // Writing to a buffer cannot fail.
			_ = compressor.Close()
			t.chunks = append(t.chunks, tileChunk{x, z, root.Get("block_entities").Clone(), packed.Bytes(), len(rest), adler32.Checksum(rest)})
			return err
		}))
	}
	return t
}

// Chunks returns how many chunks each copy has.
func (t *Tiles) Chunks() int { return len(t.chunks) }

// World writes a world whose overworld has so many copies, and returns its folder.
func (t *Tiles) World(tb testing.TB, regions int) string {
	tb.Helper()
	dir := V1_21_11.New(tb)
	for n := range regions {
		t.Write(tb, filepath.Join(dir, "region"), n, 0)
	}
	return dir
}

// Write writes copy number n into a region folder, as if saved at a game tick. Writing it again
// with another tick changes the bytes of every chunk. The copies lie in rows of 32 from r.0.0.mca.
func (t *Tiles) Write(tb testing.TB, folder string, n, tick int) {
	tb.Helper()
	x, z := n%tilesPerRow, n/tilesPerRow
	file := make([]byte, region.HeaderSize, (2+2*len(t.chunks))*region.SectorSize)
	for _, chunk := range t.chunks {
		start := len(file)
		file = append(file, 0, 0, 0, 0, 2)
		file = chunk.appendZlib(file, t.head(chunk, x, z, tick))
		binary.BigEndian.PutUint32(file[start:], uint32(len(file)-start-4))
		file = append(file, make([]byte, -len(file)&(region.SectorSize-1))...)
		slot := 4 * region.Slot(chunk.x, chunk.z)
		binary.BigEndian.PutUint32(file[slot:], uint32(start/region.SectorSize<<8|(len(file)-start)/region.SectorSize))
		binary.BigEndian.PutUint32(file[region.SectorSize+slot:], uint32(1_700_000_000+tick/20))
	}
	check(tb, os.WriteFile(filepath.Join(folder, region.Name(x, z)), file, 0o644))
}

// head returns the start of a chunk's NBT in the region x, z: the tags that differ between copies.
func (t *Tiles) head(chunk tileChunk, x, z, tick int) []byte {
	const blocksPerRegion = 16 * region.Side
	var moved nbt.ListBuilder
	for item := range chunk.blockEntities.Items() {
		tags := item.Compound()
		tags = tags.With("x", nbt.Int(int(tags.Get("x").Int())+(x-t.x)*blocksPerRegion))
		tags = tags.With("z", nbt.Int(int(tags.Get("z").Int())+(z-t.z)*blocksPerRegion))
		moved.Add(tags.Value())
	}
	head := Tags{
		"xPos": x*region.Side + chunk.x, "zPos": z*region.Side + chunk.z,
		"LastUpdate": nbt.Long(int64(tick)), "block_entities": moved.Value(),
	}.Compound().Encode()
	// The end tag is dropped, because the compound continues in the chunk's rest.
	return head[:len(head)-1]
}

// appendZlib appends a zlib stream of head, in uncompressed blocks, followed by the chunk's rest.
func (c tileChunk) appendZlib(out, head []byte) []byte {
	out = append(out, 0x78, 0x9c)
	for block := range slices.Chunk(head, math.MaxUint16) {
		out = binary.LittleEndian.AppendUint16(append(out, 0), uint16(len(block)))
		out = binary.LittleEndian.AppendUint16(out, ^uint16(len(block)))
		out = append(out, block...)
	}
	return binary.BigEndian.AppendUint32(append(out, c.rest...), joinAdler32(adler32.Checksum(head), c.restSum, c.restSize))
}

// joinAdler32 returns the checksum of two pieces of data, given the checksum of each.
func joinAdler32(first, second uint32, secondSize int) uint32 {
	const modulus = 65521
	carried := uint64(first&0xffff) + modulus - 1
	low := (carried + uint64(second&0xffff)) % modulus
	high := (uint64(first>>16) + uint64(second>>16) + carried*uint64(secondSize)) % modulus
	return uint32(high<<16 | low)
}
