// Package child starts programs that cannot outlive the runner, however it ends.
package child

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

// Start starts cmd in a process group of its own, so that Ctrl+C reaches only
// the runner. The kernel sends it lastSignal if the runner dies.
func Start(cmd *exec.Cmd, lastSignal syscall.Signal) error {
	tie(cmd, lastSignal)
	started := make(chan error)
	parent() <- func() { started <- cmd.Start() }
	return <-started
}

// parent returns a channel of functions to run on an OS thread that never ends. The kernel sends
// the parent-death signal when the thread that started a child ends, and Go may end any other
// thread.
var parent = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for do := range work {
			do()
		}
	}()
	return work
})

// CloseAll closes files, and ignores any that are nil or already closed.
func CloseAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

const tailBytes = 4 << 10

// Tail keeps the end of a program's output, to explain why it failed. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
}

// Write implements io.Writer.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(0, len(p)-tailBytes):]...)
	t.kept = append(t.kept[:0], t.kept[max(0, len(t.kept)-tailBytes):]...)
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}
