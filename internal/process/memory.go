package process

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/waygate/waygate/internal/pause"
)

const (
	releaseInterval = 10 * time.Second
	// quietBytes is the most that a program can allocate in one interval and still count as idle.
	quietBytes = 32 << 20
	// After a release, the next comes once the heap has grown by half or by spareBytes, whichever is less.
	spareBytes = 12 << 20
)

// releaseIdleMemory returns unused memory to the system whenever the program is
// idle, until ctx ends. Left alone, Go keeps about twice the live data, and much
// more for minutes after a burst such as reading a year of history. A lower
// GOGC would cost CPU on every call instead.
func releaseIdleMemory(ctx context.Context) {
	// Memory is released when the heap exceeds limit. Zero makes the first idle interval free what start-up used.
	var limit uint64
	allocated, _ := heapBytes()
	for pause.For(ctx, releaseInterval) == nil {
		before := allocated
		var held uint64
		allocated, held = heapBytes()
		if allocated-before > quietBytes {
			limit = 0 // Release again at the next idle interval, since data that is live now may be garbage by then.
		} else if held > limit {
			// This collects twice, because buffers in a sync.Pool, such as the hub's 8 MiB blocks, survive
			// one collection.
			runtime.GC()
			debug.FreeOSMemory()
			_, held = heapBytes()
			limit = held + min(held/2, spareBytes)
		}
	}
}

// heapBytes returns how much the program has ever allocated, and how much its heap holds of the system's memory.
func heapBytes() (allocated, held uint64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	for _, class := range samples[1:] {
		held += class.Value.Uint64()
	}
	return samples[0].Value.Uint64(), held
}
