package inflate

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"testing"
	"time"

	klauspost "github.com/klauspost/compress/zlib"

	"github.com/waygate/waygate/internal/testenv"
)

const limit = 1 << 20

var levels = []int{zlib.HuffmanOnly, zlib.NoCompression, zlib.BestSpeed, zlib.DefaultCompression}

func deflate(data []byte, level int) []byte {
	var out bytes.Buffer
	writer, _ := zlib.NewWriterLevel(&out, level)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return out.Bytes()
}

// sample mixes rare and common bytes, which gives codes of every length, with matches near and far.
func sample(random *rand.Rand, size int) []byte {
	var data []byte
	for len(data) < size {
		if len(data) == 0 || random.IntN(20) > 0 {
			data = append(data, byte(random.ExpFloat64()*6))
			continue
		}
		distance := 1 + random.IntN(min(len(data), 1<<random.IntN(16)))
		for range random.IntN(1 << random.IntN(10)) {
			data = append(data, data[len(data)-distance])
		}
	}
	return data[:size]
}

// agree checks that the decoder accepts exactly what the standard library does, with the same result.
func agree(t *testing.T, d *Decoder, data []byte) {
	t.Helper()
	var want []byte
	reader, wantErr := zlib.NewReader(bytes.NewReader(data))
	if wantErr == nil {
		want, wantErr = io.ReadAll(io.LimitReader(reader, limit+1))
	}
	// The standard library accepts a preset dictionary if it is empty; the game does not.
	accepted := wantErr == nil && len(want) <= limit && data[1]&0x20 == 0
	got, err := d.Zlib(data, limit)
	if (err == nil) != accepted || accepted && !bytes.Equal(got, want) {
		t.Fatalf("%.200x: got %d bytes, %v; want %d, %v", data, len(got), err, len(want), wantErr)
	}
}

func TestRoundTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, 7, 60, 300, 5000, 70_000, 300_000} {
		data := sample(random, size)
		for _, level := range levels {
			packed := deflate(data, level)
			if got, err := new(Decoder).Zlib(packed, size); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%d bytes at level %d: %v", size, level, err)
			}
			if _, err := new(Decoder).Zlib(packed, size-1); !errors.Is(err, ErrTooLarge) {
				t.Errorf("%d bytes at level %d, past the limit: %v", size, level, err)
			}
		}
	}
}

func TestEveryCutAndFlippedBitIsJudgedAsByTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var d Decoder
	for _, level := range levels {
		for _, size := range []int{20, 300} {
			good := deflate(sample(random, size), level)
			for i := range good {
				agree(t, &d, good[:i])
				for bit := range 8 {
					bad := bytes.Clone(good)
					bad[i] ^= 1 << bit
					agree(t, &d, bad)
				}
			}
			agree(t, &d, good)
		}
	}
}

func TestABombIsStoppedNearTheLimit(t *testing.T) {
	var d Decoder
	bomb := deflate(make([]byte, limit), zlib.DefaultCompression)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := d.Zlib(bomb, 1000)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooLarge) || allocated > limit/4 {
		t.Errorf("%v, with %d bytes allocated", err, allocated)
	}
}

func FuzzZlib(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, level := range levels {
		f.Add(deflate(sample(random, 30), level))
		f.Add(deflate(sample(random, 3000), level))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var d Decoder
		agree(t, &d, data)
		if _, err := d.Zlib(data, limit); errors.Is(err, ErrChecksum) {
			// Mend the checksum, so that the output of mutated streams is compared too.
			mended := bytes.Clone(data)
			binary.BigEndian.PutUint32(mended[headerSize+d.in.at-checksumSize:], adler32.Checksum(d.out))
			agree(t, &d, mended)
		}
	})
}

// realChunks returns the zlib streams of a region that the game wrote.
func realChunks(tb testing.TB) (streams [][]byte) {
	file, err := os.ReadFile(testenv.Shared(tb, "minecraft/worlds/java-1.21.11/region/r.2.0.mca"))
	if err != nil {
		tb.Fatal(err)
	}
	for slot := range 1024 {
		if sector := binary.BigEndian.Uint32(file[4*slot:]) >> 8; sector != 0 {
			record := file[sector*4096:]
			streams = append(streams, record[5:4+binary.BigEndian.Uint32(record)])
		}
	}
	return streams
}

// The game's zlib chooses other codes and block sizes than Go's.
func TestTheGamesOwnChunksWholeAndDamaged(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	var d Decoder
	streams := realChunks(t)
	for _, i := range random.Perm(len(streams))[:64] { // the tests of world read them all
		stream := streams[i]
		if _, err := d.Zlib(stream, limit); err != nil {
			t.Fatal(err)
		}
		agree(t, &d, stream)
		stream[random.IntN(len(stream))] ^= 1 << random.IntN(8)
		agree(t, &d, stream)
	}
}

func BenchmarkAgainstTheLibraries(b *testing.B) {
	streams := realChunks(b)
	var out bytes.Buffer
	library := func(reader io.Reader, _ error) func([]byte) error {
		return func(stream []byte) error {
			out.Reset()
			if err := reader.(interface{ Reset(io.Reader, []byte) error }).Reset(bytes.NewReader(stream), nil); err != nil {
				return err
			}
			_, err := out.ReadFrom(reader)
			return err
		}
	}
	timed := func(inflate func([]byte) error) time.Duration {
		started := time.Now()
		for _, stream := range streams {
			if err := inflate(stream); err != nil {
				b.Fatal(err)
			}
		}
		return time.Since(started)
	}
	var d Decoder
	own := func(stream []byte) error {
		_, err := d.Zlib(stream, limit)
		return err
	}
	standard := library(zlib.NewReader(bytes.NewReader(streams[0])))
	tuned := library(klauspost.NewReader(bytes.NewReader(streams[0])))
	var ownTime, standardTime, tunedTime time.Duration
	for b.Loop() {
		ownTime += timed(own)
		standardTime += timed(standard)
		tunedTime += timed(tuned)
	}
	b.ReportMetric(float64(standardTime)/float64(ownTime), "×standard")
	b.ReportMetric(float64(tunedTime)/float64(ownTime), "×klauspost")
}
