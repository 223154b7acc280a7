package local

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
)

// BackgroundFlag is the flag of `waygate up` that makes it exit when idle.
const BackgroundFlag = "background"

// background is a `waygate up` that this process started, and that outlives it.
type background struct {
	logPath string
	logFrom int64 // This is the offset at which this process's part of the log starts.
	exited  chan struct{}
	err     error // It is set before exited is closed.
}

// ensure starts a Waygate, unless b is still running. b is nil if none was started
// before. Call it only when no process has locked the data folder.
func (b *background) ensure(settings config.Settings) (*background, error) {
	if b == nil {
		return startBackground(settings.DataDir())
	}
	if b.running() {
		return b, nil
	}
	// If b exited because another Waygate had the folder, that one has stopped since, so a new start can work.
	if reason := b.exitMessage(); b.err != nil && !strings.Contains(reason, datadir.ErrLocked.Error()) {
		return nil, fmt.Errorf("cannot start Waygate in the background: %s", reason)
	}
	return startBackground(settings.DataDir())
}

// running reports whether the process has not exited yet. It is false for a nil b.
func (b *background) running() bool {
	if b == nil {
		return false
	}
	select {
	case <-b.exited:
		return false
	default:
		return true
	}
}

func startBackground(dataDir string) (*background, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := datadir.Create(dataDir); err != nil {
		return nil, err
	}
	b := &background{logPath: filepath.Join(dataDir, datadir.BackgroundLog), exited: make(chan struct{})}
	log, err := os.OpenFile(b.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if b.logFrom, err = log.Seek(0, io.SeekEnd); err != nil {
		return nil, err
	}

	cmd := exec.Command(self, "up", "--"+BackgroundFlag)
	cmd.Env = append(os.Environ(), "WAYGATE_DATA="+dataDir)
	cmd.Stderr = log
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start Waygate in the background: %w", err)
	}
	go func() {
		b.err = cmd.Wait()
		close(b.exited)
	}()
	return b, nil
}

// exitMessage returns the error that the process printed as it exited. It may have
// several lines, and the logger's records may follow it.
func (b *background) exitMessage() string {
	log, _ := os.ReadFile(b.logPath) // Without the log, the exit status is reported.
	own := "\n" + string(log[min(b.logFrom, int64(len(log))):])
	const mark = "\nwaygate: "
	at := strings.LastIndex(own, mark)
	if at < 0 {
		return fmt.Sprintf("%v; see %s", b.err, b.logPath)
	}
	words := own[at+len(mark):]
	for _, record := range []string{"\ntime=", "\n{"} {
		words, _, _ = strings.Cut(words, record)
	}
	return strings.TrimSpace(words)
}
