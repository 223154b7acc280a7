package web

import (
	"context"
	"net/http"
	"time"
)

// Shutdown stops a server. Running requests may finish within the grace period, and are then cut off.
func Shutdown(server *http.Server, grace time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close() // It can only return an error from the listener, which Shutdown has closed.
	}
}
