package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

// answerTime is the timeout of an HTTP request. It is longer than the gateway's longest wait for a
// line of chat.
const answerTime = 45 * time.Second

var errTooLarge = fmt.Errorf("it is larger than %d bytes", maxRequestBytes)

// limited wraps a handler with the avatar's limits on concurrency, size, rate and time.
func (b *Bridge) limited(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !b.httpRequests.TryAcquire(1) {
			why := fmt.Errorf("%d are under way already. Wait for their answers", maxHTTPRequests)
			writeError(w, http.StatusTooManyRequests, b.refuse("a request", why))
			return
		}
		defer b.httpRequests.Release(1)
		if len(r.RequestURI) > maxRequestBytes || r.ContentLength > maxRequestBytes {
			writeError(w, http.StatusRequestEntityTooLarge, b.refuse("a request", errTooLarge))
			return
		}
		if b.requests.Wait(r.Context()) != nil {
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), answerTime)
		defer cancel()
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
		next.ServeHTTP(w, r)
	})
}

// writeResponse cleans the world's answer, and sends it to the sandbox.
func (b *Bridge) writeResponse(w http.ResponseWriter, got worldapi.Response, err error) {
	switch {
	case err != nil:
		b.cfg.Logger.Debug("the world did not answer a request", "error", err)
		writeError(w, http.StatusBadGateway, "The world is not answering. Try again shortly.")
	case !json.Valid(got.Body):
		// A gateway without the route answers with a plain-text banner. The SDK detects a missing
		// route that way, so this answer is plain text too.
		http.Error(w, "This world does not have that route.", got.Code)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(got.Code)
		_, _ = w.Write(newFilter(b.cfg.Password).clean(parseFrame(got.Body))) // The sandbox may have gone.
	}
}

func writeError(w http.ResponseWriter, status int, message string) {
	web.WriteJSON(w, status, map[string]string{"error": message})
}
