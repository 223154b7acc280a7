package web

import (
	"log/slog"
	"net/http"
	"time"
)

const (
	readTimeout  = 30 * time.Second
	writeTimeout = 30 * time.Second
)

// NewServer returns a server that no slow or silent client can hold on to. It
// has no WriteTimeout, which would cut streams and long calls; the Gate times
// each write instead.
func NewServer(handler http.Handler, logger *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: readTimeout / 3,
		ReadTimeout:       readTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
}

// stallGuard fails a write that the client does not take in time.
type stallGuard struct {
	http.ResponseWriter
	control *http.ResponseController
}

func guardAgainstStalls(w http.ResponseWriter) stallGuard {
	return stallGuard{w, http.NewResponseController(w)}
}

func (g stallGuard) extend() {
	_ = g.control.SetWriteDeadline(time.Now().Add(writeTimeout)) // If this fails, so will the write.
}

func (g stallGuard) Write(p []byte) (int, error) {
	g.extend()
	return g.ResponseWriter.Write(p)
}

// Flush implements http.Flusher, without which mcp-go sends no progress.
func (g stallGuard) Flush() {
	g.extend()
	_ = g.control.Flush() // The next write reports a failure.
}
