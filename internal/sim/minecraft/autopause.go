package minecraft

import (
	"os"
	"path/filepath"
	"sync"
	"time"
)

// autopause is the state of the itzg image's auto-pause, which stops the server's
// process. Open connections then get no answer, and only a new one resumes it.
type autopause struct {
	mu       sync.Mutex
	resumed  chan struct{} // resumed is nil while the process runs.
	wakeTime time.Duration
}

// Pause stops the server's process and writes .paused to its folder. The process
// resumes wakeTime after the next new connection. Stop leaves the file behind, as
// a container that is killed does.
func (s *Server) Pause(wakeTime time.Duration) error {
	s.autopause.mu.Lock()
	defer s.autopause.mu.Unlock()
	if s.autopause.resumed == nil {
		s.autopause.resumed = make(chan struct{})
	}
	s.autopause.wakeTime = wakeTime
	return os.WriteFile(s.pauseMarker(), nil, 0o644)
}

// Resume wakes a paused server, as a player who connects does.
func (s *Server) Resume() {
	if s.Paused() {
		// The error is ignored, as by the image's rm -f.
		_ = os.Remove(s.pauseMarker())
		s.autopause.release()
	}
}

// Paused reports whether the server's process is stopped.
func (s *Server) Paused() bool {
	s.autopause.mu.Lock()
	defer s.autopause.mu.Unlock()
	return s.autopause.resumed != nil
}

func (s *Server) pauseMarker() string { return filepath.Join(s.config.Dir, ".paused") }

// startWaking starts to wake a paused server, as the image's knockd does for each new
// connection.
func (s *Server) startWaking() {
	s.autopause.mu.Lock()
	defer s.autopause.mu.Unlock()
	if s.autopause.resumed != nil {
		time.AfterFunc(s.autopause.wakeTime, s.Resume)
	}
}

// wait returns once the process runs.
func (a *autopause) wait() {
	a.mu.Lock()
	resumed := a.resumed
	a.mu.Unlock()
	if resumed != nil {
		<-resumed
	}
}

// release ends the pause, and lets everything that waits go on.
func (a *autopause) release() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.resumed != nil {
		close(a.resumed)
		a.resumed = nil
	}
}
