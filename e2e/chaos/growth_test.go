package chaos

import (
	"slices"
	"testing"
)

// gauge is a metric that must stay flat.
type gauge struct {
	name, metric string
	unit         float64
	// noise is the rise, in units, that is allowed on top of a tenth.
	noise float64
}

var (
	resident   = gauge{"resident MB", "process_resident_memory_bytes", 1 << 20, 4}
	heapGoal   = gauge{"heap goal MB", "go_memstats_next_gc_bytes", 1 << 20, 2}
	goroutines = gauge{"goroutines", "go_goroutines", 1, 3}
	openFiles  = gauge{"open files", "process_open_fds", 1, 2}
	gauges     = []gauge{resident, heapGoal, goroutines, openFiles}

	// NATS holds a buffer of up to 8 MiB for each block in use. These come and go over
	// tens of minutes and would hide a leak, so the hub's heap is measured without them.
	heapBesideBuffers = gauge{name: "heap beside buffers MB", unit: 1 << 20, noise: 1}
)

// growth compares the medians of the first quarter of some samples and of the last.
func (g gauge) growth(samples []float64) (early, late float64, flat bool) {
	quarter := len(samples) / 4
	early, late = median(samples[:quarter]), median(samples[len(samples)-quarter:])
	return early, late, late <= early*1.1+g.noise
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func TestALeakIsToldFromSpikes(t *testing.T) {
	for name, c := range map[string]struct {
		at   func(sample int) int
		flat bool
	}{
		"spikes":       {func(i int) int { return 20 + i%7/6*500 }, true},
		"one a minute": {func(i int) int { return 20 + i/6 }, false},
		"a late step":  {func(i int) int { return 20 + i/90*10 }, false},
	} {
		samples := make([]float64, 120)
		for i := range samples {
			samples[i] = float64(c.at(i))
		}
		for _, g := range append(slices.Clone(gauges), heapBesideBuffers) {
			if early, late, flat := g.growth(samples); flat != c.flat {
				t.Errorf("%s, in %s: from %v to %v counts as flat: %t", name, g.name, early, late, flat)
			}
		}
	}
}
