package rsworld

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const staleAfter = 8 * time.Second

// route answers with a status and a JSON body. It runs under World.mu.
type route func(r *http.Request, body object) (status int, answer any)

type failure struct {
	Error string `json:"error"`
}

func (w *World) serve(answer route) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		var body object
		// After an error the body is empty, and a route that needs its fields refuses the request.
		_ = json.NewDecoder(r.Body).Decode(&body)
		w.mu.Lock()
		status, value := answer(r, body)
		data := encode(value)
		w.mu.Unlock()
		rw.Header().Set("Content-Type", "application/json")
		rw.WriteHeader(status)
		_, _ = rw.Write(data)
	}
}

func (w *World) recorded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		w.record.Requests = keep(w.record.Requests, r.Method+" "+r.RequestURI)
		w.mu.Unlock()
		next.ServeHTTP(rw, r)
	})
}

func (w *World) gatewayRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/{$}", w.serve(w.everyStatus))
	mux.Handle("/status", w.serve(w.everyStatus))
	mux.Handle("/status/{name}", w.serve(w.botStatus))
	if w.cfg.Late {
		mux.Handle("GET /state/{name}", w.serve(w.guarded(w.lastState)))
		mux.Handle("GET /chat/{name}", w.serve(w.guarded(w.recentChat)))
		mux.Handle("POST /say/{name}", w.serve(w.guarded(w.postChat)))
		mux.Handle("POST /dm/{name}", w.serve(w.guarded(w.postChat)))
	}
	mux.HandleFunc("/", func(rw http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(rw, "Gateway Service (%s)\n", w.Gateway())
	})
	return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			w.serveSocket(rw, r)
			return
		}
		mux.ServeHTTP(rw, r)
	})
}

func (w *World) guarded(next route) route {
	return func(r *http.Request, body object) (int, any) {
		bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		password := cmp.Or(body.text("password"), bearer, r.URL.Query().Get("password"))
		if refusal := w.authenticate(Login{Name: r.PathValue("name"), Password: password, Role: "http"}); refusal != "" {
			return http.StatusUnauthorized, failure{refusal}
		}
		return next(r, body)
	}
}

func (w *World) statusOf(name string) string {
	switch b := w.online(name); {
	case b == nil:
		return "dead"
	case b.state != nil && time.Since(b.stateAt) > staleAfter:
		return "stale"
	}
	return "active"
}

func (w *World) everyStatus(*http.Request, object) (int, any) {
	type botEntry struct {
		Status string `json:"status"`
		Player string `json:"player"`
	}
	type sdkEntry struct {
		ClientID string `json:"clientId"`
		Target   string `json:"targetUsername"`
		Mode     string `json:"mode"`
	}
	answer := struct {
		Status string              `json:"status"`
		Bots   map[string]botEntry `json:"bots"`
		SDKs   map[string]sdkEntry `json:"sdks"`
	}{"running", map[string]botEntry{}, map[string]sdkEntry{}}
	for name := range w.bots {
		answer.Bots[name] = botEntry{w.statusOf(name), display(name)}
	}
	for _, s := range w.sdks {
		answer.SDKs[s.id] = sdkEntry{s.peer.clientID, s.name, s.mode}
	}
	return http.StatusOK, answer
}

func (w *World) botStatus(r *http.Request, _ object) (int, any) {
	type position struct {
		Name   string `json:"name"`
		WorldX int    `json:"worldX"`
		WorldZ int    `json:"worldZ"`
	}
	name := r.PathValue("name")
	ids := func(mode string) []string {
		found := []string{}
		for _, s := range w.sessionsOf(name, mode) {
			found = append(found, s.id)
		}
		return found
	}
	answer := struct {
		Status      string    `json:"status"`
		InGame      bool      `json:"inGame"`
		StateAge    *int64    `json:"stateAge"`
		Controllers []string  `json:"controllers"`
		Observers   []string  `json:"observers"`
		Player      *position `json:"player"`
	}{Status: w.statusOf(name), Controllers: ids("control"), Observers: ids("observe")}
	if b := w.bots[name]; b != nil && b.state != nil {
		answer.StateAge = new(time.Since(b.stateAt).Milliseconds())
		if b.client != nil {
			answer.InGame, answer.Player = true, &position{display(name), b.character.x, b.character.z}
		}
	}
	return http.StatusOK, answer
}

func (w *World) lastState(r *http.Request, _ object) (int, any) {
	b := w.bots[r.PathValue("name")]
	if b == nil || b.state == nil {
		return http.StatusNotFound, failure{"No game state"}
	}
	return http.StatusOK, struct {
		State     json.RawMessage `json:"state"`
		StateAge  int64           `json:"stateAge"`
		BotStatus string          `json:"botStatus"`
	}{b.state, time.Since(b.stateAt).Milliseconds(), w.statusOf(b.name)}
}

func (w *World) recentChat(r *http.Request, _ object) (int, any) {
	name, query := r.PathValue("name"), r.URL.Query()
	messages := []Message{}
	if b := w.bots[name]; b != nil {
		for _, m := range b.window {
			if m.Type != GameMessage || query.Get("system") == "1" || query.Get("system") == "true" {
				messages = append(messages, m)
			}
		}
	}
	if limit, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "20")); limit > 0 {
		messages = messages[max(0, len(messages)-limit):]
	}
	return http.StatusOK, struct {
		Messages  []Message `json:"messages"`
		BotStatus string    `json:"botStatus"`
	}{messages, w.statusOf(name)}
}

func (w *World) postChat(r *http.Request, body object) (int, any) {
	action := object{"type": encode("say"), "message": body["text"]}
	private := strings.HasPrefix(r.URL.Path, "/dm/")
	if private {
		action["type"], action["targetName"] = encode("privateMessage"), body["to"]
	}
	if strings.TrimSpace(body.text("text")) == "" || private && body.text("to") == "" {
		return http.StatusBadRequest, failure{`Missing "text" or "to"`}
	}
	b := w.online(r.PathValue("name"))
	if b == nil {
		return http.StatusConflict, failure{"Bot not connected"}
	}
	outcome := w.act(b, action)
	return http.StatusOK, struct {
		OK      bool     `json:"ok"`
		Results []result `json:"results"`
	}{outcome.Success, []result{outcome}}
}
