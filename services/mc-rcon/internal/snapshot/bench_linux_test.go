package snapshot

import (
	"flag"
	"io"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/region"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

var benchRegions = flag.Int("regions", 1000, "the size of the world in BenchmarkSnapshots, at 4 MB a region")

// BenchmarkSnapshots measures snapshots of a large world, against tar with gzip in the same run.
// A timed snapshot includes the check of disk space and the pruning. The peak of memory is that
// of the whole process, with its mapped files.
func BenchmarkSnapshots(b *testing.B) {
	tiles := worldtest.NewTiles(b, testenv.Shared(b, worldtest.RealRegion))
	for b.Loop() {
		dir, store := tiles.World(b, *benchRegions), newStore(b)
		take := func() (info Info, wall, cpu time.Duration) {
			time.Sleep(settleTime) // Otherwise the next snapshot would read the files just written again.
			start, used := time.Now(), cpuTime(usage())
			info = store.add(dir)
			_, err := store.prune(Retention{Thin: true, MaxBytes: store.Cap([]Info{info})})
			must(b, err)
			return info, time.Since(start), cpuTime(usage()) - used
		}
		first, firstWall, firstCPU := take()
		percent := func(bytes int64) float64 { return 100 * float64(bytes) / float64(first.WorldBytes) }
		stored := store.DiskBytes()
		b.ReportMetric(float64(first.WorldBytes)/1e6, "world-MB")
		b.ReportMetric(percent(stored), "first-%")
		b.ReportMetric(firstWall.Seconds(), "first-s")
		b.ReportMetric(firstCPU.Seconds(), "first-cpu-s")

		changeEveryHundredthChunk(b, dir)
		_, _, scatteredCPU := take()
		b.ReportMetric(percent(store.DiskBytes()-stored), "added-%")
		b.ReportMetric(scatteredCPU.Seconds(), "scattered-cpu-s")

		for n := 0; n < *benchRegions; n += 100 {
			tiles.Write(b, filepath.Join(dir, "region"), n, 2)
		}
		_, wall, cpu := take()
		tar := exec.CommandContext(b.Context(), "tar", "-czf", "-", "-C", dir, ".")
		tar.Stdout = io.Discard // It is not even charged for writing the archive.
		start := time.Now()
		must(b, tar.Run())
		tarWall, tarCPU := time.Since(start), tar.ProcessState.UserTime()+tar.ProcessState.SystemTime()
		b.ReportMetric(wall.Seconds(), "touched-s")
		b.ReportMetric(cpu.Seconds(), "touched-cpu-s")
		b.ReportMetric(tarWall.Seconds(), "tar-s")
		b.ReportMetric(tarCPU.Seconds(), "tar-cpu-s")
		b.ReportMetric(tarWall.Seconds()/wall.Seconds(), "x-tar")
		b.ReportMetric(tarCPU.Seconds()/cpu.Seconds(), "x-tar-cpu")

		if damaged := store.verify().Damaged; len(damaged) > 0 {
			b.Fatal(damaged)
		}
		b.ReportMetric(float64(usage().Maxrss)*1024/1e6, "peak-MB")
	}
}

func usage() (used syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // The arguments are valid.
	return used
}

func cpuTime(used syscall.Rusage) time.Duration {
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// changeEveryHundredthChunk saves 1% of the chunks anew. They are spread over all regions,
// which is the worst case for the store.
func changeEveryHundredthChunk(b *testing.B, dir string) {
	paths, _ := filepath.Glob(filepath.Join(dir, "region", "*.mca"))
	var decoder region.Decoder
	count := 0
	for _, path := range paths {
		x, z, _ := region.ParseName(filepath.Base(path))
		file, err := region.Open(path)
		must(b, err)
		for slot := range region.Slots {
			pos := world.ChunkPos{X: x*region.Side + slot%region.Side, Z: z*region.Side + slot/region.Side}
			if !file.Has(pos.X, pos.Z) {
				continue
			}
			if count++; count%100 == 0 {
				must(b, file.Read(&decoder, pos.X, pos.Z, func(data []byte) error {
					root, err := nbt.Parse(data)
					worldtest.Put(b, filepath.Dir(path), pos, root.With("LastUpdate", nbt.Long(1)))
					return err
				}))
			}
		}
		must(b, file.Close())
	}
}
