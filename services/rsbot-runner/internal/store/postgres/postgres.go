// Package postgres runs a private PostgreSQL server from the installed programs.
// It has no network port: its socket is in a folder that only this user can enter.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

const (
	user = "waygate"
	// Socket is the name of the server's socket in its cluster's folder.
	Socket       = ".s.PGSQL.5432"
	restartPause = 500 * time.Millisecond
	longestPause = 4 * time.Second
	stopTimeout  = 30 * time.Second
)

// Server is a PostgreSQL cluster on disk, and the means to run it.
type Server struct {
	Dir    string
	Logger *slog.Logger
	// Options are more arguments for the postgres program.
	Options []string
}

// Cluster returns the folder of the server's own files.
func (s Server) Cluster() string { return filepath.Join(s.Dir, "cluster") }

// Exists reports whether the cluster has been made.
func (s Server) Exists() bool {
	_, err := os.Stat(s.Cluster())
	return !errors.Is(err, fs.ErrNotExist)
}

// Run keeps the server running until ctx ends, and makes the cluster if need be.
// Several processes may call it: one runs the server, and the others stand by.
func (s Server) Run(ctx context.Context) error {
	programs, err := s.Programs()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.Dir, "lock"))
	defer lock.Close()
	if _, err = lock.TryLockContext(ctx, restartPause); err == nil && !s.Exists() {
		err = s.create(ctx, programs)
	}
	switch {
	case err == nil:
		s.keepRunning(ctx, programs)
	case ctx.Err() == nil:
		return err
	}
	return nil
}

// keepRunning starts the server again whenever it ends. It logs a failure once, however often it repeats.
func (s Server) keepRunning(ctx context.Context, programs string) {
	var lastFailure string
	restarts := retry.Policy{First: restartPause, Longest: longestPause, ResetAfter: longestPause}
	restarts.OnRetry = func(err error, _ time.Duration) {
		if err.Error() != lastFailure {
			lastFailure = err.Error()
			s.Logger.Warn("the private PostgreSQL server stopped, and is being started again", "error", err)
		}
	}
	_ = restarts.Do(ctx, func() error { // Do returns only when ctx ends.
		s.removeStaleLocks()
		// The socket's folder is given as /proc/self/cwd, since the real path may be longer than a
		// socket's path can be.
		return cmp.Or(run(ctx, filepath.Join(programs, "postgres"), append([]string{
			"-D", s.Cluster(), "-k", "/proc/self/cwd", "-c", "listen_addresses=", "-c", "shared_buffers=16MB",
			"-c", "dynamic_shared_memory_type=mmap", "-c", "max_wal_size=256MB", "-c", "log_line_prefix=",
			"-c", "log_min_error_statement=panic", "-c", "log_checkpoints=off",
		}, s.Options...)...), errors.New("it was shut down"))
	})
}

// removeStaleLocks removes lock files whose process id belongs to another program, as happens after a power cut or
// in a new container. PostgreSQL would take that program for a running server, and never start.
func (s Server) removeStaleLocks() {
	for _, name := range []string{"postmaster.pid", Socket + ".lock"} {
		path := filepath.Join(s.Cluster(), name)
		text, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		pid, _, _ := strings.Cut(string(text), "\n")
		// A lock is stale if its process has a working folder other than the cluster's. So is an
		// empty lock, which a crash left half written.
		itsFolder, err := os.Stat(filepath.Join("/proc", pid, "cwd"))
		cluster, clusterErr := os.Stat(s.Cluster())
		if pid == "" || (err == nil && clusterErr == nil && !os.SameFile(itsFolder, cluster)) {
			_ = os.Remove(path) // If this fails, the server says what is in its way.
		}
	}
}

// create runs initdb in a temporary folder and then renames it, so that a half-made cluster is
// never used.
func (s Server) create(ctx context.Context, programs string) error {
	partial := s.Cluster() + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	err := run(ctx, filepath.Join(programs, "initdb"), "-D", partial, "-U", user, "--auth=trust", "--encoding=UTF8", "--locale=C", "--data-checksums")
	if err != nil {
		return fmt.Errorf("cannot make the private database in %s; DATABASE_URL can name another: %w", s.Dir, err)
	}
	return os.Rename(partial, s.Cluster())
}

// run runs one of PostgreSQL's programs until it ends or ctx does. Its error has the end of the program's output.
func run(ctx context.Context, program string, args ...string) error {
	const fastShutdown = syscall.SIGINT
	var output child.Tail
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Dir = []string{"PATH=/usr/bin:/bin", "TZ=UTC"}, "/"
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Cancel = func() error { return cmd.Process.Signal(fastShutdown) }
	cmd.WaitDelay = stopTimeout
	child.RunAsNobody(cmd)
	if err := child.Start(cmd, fastShutdown); err != nil {
		return err
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%s: %w: %s", filepath.Base(program), err, strings.TrimSpace(output.String()))
	}
	return nil
}

// Config returns the connection settings for one of the server's databases. "postgres" always exists.
func (s Server) Config(database string) (*pgxpool.Config, error) {
	cfg, err := pgxpool.ParseConfig("host=/private port=5432 sslmode=disable user=" + user + " dbname=" + database)
	if err != nil {
		return nil, err
	}
	cfg.ConnConfig.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		dir, err := os.Open(s.Cluster())
		if err != nil {
			return nil, &net.OpError{Op: "dial", Net: "unix", Err: err}
		}
		defer dir.Close()
		return new(net.Dialer).DialContext(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), Socket))
	}
	return cfg, nil
}
