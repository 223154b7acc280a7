package minecraft

import (
	"os"
	"path/filepath"
	"time"
)

// Pause stops the server's process and writes .paused to its folder, as the itzg image's
// auto-pause does. Open connections then get no answer, and the process resumes wakeTime after
// the next new one. Stop leaves the file behind, as a container that is killed does.
func (s *Server) Pause(wakeTime time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.resumed == nil {
		s.resumed = make(chan struct{})
	}
	s.wakeTime = wakeTime
	return os.WriteFile(s.pauseMarker(), nil, 0o644)
}

// Resume wakes a paused server, as a player who connects does.
func (s *Server) Resume() {
	if s.Paused() {
		// The error is ignored, as by the image's rm -f.
		_ = os.Remove(s.pauseMarker())
		s.endPause()
	}
}

// Paused reports whether the server's process is stopped.
func (s *Server) Paused() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resumed != nil
}

func (s *Server) pauseMarker() string { return filepath.Join(s.config.Dir, ".paused") }

// awaitResume returns once the process runs.
func (s *Server) awaitResume() {
	s.mu.Lock()
	resumed := s.resumed
	s.mu.Unlock()
	if resumed != nil {
		<-resumed
	}
}

// endPause lets everything that waits for the process go on.
func (s *Server) endPause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.resumed != nil {
		close(s.resumed)
		s.resumed = nil
	}
}
