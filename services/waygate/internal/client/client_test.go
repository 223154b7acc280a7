package client

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

func TestOnlyARequestThatMayHaveArrivedHasAnUnknownOutcome(t *testing.T) {
	// answerRaw starts a server that reads a request, writes text and hangs up.
	answerRaw := func(text string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, text)
				conn.Close()
			}
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	const unknown = "the outcome is unknown"
	for url, want := range map[string]string{
		answerRaw(""):            unknown,
		answerRaw("INFO {}\r\n"): "the front's port",
		strings.Replace(answerRaw(""), "http:", "https:", 1): "nothing was done",
	} {
		front := New(func(context.Context, bool) (string, string, error) { return url, "", nil }, "")
		err := front.Do(t.Context(), Exchange{Method: http.MethodPost})
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrBroken) != (want == unknown) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestARequestNeverMeetsAConnectionThatDiedWhileIdle(t *testing.T) {
	type connKey struct{}
	var used sync.Map
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(r.Context().Value(connKey{}), true); again {
			panic(http.ErrAbortHandler) // as if the front had been killed a moment ago
		}
		w.WriteHeader(http.StatusAccepted)
	}))
	server.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	server.Start()
	defer server.Close()
	front := New(func(context.Context, bool) (string, string, error) { return server.URL, "", nil }, "")
	for range 3 {
		if err := front.Do(t.Context(), Exchange{Method: http.MethodPost, Body: []byte("{}")}); err != nil {
			t.Fatal(err)
		}
	}
}
