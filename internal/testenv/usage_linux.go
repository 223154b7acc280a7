package testenv

import (
	"fmt"
	"runtime"
	"syscall"
	"time"
)

// Cost is the time that some work took. Benchmarks compare CPU, which other programs disturb less.
type Cost struct{ CPU, Clock time.Duration }

func (c Cost) String() string {
	return fmt.Sprintf("%v of CPU in %v", c.CPU.Round(time.Millisecond), c.Clock.Round(time.Millisecond))
}

// Measure runs work and returns its cost. CPU is the user and system time of the whole process.
func Measure(work func()) Cost {
	cpu := func() time.Duration {
		used := usage()
		return time.Duration(used.Utime.Nano() + used.Stime.Nano())
	}
	runtime.GC()
	before, start := cpu(), time.Now()
	work()
	return Cost{cpu() - before, time.Since(start)}
}

// PeakMB returns the most memory that the process has had resident.
func PeakMB() float64 { return float64(usage().Maxrss) * 1024 / 1e6 }

func usage() (used syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // It fails only on a bad argument.
	return used
}
