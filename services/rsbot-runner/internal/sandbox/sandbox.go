// Package sandbox runs a command under bubblewrap, cut off from the host's files and network, and held to limits
// on memory, processes and disk.
//
// Run lays out the mounts (layout_linux.go) and starts bubblewrap (launch_linux.go), which runs this same program
// as its entry step (entry_linux.go). That passes listening sockets out to the runner, which serves Spec.Services
// on them, and then becomes the command. A watchdog, and a cgroup where there is one, enforce the limits.
package sandbox

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"
)

// These are paths inside a sandbox.
const (
	Home = "/home/avatar"
	Work = "/work"
	// Bin holds Spec.Programs, and comes first on PATH.
	Bin = "/opt/bin"
)

// Spec describes one sandbox and the command that it runs.
type Spec struct {
	// Bwrap is the bubblewrap program. Empty means bwrap on PATH.
	Bwrap string
	// Argv's first word is looked up on the sandbox's PATH.
	Argv []string
	// Env adds to, or overrides, PATH, HOME, USER, SHELL and LANG.
	Env []string
	// Dir is the working folder inside. Empty means Work.
	Dir string
	// Programs maps a name on the sandbox's PATH to a self-contained program on the host.
	Programs map[string]string
	// Mounts may come in any order. No two sandboxes may share a writable one at once.
	Mounts []Mount
	// Files are read-only, by path inside. They may lie in a writable or empty mount.
	Files map[string][]byte
	// Services are served on these ports of the sandbox's own loopback.
	Services map[int]http.Handler
	Limits   Limits

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// OnUsage is called with each measurement, one at a time and never after Run returns.
	OnUsage func(Usage)
	Logger  *slog.Logger
}

// Mount shows a host file or folder inside.
type Mount struct {
	// Source is empty for an empty, read-only folder. When the runner is root, it
	// must be readable by all, or else Writable: then it is given to the sandbox's user.
	Source   string
	Target   string
	Writable bool
}

// Limits are what a sandbox may use. Zero means no limit.
type Limits struct {
	// MemoryBytes includes what is in /tmp and /dev/shm.
	MemoryBytes int64
	// Processes counts threads, as the kernel does.
	Processes int
	// DiskBytes is for all writable mounts together.
	DiskBytes int64
}

// Usage is what a sandbox uses, counted as in Limits.
type Usage struct {
	MemoryBytes int64
	Processes   int
	DiskBytes   int64
}

// These name what enforces the limits on memory and processes.
const (
	Cgroup   = "cgroup v2"
	Watchdog = "watchdog"
)

const checkTimeout = time.Minute

// Run makes a sandbox, runs the command, and returns once every process in it is gone.
// It fails with *ExitError, *LimitError, *SetupError or the error of ctx.
func Run(ctx context.Context, spec Spec) error {
	if len(spec.Argv) == 0 {
		return &SetupError{Cause: "there is no command to run"}
	}
	spec.Logger = cmp.Or(spec.Logger, slog.New(slog.DiscardHandler))
	if err := ctx.Err(); err != nil {
		return err
	}
	return run(ctx, spec)
}

// Check makes a trial sandbox, and returns Cgroup or Watchdog.
func Check(ctx context.Context, bwrap string) (enforcer string, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	trial := Spec{Bwrap: bwrap, Argv: []string{"true"}, Limits: Limits{MemoryBytes: 512 << 20, Processes: 512}}
	if err := Run(ctx, trial); err != nil {
		return "", err
	}
	if delegatedCgroup() != "" {
		return Cgroup, nil
	}
	return Watchdog, nil
}
