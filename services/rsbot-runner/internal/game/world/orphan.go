package world

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

const preloadFile = "preload.ts"

var (
	//go:embed preload.ts
	preloadScript []byte
	//go:embed orphan.ts
	orphanScript []byte
)

// orphanFiles are the files that let the servers stop in order if the runner is killed. Every
// server inherits the lock, so the next runner waits until all are gone. See orphan.ts for how the
// pipes are used.
type orphanFiles struct {
	lock                    *os.File
	runner, runnerAndEngine pipe
}

// pipe tells a process that others have exited. A read from watched returns EOF once every process
// has closed held.
type pipe struct{ watched, held *os.File }

// inherited returns a server's descriptors, from number 3 on.
func (t *orphanFiles) inherited(p server) []*os.File {
	switch p.name {
	case engine:
		return []*os.File{t.lock, t.runner.watched, t.runnerAndEngine.held}
	case login:
		return []*os.File{t.lock, t.runner.watched, t.runnerAndEngine.watched}
	}
	return []*os.File{t.lock}
}

func (t *orphanFiles) close() {
	child.CloseAll(t.runner.watched, t.runner.held, t.runnerAndEngine.watched, t.runnerAndEngine.held, t.lock)
}

// lockStateDir locks the state folder, writes the preloaded scripts there, and fills in t, which the caller
// closes.
func (w *World) lockStateDir(ctx context.Context, t *orphanFiles) (err error) {
	dir := w.config.StateDir
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if t.lock, err = os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDONLY, 0o600); err != nil {
		return err
	}
	if err := w.awaitLock(ctx, t.lock); err != nil {
		return err
	}
	for _, p := range []*pipe{&t.runner, &t.runnerAndEngine} {
		if p.watched, p.held, err = os.Pipe(); err != nil {
			return err
		}
	}
	return errors.Join(
		atomicfile.Write(filepath.Join(dir, preloadFile), preloadScript, 0o600),
		atomicfile.Write(filepath.Join(dir, "orphan.ts"), orphanScript, 0o600),
	)
}

// awaitLock waits for a previous world to finish saving and release the lock.
func (w *World) awaitLock(ctx context.Context, lock *os.File) error {
	waiting, cancel := context.WithTimeout(ctx, 2*w.timing.stop)
	defer cancel()
	for {
		locked, err := tryLock(lock)
		if err != nil {
			return fmt.Errorf("locking %s: %w", lock.Name(), err)
		}
		if locked {
			return nil
		}
		w.status.set(engine, "the previous world is still saving its players")
		if pause.For(waiting, w.timing.poll) != nil {
			return proto.Errorf(proto.Conflict, "another runner's world is using %s. Stop that runner, or give this one its own data folder and %s",
				w.config.StateDir, nameItInstead)
		}
	}
}
