package restore

import (
	"path/filepath"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

// BenchmarkDiffWithoutABox compares a real region in which the game has saved every chunk again
// and no block has changed, as it does wherever a player has been.
func BenchmarkDiffWithoutABox(b *testing.B) {
	tiles := worldtest.NewTiles(b, testenv.Shared(b, worldtest.RealRegion))
	dir := tiles.World(b, 1)
	caller := newCaller(b, dir)
	snapshotBy(caller)
	tiles.Write(b, filepath.Join(dir, "region"), 0, 1)
	for b.Loop() {
		if got := toolboxtest.Run[diff](caller, "diff_area", `{"snapshot":"latest"}`); got.Changed+got.Natural+got.DamagedTotal > 0 {
			b.Fatalf("got %+v", got)
		}
	}
	b.ReportMetric(float64(b.N*tiles.Chunks())/b.Elapsed().Seconds(), "chunks/s")
}
