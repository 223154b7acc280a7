package world

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/proto"
)

// errUnsafe is wrapped by the errors that stop the world for good.
var errUnsafe = errors.New("the world was stopped because it is not safe")

// missesAllowed is how many checks in a row a ready server may fail.
const missesAllowed = 3

// supervise keeps one server running until ctx ends. If the server is unsafe, it
// calls abort and then leaves the server running until its turn to stop comes.
func (w *World) supervise(ctx context.Context, p server, t *orphanFiles, abort func(error)) error {
	var output string
	restarts := retry.Policy{First: w.timing.firstRetry, Longest: w.timing.lastRetry, ResetAfter: w.timing.lastRetry}
	restarts.OnRetry = func(err error, wait time.Duration) {
		w.config.Logger.Error("a part of the world failed", "part", p.name, "error", err, "retry_in", wait, "output", output)
	}
	return restarts.Do(ctx, func() (err error) {
		if p.needsLogin {
			if err := w.status.await(ctx, login); err != nil {
				return retry.Permanent(err)
			}
		}
		output, err = w.runOnce(ctx, p, t, abort)
		return err
	})
}

// runOnce runs a server until it ends or should end. It returns the last of its output, and why it ended.
func (w *World) runOnce(ctx context.Context, p server, t *orphanFiles, abort func(error)) (tail string, err error) {
	run, err := w.start(p, t)
	if err != nil {
		w.status.set(p.name, fmt.Sprintf("the %s server %v", p.name, err))
		return "", err
	}
	err = w.watch(ctx, p, run)
	if errors.Is(err, errUnsafe) {
		abort(err)
		<-ctx.Done()
	}
	if ctx.Err() == nil {
		w.status.set(p.name, fmt.Sprintf("the %s server %v, and will be restarted", p.name, err))
	}
	if run.stop(w.timing.stop) {
		w.config.Logger.Warn("a part of the world did not stop when asked, and was killed", "part", p.name)
	}
	return run.output.tail(), err
}

// watch checks a process often until it is ready, and then less and less often. It returns why the process should
// end.
func (w *World) watch(ctx context.Context, p server, run *process) error {
	began, interval := time.Now(), w.timing.poll
	ready, misses := false, 0
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-run.ended:
			return fmt.Errorf("ended (%s)", run.cmd.ProcessState)
		case <-time.After(interval):
		}
		err := inspect(ctx, p, run)
		if err == nil && !ready && p.name == gateway {
			err = w.checkPasswords(ctx)
		}
		switch {
		case errors.Is(err, errUnsafe):
			return err
		case err == nil:
			ready, misses, interval = true, 0, min(2*interval, w.timing.recheck)
			w.status.set(p.name, "")
		case ready:
			interval = w.timing.recheck
			if misses++; misses > missesAllowed {
				return fmt.Errorf("stopped answering (%w)", err)
			}
		case time.Since(began) > w.timing.start:
			return fmt.Errorf("was not ready after %v (%w)", w.timing.start, err)
		}
	}
}

// inspect checks that a process answers, and listens on its own port and only on loopback.
func inspect(ctx context.Context, p server, run *process) error {
	var probeErr error
	if p.statusURL != "" {
		// Probe before listing the ports, so that every port opened before the answer is seen
		// below.
		probeErr = getStatus(ctx, p.statusURL)
	}
	found, err := listeners(run.cmd.Process.Pid)
	if err != nil {
		return fmt.Errorf("its listeners cannot be read: %w", err)
	}
	var ports []int
	for _, listener := range found {
		if !listener.Addr().IsLoopback() {
			return proto.Errorf(proto.Failed, "%w: the %s server listens on %s, where other machines can reach it. "+
				"Go back to an rs-sdk revision that works, or run the world yourself behind a firewall and set RSBOT_WORLD_URL",
				errUnsafe, p.name, listener)
		}
		ports = append(ports, int(listener.Port()))
	}
	if !slices.Contains(ports, p.ports[0]) {
		return fmt.Errorf("it does not listen on port %d", p.ports[0])
	}
	return probeErr
}

// checkPortsFree fails if any of the world's ports is taken. It runs before anything starts, so that a world that
// is already there is left alone.
func checkPortsFree() error {
	for _, p := range servers {
		for _, port := range p.ports {
			listener, err := net.Listen("tcp", local(port))
			if err != nil {
				return proto.Errorf(proto.Conflict, "the world's %s server cannot have port %d: %w. Free the port or, if rs-sdk is already running, %s",
					p.name, port, err, nameItInstead)
			}
			listener.Close()
		}
	}
	return nil
}

// nameItInstead is the advice for a world that is already running.
var nameItInstead = "name that world with RSBOT_WORLD_URL=http://" + Supervised.Web
