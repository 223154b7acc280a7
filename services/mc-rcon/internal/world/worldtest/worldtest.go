// Package worldtest writes small worlds for tests, in the file formats of several game
// versions.
package worldtest

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
)

// New writes a world with the given chunks in its overworld, and returns its folder.
func New(tb testing.TB, chunks ...*Chunk) string {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), "world")
	check(tb, os.MkdirAll(filepath.Join(dir, "region"), 0o755))
	for _, chunk := range chunks {
		Put(tb, filepath.Join(dir, "region"), chunk.Pos, chunk.NBT())
	}
	return dir
}

// Put stores a chunk in a region, entities or poi folder.
func Put(tb testing.TB, folder string, pos world.ChunkPos, root nbt.Compound) {
	tb.Helper()
	PutRaw(tb, folder, pos, 2, Zlib(root.Encode()))
}

// PutEntities stores a chunk of 1.21.11 in an entities folder.
func PutEntities(tb testing.TB, folder string, pos world.ChunkPos, entities ...Tags) {
	tb.Helper()
	Put(tb, folder, pos, Tags{"DataVersion": V1_21_11.Data, "Position": nbt.IntArray(pos.X, pos.Z), "Entities": entities}.Compound())
}

// PutDamaged stores a chunk that cannot be decompressed.
func PutDamaged(tb testing.TB, folder string, pos world.ChunkPos) {
	tb.Helper()
	PutRaw(tb, folder, pos, 2, []byte("rubbish"))
}

// PutRaw stores any bytes as a chunk. Like the game, it writes to new sectors
// and then updates the header.
func PutRaw(tb testing.TB, folder string, pos world.ChunkPos, compression byte, data []byte) {
	tb.Helper()
	check(tb, os.MkdirAll(folder, 0o755))
	path := filepath.Join(folder, region.Name(pos.X>>5, pos.Z>>5))
	end := int64(region.HeaderSize)
	if info, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		check(tb, err)
		end = max(end, info.Size())
	}
	record := append(binary.BigEndian.AppendUint32(nil, uint32(len(data)+1)), compression)
	record = append(record, data...)
	record = append(record, make([]byte, -len(record)&(region.SectorSize-1))...)
	location := binary.BigEndian.AppendUint32(nil, uint32(end/region.SectorSize)<<8|uint32(len(record)/region.SectorSize))

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	check(tb, err)
	_, recordErr := file.WriteAt(record, end)
	_, headerErr := file.WriteAt(location, int64(4*pos.Slot()))
	check(tb, errors.Join(recordErr, headerErr, file.Close()))
}

// zlibWriters are reused, because making one costs far more than compressing a chunk.
var zlibWriters = sync.Pool{New: func() any {
	writer, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // The level is valid.
	return writer
}}

// Zlib compresses data as the game does by default.
func Zlib(data []byte) []byte {
	var out bytes.Buffer
	writer := zlibWriters.Get().(*zlib.Writer)
	defer zlibWriters.Put(writer)
	writer.Reset(&out)
	_, _ = writer.Write(data) // Writing to a buffer cannot fail.
	_ = writer.Close()
	return out.Bytes()
}

// Gzip compresses data as the game does its templates.
func Gzip(data []byte) []byte {
	var out bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = writer.Write(data) // Writing to a buffer cannot fail.
	_ = writer.Close()
	return out.Bytes()
}

// Allocated returns how many bytes the process allocates while work runs.
func Allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
