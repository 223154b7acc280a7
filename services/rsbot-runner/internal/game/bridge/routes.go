package bridge

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

// Gateway returns what the sandbox sees at the gateway's port: the WebSocket, and this bot's HTTP routes.
func (b *Bridge) Gateway() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /status/{name}", b.requireOwnName(b.serveStatus))
	mux.Handle("GET /state/{name}", b.requireOwnName(b.serveState))
	mux.Handle("GET /chat/{name}", b.requireOwnName(b.serveChat))
	mux.Handle("POST /say/{name}", b.requireOwnName(func(w http.ResponseWriter, r *http.Request) { b.serveSendChat(w, r, "say") }))
	mux.Handle("POST /dm/{name}", b.requireOwnName(func(w http.ResponseWriter, r *http.Request) { b.serveSendChat(w, r, "dm") }))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		why := errors.New("the gateway offers only /status, /state, /chat, /say and /dm, each followed by /" + b.cfg.Name)
		writeError(w, http.StatusNotFound, b.refuse("a request", why))
	})
	routes := b.limited(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			b.serveSocket(w, r)
			return
		}
		routes.ServeHTTP(w, r)
	})
}

// requireOwnName refuses a route for any name but the avatar's.
func (b *Bridge) requireOwnName(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !b.isOwn(r.PathValue("name")) {
			writeError(w, http.StatusForbidden, b.refuse("a request", b.errOtherPlayer()))
			return
		}
		next(w, r)
	}
}

func (b *Bridge) routeURL(route string) string {
	return "http://" + b.cfg.Gateway + "/" + route + "/" + b.cfg.Name
}

// serveStatus relays the gateway's status of the avatar. During a swap of game clients it waits for the swap to
// end, because the SDK tries to open a browser on any status but "active".
func (b *Bridge) serveStatus(w http.ResponseWriter, r *http.Request) {
	for {
		got, err := worldapi.Get(r.Context(), b.routeURL("status"))
		status := got.Status()
		swapping := status.Status != "active" && status.StateAge != nil && time.Duration(*status.StateAge)*time.Millisecond < b.swapTime
		if !swapping || pause.For(r.Context(), 2*pollTime) != nil {
			b.writeResponse(w, got, err)
			return
		}
	}
}

func (b *Bridge) serveState(w http.ResponseWriter, r *http.Request) {
	b.forward(w, r, b.routeURL("state"), nil)
}

func (b *Bridge) serveChat(w http.ResponseWriter, r *http.Request) {
	query := url.Values{}
	for _, key := range []string{"limit", "system"} {
		if value := r.URL.Query().Get(key); value != "" {
			query.Set(key, value)
		}
	}
	b.forward(w, r, b.routeURL("chat")+"?"+query.Encode(), nil)
}

// chatBody is the body of /say and /dm.
type chatBody struct {
	To        string  `json:"to,omitempty"`
	Text      string  `json:"text"`
	TimeoutMs float64 `json:"timeoutMs,omitempty"`
}

// serveSendChat relays /say or /dm, if the chat guard allows the message.
func (b *Bridge) serveSendChat(w http.ResponseWriter, r *http.Request, route string) {
	var s chatBody
	if json.NewDecoder(r.Body).Decode(&s) != nil || strings.TrimSpace(s.Text) == "" {
		writeError(w, http.StatusBadRequest, b.refuse("a chat message", errors.New(`the body must be JSON such as {"text": "Hello"}`)))
		return
	}
	var err error
	if route == "dm" {
		err = allowPrivate(b.guard, s.To, s.Text)
	} else {
		s.To = ""
		err = b.guard.Allow("", s.Text)
	}
	if err != nil {
		writeError(w, http.StatusForbidden, b.refuse("a chat message", err))
		return
	}
	body, _ := json.Marshal(s) // It was decoded from JSON, so it encodes.
	b.actions.Add(1)
	b.forward(w, r, b.routeURL(route), body)
}

// forward sends a request to the gateway with the real password, and relays the answer.
func (b *Bridge) forward(w http.ResponseWriter, r *http.Request, target string, body []byte) {
	var got worldapi.Response
	err := b.expensive.Wait(r.Context())
	if err == nil {
		got, err = worldapi.Fetch(r.Context(), r.Method, target, b.cfg.Password, body)
	}
	b.writeResponse(w, got, err)
}

var marketPath = regexp.MustCompile(`^/api/market/(status|items(/[0-9]{1,9}(/history)?)?)$`)

// noMarket is the response that tells the SDK that a world has no market.
const noMarket = `{"error":"This world has no market.","reason":"ge_unavailable"}`

// Market returns what the sandbox sees at the engine's web port: the market's public reads, and nothing else.
func (b *Bridge) Market() http.Handler {
	return b.limited(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || !marketPath.MatchString(r.URL.Path) {
			why := errors.New("this port offers only GET /api/market/status and /api/market/items. Waygate runs your game client")
			writeError(w, http.StatusNotFound, b.refuse("a request", why))
			return
		}
		target := url.URL{Scheme: "http", Host: b.cfg.Web, Path: r.URL.Path, RawQuery: r.URL.Query().Encode()}
		got, err := worldapi.Get(r.Context(), target.String())
		if got.Code == http.StatusNotFound && !json.Valid(got.Body) {
			got.Body = []byte(noMarket)
		}
		b.writeResponse(w, got, err)
	}))
}
