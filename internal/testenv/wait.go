package testenv

import (
	"flag"
	"runtime"
	"strconv"
	"testing"
	"time"
)

// patience is how long Eventually and Receive wait. It is generous, because it only has to end a test that hangs.
const patience = 60 * time.Second

// Eventually polls until done reports true, and fails the test if it never does.
func Eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	deadline := time.Now().Add(patience)
	for wait := time.Millisecond; !done(); wait = min(2*wait, 20*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(wait)
	}
}

// Receive returns the next value from ch, and fails the test if none comes.
func Receive[T any](tb testing.TB, what string, ch <-chan T) (value T) {
	tb.Helper()
	select {
	case value = <-ch:
	case <-time.After(patience):
		tb.Fatalf("gave up waiting for %s", what)
	}
	return value
}

// OverlapWaits lets at least eight parallel tests run at once, unless -parallel is given. The default is the
// number of cores, which is too few for tests that mostly wait for a timer. Call it from TestMain.
func OverlapWaits() {
	_ = flag.Set("test.parallel", strconv.Itoa(max(8, runtime.GOMAXPROCS(0)))) // The testing package has defined the flag by then.
}
