package sandbox

import (
	"context"
	"math"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/safefs"
)

const (
	measureInterval = 500 * time.Millisecond
	// Files take longer to count than processes. After each count the watchdog
	// rests restFactor times as long as it took, within these bounds.
	restFactor = 200
	minRest    = 2 * time.Second
	maxRest    = 30 * time.Second
	// strikes is how many measurements in a row must be over a limit. A single one can catch a child that still shares
	// its parent's memory, or a folder as it is moved.
	strikes = 2
)

// watchdog measures a sandbox at intervals, and ends it when it is over a limit. Where there is a cgroup, the
// kernel enforces memory and processes first.
type watchdog struct {
	limits  Limits
	sources []string
	group   *cgroup
	report  func(Usage)

	workspace int64
	unnamed   unnamedFiles
	nextCount time.Time
}

// watch returns nil when exited closes, or else the reason to end the sandbox.
func (w *watchdog) watch(ctx context.Context, h *handles, exited <-chan struct{}) error {
	ticker := time.NewTicker(measureInterval)
	defer ticker.Stop()
	for inARow := 0; ; {
		select {
		case <-exited:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		err := w.measure(h)
		if err == nil {
			inARow = 0
			continue
		}
		if inARow++; inARow == strikes {
			return err
		}
		w.nextCount = time.Time{}
	}
}

// measure takes one measurement, and returns the limit that it is over, if any.
func (w *watchdog) measure(h *handles) error {
	if err := w.group.check(w.limits); err != nil {
		return err
	}
	running, err := h.processes()
	if err != nil {
		return &LimitError{Resource: Processes, Cause: err}
	}
	if began := time.Now(); began.After(w.nextCount) {
		if err := w.checkWorkspace(); err != nil {
			return err
		}
		if w.unnamed, err = h.unnamedFiles(running); err != nil {
			return &LimitError{Resource: Disk, Cause: err}
		}
		w.nextCount = time.Now().Add(min(max(restFactor*time.Since(began), minRest), maxRest))
	}

	inFiles := h.temporaryBytes() + w.unnamed.memory
	used := Usage{MemoryBytes: inFiles, DiskBytes: w.workspace + w.unnamed.disk}
	for _, p := range running {
		used.Processes += p.threads
		used.MemoryBytes += p.memory
	}
	if over(used.MemoryBytes, w.limits.MemoryBytes) {
		// Measure again, precisely. The quick sum above counts a shared page once for each process
		// that maps it.
		used.MemoryBytes = inFiles + proportionalMemory(running)
	}
	if w.report != nil {
		w.report(used)
	}
	return w.limits.check(used)
}

// checkWorkspace measures the writable mounts.
func (w *watchdog) checkWorkspace() error {
	if w.limits.DiskBytes == 0 && w.report == nil {
		return nil
	}
	enough := w.limits.DiskBytes
	if enough == 0 {
		enough = math.MaxInt64
	}
	w.workspace = 0
	for _, source := range w.sources {
		size, err := safefs.Size(source, enough)
		if err != nil {
			return &LimitError{Resource: Disk, Limit: w.limits.DiskBytes, Cause: err}
		}
		w.workspace += size
	}
	return w.limits.check(Usage{DiskBytes: w.workspace})
}

// checkAtExit finds a limit that was passed just before the sandbox ended.
func (w *watchdog) checkAtExit() error {
	if err := w.group.check(w.limits); err != nil {
		return err
	}
	return w.checkWorkspace()
}

func (l Limits) check(used Usage) error {
	switch {
	case over(int64(used.Processes), int64(l.Processes)):
		return &LimitError{Resource: Processes, Limit: int64(l.Processes)}
	case over(used.MemoryBytes, l.MemoryBytes):
		return &LimitError{Resource: Memory, Limit: l.MemoryBytes}
	case over(used.DiskBytes, l.DiskBytes):
		return &LimitError{Resource: Disk, Limit: l.DiskBytes}
	}
	return nil
}

func over(used, limit int64) bool { return limit > 0 && used > limit }
