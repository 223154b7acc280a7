//go:build unix

package build

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkAMillionBlocks reports the CPU time of a whole dry run, in real land: reading the
// chunks, drawing the steps, the guard, and the PNG from two corners. The target is under 5 s. The
// mix with glass and stairs is the worst case, because hardly any block hides another.
func BenchmarkAMillionBlocks(b *testing.B) {
	dir := worldtest.New(b)
	region, err := os.ReadFile(testenv.Shared(b, "minecraft/worlds/java-1.21.11/region/r.2.0.mca"))
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "region", "r.2.0.mca"), region, 0o644)
	}
	if err != nil {
		b.Fatal(err)
	}
	for name, mix := range map[string]string{"solid": "70%stone_bricks,30%bricks", "see-through": "glass,oak_stairs,oak_fence,bricks"} {
		b.Run(name, func(b *testing.B) {
			c := toolboxtest.New(b, dir)
			args := `{"x":1030,"y":50,"z":200,"dry_run":true,"steps":[{"type":"box","from":[0,0,0],"to":[99,99,99],"block":"` + mix + `"}]}`
			began := cpuTime(b)
			for b.Loop() {
				if got := toolboxtest.Run[buildResult](c, "build", args); got.Changed != 1_000_000 || len(c.PNG) == 0 || strings.Contains(got.Note, "not generated") {
					b.Fatalf("got %+v", got)
				}
			}
			b.ReportMetric((cpuTime(b)-began).Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(len(c.PNG))/1000, "KB/picture")
		})
	}
}
