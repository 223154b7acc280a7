package world

import (
	"bytes"
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
)

// process is one run of a server.
type process struct {
	cmd    *exec.Cmd
	output *output
	ended  chan struct{}
}

// start starts a server under Bun, with the preload script.
func (w *World) start(p server, t *orphanFiles) (*process, error) {
	cmd := exec.Command(w.config.Bun, "--no-install", "--preload", filepath.Join(w.config.StateDir, preloadFile), p.entry)
	run := &process{cmd: cmd, output: &output{logger: w.config.Logger.With("part", p.name)}, ended: make(chan struct{})}
	cmd.Dir = filepath.Join(w.config.Checkout.Dir, p.dir)
	cmd.Env = w.environment(p)
	cmd.ExtraFiles = t.inherited(p)
	cmd.Stdout, cmd.Stderr = run.output, run.output
	// WaitDelay bounds Wait, since a child of the server may still hold the output pipe open.
	cmd.WaitDelay = time.Second
	if err := child.Start(cmd, p.lastSignal); err != nil {
		return nil, fmt.Errorf("could not be started: %w", err)
	}
	go func() {
		defer close(run.ended)
		_ = cmd.Wait()                   // ProcessState says how it ended.
		_ = child.KillGroup(cmd.Process) // This fails if nothing is left.
	}()
	return run, nil
}

// stop asks the process to end, and kills it after the grace period. It returns once the process has ended, and
// reports whether it was killed.
func (run *process) stop(grace time.Duration) (killed bool) {
	_ = run.cmd.Process.Signal(syscall.SIGTERM) // This fails only if it has ended.
	select {
	case <-run.ended:
		return false
	case <-time.After(grace):
		_ = run.cmd.Process.Kill()
		<-run.ended
		return true
	}
}

const (
	maxLineBytes = 300
	tailLines    = 12
)

// fromPassword matches a password in a URL, JSON or prose, and all that follows it.
var fromPassword = regexp.MustCompile(`(?i)(password|bearer).+`)

// output logs a server's output at debug level, with passwords hidden, and keeps the last lines.
type output struct {
	logger *slog.Logger

	mu   sync.Mutex
	line []byte
	last []string
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for piece := range bytes.Lines(data) {
		o.line = append(o.line, piece[:min(len(piece), maxLineBytes-len(o.line))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			o.endLine()
		}
	}
	return len(data), nil
}

func (o *output) endLine() {
	line := strings.TrimSpace(strings.ToValidUTF8(string(o.line), ""))
	o.line = o.line[:0]
	if line == "" {
		return
	}
	line = fromPassword.ReplaceAllString(line, "$1 [hidden]")
	o.logger.Debug("world output", "line", line)
	o.last = append(o.last[max(0, len(o.last)-tailLines+1):], line)
}

// tail returns the last lines. Call it once the server has ended.
func (o *output) tail() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.endLine()
	return strings.Join(o.last, "\n")
}
