package minecraft

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const serverThread = "Server thread"

// Log writes a line from the server thread to logs/latest.log.
func (s *Server) Log(message string) { s.log.write(serverThread, message) }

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
func (s *Server) RotateLog() error { return s.log.rotate() }

type logFile struct {
	dir     string
	flavour Flavour
	mu      sync.Mutex
}

func (l *logFile) path(name string) string { return filepath.Join(l.dir, "logs", name) }

func (l *logFile) write(thread, message string) { l.writeAt("INFO", thread, message) }

// writeAt appends a line of a level. Like the game's logger it ignores errors, because a test
// may have removed the folder.
func (l *logFile) writeAt(level, thread, message string) {
	if l.dir == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	header := fmt.Sprintf("[%s] [%s/%s]", time.Now().Format(time.TimeOnly), thread, level)
	if l.flavour == NeoForge {
		header = fmt.Sprintf("[%s] [%s/%s] [net.minecraft.server.MinecraftServer/]", time.Now().Format("02Jan2006 15:04:05.000"), thread, level)
	}
	if file, err := os.OpenFile(l.path("latest.log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644); err == nil {
		fmt.Fprintf(file, "%s: %s\n", header, message)
		file.Close()
	}
}

func (l *logFile) rotate() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	text, err := os.ReadFile(l.path("latest.log"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var packed bytes.Buffer
	archive := gzip.NewWriter(&packed)
	if _, err := archive.Write(text); err != nil {
		return err
	}
	if err := errors.Join(archive.Close(), os.Remove(l.path("latest.log"))); err != nil {
		return err
	}
	for n := 1; ; n++ {
		name := l.path(fmt.Sprintf("%s-%d.log.gz", time.Now().Format(time.DateOnly), n))
		if _, err := os.Stat(name); err != nil {
			return os.WriteFile(name, packed.Bytes(), 0o644)
		}
	}
}
