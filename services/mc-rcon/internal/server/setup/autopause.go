package setup

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

// lateWrite is how much newer than the pause marker the log may be while the server still
// counts as paused. On a shared or networked folder, the last line before a pause can get a
// later time.
const lateWrite = 5 * time.Second

// AutoPause tells whether the itzg/minecraft-server image has paused the server.
// It is safe for concurrent use.
//
// The image writes .paused to the server's folder when it stops the process, and
// removes the file when it resumes it. A container that is killed while paused
// leaves the file behind, even through later starts, so its presence is not enough.
type AutoPause struct {
	setup *Setup
	// ignored is the modification time of a marker that WakeTried has ruled out.
	ignored atomic.Pointer[time.Time]
}

// NewAutoPause returns an AutoPause for a server. Without a folder it is never paused.
func NewAutoPause(s *Setup) *AutoPause { return &AutoPause{setup: s} }

// Paused reports whether there is a marker, and the server has logged nothing since it was written.
func (a *AutoPause) Paused() bool {
	pausedAt, marked := a.marker()
	if ignored := a.ignored.Load(); !marked || ignored != nil && ignored.Equal(pausedAt) {
		return false
	}
	log, err := os.Stat(a.setup.LogPath)
	return err != nil || log.ModTime().Sub(pausedAt) <= lateWrite
}

// WakeTried makes Paused ignore the current marker. After a connection attempt the server is
// either awake or down, and the marker must not hide that it is down.
func (a *AutoPause) WakeTried() {
	if pausedAt, marked := a.marker(); marked {
		a.ignored.Store(&pausedAt)
	}
}

// marker returns when the .paused file was written.
func (a *AutoPause) marker() (writtenAt time.Time, exists bool) {
	if a.setup.Dir == "" {
		return time.Time{}, false
	}
	info, err := os.Stat(filepath.Join(a.setup.Dir, ".paused"))
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}
