// Package ntfy simulates the part of an ntfy server that takes a published message.
package ntfy

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const maxMessageBytes = 4096

var (
	topicPath  = regexp.MustCompile(`^/[-_A-Za-z0-9]{1,64}$`)
	priorities = []string{"", "1", "2", "3", "4", "5", "min", "low", "default", "high", "max", "urgent"}
)

// Message is one notification.
type Message struct {
	Topic    string `json:"topic"`
	Title    string `json:"title,omitempty"`
	Body     string `json:"message"`
	Priority string `json:"-"`
	Click    string `json:"click,omitempty"`
	Actions  string `json:"-"`
}

// Server is an http.Handler. The zero value is ready to use.
type Server struct {
	mu       sync.Mutex
	messages []Message
}

// Messages returns what has been published, oldest first.
func (s *Server) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxMessageBytes+1))
	m := Message{
		Topic: strings.TrimPrefix(r.URL.Path, "/"), Title: r.Header.Get("Title"), Body: string(body),
		Priority: strings.ToLower(r.Header.Get("Priority")), Click: r.Header.Get("Click"), Actions: r.Header.Get("Actions"),
	}
	switch {
	case r.Method != http.MethodPost && r.Method != http.MethodPut || !topicPath.MatchString(r.URL.Path):
		http.Error(w, `{"code":40401,"http":404,"error":"page not found"}`, http.StatusNotFound)
	case err != nil || len(body) > maxMessageBytes || !utf8.Valid(body):
		http.Error(w, `{"code":40014,"http":400,"error":"invalid request: attachments not allowed"}`, http.StatusBadRequest)
	case !slices.Contains(priorities, m.Priority):
		http.Error(w, `{"code":40007,"http":400,"error":"invalid priority parameter"}`, http.StatusBadRequest)
	default:
		s.mu.Lock()
		s.messages = append(s.messages, m)
		s.mu.Unlock()
		_ = json.NewEncoder(w).Encode(m) // It fails only if the client has gone.
	}
}

// URL returns the value of WAYGATE_NOTIFY for a topic of a server that listens at addr.
func URL(addr, topic string) string { return "ntfy://" + addr + "/" + topic + "?scheme=http" }
