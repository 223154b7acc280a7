package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

const (
	messageBytes = 2048
	// outputDelay is how long output may take to drain once bubblewrap has ended.
	outputDelay = time.Minute
)

// bubblewrap is a running bwrap.
type bubblewrap struct {
	cmd     *exec.Cmd
	guard   guard
	control *net.UnixConn
	// stderr is the end of stderr, to be read once exited is closed.
	stderr  child.Tail
	exited  chan struct{}
	waitErr error
}

// launch starts bubblewrap. The command does not run until release.
func launch(spec Spec, placed layout, ports []int, group *cgroup) (*bubblewrap, error) {
	program, err := exec.LookPath(cmp.Or(spec.Bwrap, "bwrap"))
	if err != nil {
		return nil, &SetupError{Cause: err.Error(), Fix: fixInstall}
	}
	options, data := placed.options()
	steps := plan{Argv: spec.Argv, Env: environment(spec.Env), Dir: cmp.Or(spec.Dir, Work), Ports: ports, Rlimits: rlimits(spec.Limits)}
	files, err := openFiles(steps, data)
	if err != nil {
		return nil, err
	}
	defer files.close()

	// The options come through a pipe, which keeps host paths out of /proc/1/cmdline.
	cmd := exec.Command(program, "--args", strconv.Itoa(optionsFD), "/proc/self/fd/"+strconv.Itoa(selfFD), entryArgument)
	b := &bubblewrap{cmd: cmd, exited: make(chan struct{})}
	cmd.Args[0], cmd.Env, cmd.Dir = "bwrap", []string{}, "/"
	cmd.ExtraFiles, cmd.WaitDelay = files.inherited, outputDelay
	// Wrapping the writers in a MultiWriter makes exec use pipes, so the sandbox never inherits a
	// terminal or a host file.
	cmd.Stdout = io.MultiWriter(cmp.Or(spec.Stdout, io.Discard))
	cmd.Stderr = io.MultiWriter(&b.stderr, cmp.Or(spec.Stderr, io.Discard))
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if asRoot() {
		cmd.SysProcAttr = rootNamespace()
	}
	control, err := net.FileConn(files.control)
	if err != nil {
		return nil, err
	}
	b.control = control.(*net.UnixConn)
	if err := b.start(spec.Stdin); err != nil {
		control.Close()
		return nil, diagnose(err.Error(), os.DirFS("/proc"))
	}
	files.closeInherited()

	// Bubblewrap does nothing until it has its options, so every process that it starts inherits
	// this priority and cgroup.
	if err := lowerPriority(cmd.Process.Pid, group); err != nil {
		b.abort()
		control.Close()
		return nil, err
	}
	// If bubblewrap has failed already, awaitHandles says why.
	_, _ = files.options.WriteString(strings.Join(options, "\x00") + "\x00")
	return b, nil
}

// start starts bubblewrap in a guard's process group, and feeds it its input.
func (b *bubblewrap) start(input io.Reader) error {
	stdin, err := b.cmd.StdinPipe()
	if err != nil {
		return err
	}
	if b.guard, err = startGuard(); err != nil {
		return err
	}
	b.cmd.SysProcAttr.Pgid = b.guard.group()
	if err := child.Start(b.cmd, syscall.SIGKILL); err != nil {
		b.guard.stop()
		return err
	}
	go func() {
		defer stdin.Close()
		if input != nil {
			_, _ = io.Copy(stdin, input) // A command need not read it all.
		}
	}()
	go func() {
		b.waitErr = b.cmd.Wait()
		close(b.exited)
	}()
	return nil
}

// awaitHandles waits for the entry step's handles. If it fails, bubblewrap has ended.
func (b *bubblewrap) awaitHandles(ctx context.Context, listeners int) (*handles, error) {
	stop := context.AfterFunc(ctx, func() { _ = b.control.SetReadDeadline(time.Now()) })
	h, err := receiveHandles(b.control, listeners)
	stop()
	if err == nil {
		b.guard.stop()
		return h, nil
	}
	b.abort()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, diagnose(cmp.Or(b.stderr.String(), err.Error()), os.DirFS("/proc"))
}

// abort ends a sandbox whose command has not been released.
func (b *bubblewrap) abort() {
	// This makes an entry step that is waiting for release exit.
	_ = b.control.CloseWrite()
	select {
	case <-b.exited:
	case <-time.After(time.Second):
	}
	b.guard.killGroup()
	b.guard.stop()
	<-b.exited
}

// release lets the command run. If the entry step has died, exited will say so.
func (b *bubblewrap) release() { _, _ = b.control.Write([]byte(ready)) }

// result says how the command ended, once exited is closed.
func (b *bubblewrap) result() error {
	message := make([]byte, messageBytes)
	if n, _ := b.control.Read(message); n > 0 {
		return &SetupError{Cause: string(message[:n])}
	}
	exit, ok := errors.AsType[*exec.ExitError](b.waitErr)
	if !ok {
		return b.waitErr
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return &ExitError{Code: 128 + int(status.Signal())}
	}
	return &ExitError{Code: exit.ExitCode()}
}

// guard is a shell that leads bubblewrap's process group while bubblewrap starts, and kills the
// group if the runner dies. If bubblewrap is killed in its first milliseconds, it leaves a child
// that waits for ever. That child is process 1 of its namespace, so only SIGKILL from another
// process ends it.
type guard struct{ cmd *exec.Cmd }

func startGuard() (guard, error) {
	cmd := exec.Command("/bin/sh", "-c", "read line; kill -9 0")
	cmd.Env, cmd.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	// cmd holds the other end of this pipe open, until Wait or the runner's death.
	if _, err := cmd.StdinPipe(); err != nil {
		return guard{}, err
	}
	return guard{cmd}, cmd.Start()
}

func (g guard) group() int { return g.cmd.Process.Pid }

// killGroup kills the guard's whole process group. Call it before stop, after which the group's id
// could be reused.
func (g guard) killGroup() { _ = child.KillGroup(g.cmd.Process) }

// stop ends the guard, and leaves the rest of its group running.
func (g guard) stop() {
	_ = g.cmd.Process.Kill()
	_ = g.cmd.Wait() // Its error only reports the kill.
}
