package minecraft

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const serverThread = "Server thread"

// Log writes a line from the server thread to logs/latest.log.
func (s *Server) Log(message string) { s.logAt("INFO", serverThread, message) }

// LogSystemMessage logs what the game sends as a system message: a join, a leave,
// an advancement, a death or a command's feedback. From 26.3 these have a prefix.
// It may be called from a Handler.
func (s *Server) LogSystemMessage(message string) {
	if slices.Compare(versionNumbers(s.config.Version), versionNumbers("26.3")) >= 0 {
		message = "System chat: " + message
	}
	s.Log(message)
}

// RotateLog moves logs/latest.log into a dated archive, as the game does at
// start-up and after midnight.
func (s *Server) RotateLog() error {
	s.logMu.Lock()
	defer s.logMu.Unlock()
	text, err := os.ReadFile(s.logPath("latest.log"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s-%d.log.gz", time.Now().Format(time.DateOnly), n)
		if _, err := os.Stat(s.logPath(name)); err != nil {
			// The archive is written in place, as by the game, so a reader can meet half of it.
			return errors.Join(os.Remove(s.logPath("latest.log")), os.WriteFile(s.logPath(name), gzipped(text), 0o644))
		}
	}
}

func (s *Server) logPath(name string) string { return filepath.Join(s.config.Dir, "logs", name) }

// logAt appends a line of a level. Like the game's logger it ignores errors, because a test
// may have removed the folder.
func (s *Server) logAt(level, thread, message string) {
	if s.config.Dir == "" {
		return
	}
	s.logMu.Lock()
	defer s.logMu.Unlock()
	header := fmt.Sprintf("[%s] [%s/%s]", time.Now().Format(time.TimeOnly), thread, level)
	if s.config.Flavour == NeoForge {
		header = fmt.Sprintf("[%s] [%s/%s] [net.minecraft.server.MinecraftServer/]", time.Now().Format("02Jan2006 15:04:05.000"), thread, level)
	}
	if file, err := os.OpenFile(s.logPath("latest.log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644); err == nil {
		fmt.Fprintf(file, "%s: %s\n", header, message)
		file.Close()
	}
}
