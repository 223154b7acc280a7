// Package model stands in for Anthropic's and OpenAI's APIs, and for the servers that
// copy OpenAI's, in tests and demos. One script supplies the replies to all of them.
// Requests are checked first, and it must stay at least as strict as the real APIs.
package model

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/web"
)

// These are the only credentials that the server accepts.
const (
	Key = "sk-ant-stand-in"
	// PlanToken is the token of a Claude subscription.
	PlanToken = "sk-ant-oat01-stand-in"
	// OpenAIKey is for OpenAI, whose models' names start with "gpt-", and for OpenRouter.
	OpenAIKey = "sk-openai-stand-in"
)

const maxRequestBytes = 32 << 20

// Script answers a request that has passed the checks. It is called
// concurrently, and ctx ends if the client gives up.
type Script func(ctx context.Context, request Request) Reply

// Server is a stand-in on a free loopback port.
type Server struct {
	url    string
	http   *http.Server
	script Script

	mu       sync.Mutex
	requests []Request
	rejected []string
	cache    map[[32]byte]bool
}

// Start starts listening.
func Start(script Script) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{url: "http://" + listener.Addr().String(), script: script, cache: map[[32]byte]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", authenticated(s.messages))
	mux.HandleFunc("POST /v1/messages/count_tokens", authenticated(s.countTokens))
	mux.HandleFunc("POST /v1/responses", OpenAI.authenticated(s.responses))
	for _, p := range []Provider{OpenAI, OpenRouter, Ollama, LlamaCpp} {
		mux.HandleFunc("POST "+p.path+"/chat/completions", p.authenticated(func(w http.ResponseWriter, r *http.Request) { s.chatCompletions(w, r, p) }))
		mux.HandleFunc("GET "+p.path+"/models", p.authenticated(p.listModels))
	}
	mux.HandleFunc("GET /v1/models/{id}", authenticated(describeModel))
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go s.http.Serve(listener) //nolint:errcheck // Serve returns when Stop is called.
	return s, nil
}

// Stop closes the port and every connection.
func (s *Server) Stop() { s.http.Close() }

// URL is the base URL for the Messages API. For chat completions, add /v1.
func (s *Server) URL() string { return s.url }

// Settings returns the Waygate settings that turn the chat agent on, and lead it to this server.
func (s *Server) Settings() map[string]string {
	return map[string]string{"AI_CHAT_ENABLED": "1", "ANTHROPIC_BASE_URL": s.url, "ANTHROPIC_API_KEY": Key}
}

// Requests returns the requests that reached the script, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Rejected returns what was wrong with each malformed request.
func (s *Server) Rejected() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rejected)
}

func authenticated(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// Some clients send their key as a bearer token.
		key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		onPlan := r.Header.Get("Authorization") == "Bearer "+PlanToken && slices.Contains(betas(r), oauthBeta)
		if onPlan {
			reportPlan(w, "allowed", time.Now().Add(5*time.Hour))
		}
		switch {
		case key != Key && !onPlan:
			fail(w, Failure{Status: http.StatusUnauthorized, Type: "authentication_error", Message: "invalid API key"})
		case r.Header.Get("Anthropic-Version") == "":
			fail(w, invalid("anthropic-version: header is required"))
		default:
			next(w, r)
		}
	}
}

func describeModel(w http.ResponseWriter, r *http.Request) {
	if id := r.PathValue("id"); knownModel(w, id) {
		web.WriteJSON(w, http.StatusOK, map[string]string{"type": "model", "id": id, "display_name": id})
	}
}

func knownModel(w http.ResponseWriter, id string) bool {
	known := strings.HasPrefix(id, "claude-")
	if !known {
		fail(w, Failure{Status: http.StatusNotFound, Type: "not_found_error", Message: "model: " + id})
	}
	return known
}

func (s *Server) messages(w http.ResponseWriter, r *http.Request) {
	request, ok := accept(s, w, r, func(body []byte) (Request, error) { return parse(body, betas(r)...) })
	if !ok || !knownModel(w, request.Model) {
		return
	}
	answer, ok := s.answer(w, r, request)
	switch {
	case ok && request.Stream:
		answer.stream(w)
	case ok:
		web.WriteJSON(w, http.StatusOK, answer)
	}
}

// accept reads a request with parse, and answers one that is malformed.
func accept[R any](s *Server, w http.ResponseWriter, r *http.Request, parse func([]byte) (R, error)) (request R, ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		fail(w, Failure{Status: http.StatusRequestEntityTooLarge, Type: "request_too_large", Message: err.Error()})
		return request, false
	}
	if request, err = parse(body); err != nil {
		s.mu.Lock()
		s.rejected = append(s.rejected, err.Error())
		s.mu.Unlock()
		fail(w, invalid(err.Error()))
	}
	return request, err == nil
}

// answer runs the script and returns the response to send. If the script's reply is a failure,
// answer sends that itself and reports false.
func (s *Server) answer(w http.ResponseWriter, r *http.Request, request Request) (response, bool) {
	s.mu.Lock()
	s.requests = append(s.requests, request)
	number := len(s.requests)
	s.mu.Unlock()

	reply := s.script(r.Context(), request)
	if reply.Failure != nil {
		fail(w, *reply.Failure)
		return response{}, false
	}
	content := reply.content(request, number)
	used := s.measure(request, content)
	if reply.InputTokens > 0 {
		used = usage{Input: reply.InputTokens, Output: used.Output}
	}
	return response{
		ID: fmt.Sprint("msg_", number), Type: "message", Role: "assistant", Model: request.Model,
		Content: content, StopReason: reply.stopReason(), Usage: used,
	}, true
}

type response struct {
	ID         string  `json:"id"`
	Type       string  `json:"type"`
	Role       string  `json:"role"`
	Model      string  `json:"model"`
	Content    Content `json:"content"`
	StopReason string  `json:"stop_reason,omitempty"`
	Usage      usage   `json:"usage"`
}

func invalid(message string) Failure {
	return Failure{Status: http.StatusBadRequest, Type: "invalid_request_error", Message: message}
}

func fail(w http.ResponseWriter, failure Failure) {
	if _, hidesStatus := w.(alwaysOK); hidesStatus {
		failure.Code = failure.Status
	}
	switch {
	case !failure.resets.IsZero():
		reportPlan(w, "rejected", failure.resets)
	case failure.RetryAfter > 0:
		w.Header().Set("Retry-After", fmt.Sprint(int(failure.RetryAfter.Seconds())))
	default:
		// Ask for a short wait, so that a client's retries do not slow a test.
		w.Header().Set("Retry-After-Ms", "1")
	}
	web.WriteJSON(w, failure.Status, struct {
		Type  string  `json:"type"`
		Error Failure `json:"error"`
	}{"error", failure})
}
