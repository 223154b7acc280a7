// Package osrs simulates RuneLite with the MCP Server plugin, version 0.2.0,
// quirks included: the Host check, junk at the login screen, the login form's
// text in username, a bank that is wiped at logout and carried across hops.
package osrs

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	workers     = 4
	readTimeout = 10 * time.Second
)

// Fault is a way for a route to go wrong.
type Fault int

// These are the faults.
const (
	Healthy Fault = iota
	// Throws answers with status 500, or with isError for a tool.
	Throws
	// Hangs holds a worker until the fault is cleared, or fails after ten seconds.
	Hangs
)

// Plugin is one simulated game client. It is safe for concurrent use.
type Plugin struct {
	workers chan struct{}

	mu     sync.Mutex
	addr   netip.AddrPort
	server *http.Server
	game   game
	faults map[string]Fault
	// healed is closed and replaced whenever a fault changes.
	healed   chan struct{}
	rewrites map[string]func([]byte) []byte
	hooks    map[string]func()
	requests map[string]int
	schemas  map[string]json.RawMessage
}

// Start launches a client at the login screen. Port 0 picks a free loopback port.
func Start(port uint16) (*Plugin, error) {
	p := &Plugin{
		workers:  make(chan struct{}, workers),
		addr:     netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port),
		faults:   map[string]Fault{},
		healed:   make(chan struct{}),
		rewrites: map[string]func([]byte) []byte{},
		hooks:    map[string]func(){},
		requests: map[string]int{},
		schemas:  map[string]json.RawMessage{},
	}
	return p, p.Launch()
}

// Launch starts the client again after Close, on the same port.
func (p *Plugin) Launch() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	listener, err := net.Listen("tcp4", p.addr.String())
	if err != nil {
		return err
	}
	p.addr = netip.MustParseAddrPort(listener.Addr().String())
	p.game = game{state: "LOGIN_SCREEN", form: NewPlayer("").Login, worldTypes: []string{}, clockError: p.game.clockError}
	p.game.wipe()
	p.server = &http.Server{Handler: http.HandlerFunc(p.serve)}
	go p.server.Serve(listener) //nolint:errcheck // Serve returns when Close is called.
	return nil
}

// Close quits the game. Connections are refused from then on.
func (p *Plugin) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.server.Close()
}

// Port returns the port on 127.0.0.1.
func (p *Plugin) Port() uint16 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.addr.Port()
}

// SetFault breaks or heals a route, such as "/kc", or a tool, such as "farming_state".
func (p *Plugin) SetFault(route string, fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults[route] = fault
	close(p.healed)
	p.healed = make(chan struct{})
}

// Rewrite edits the JSON of every answer of a route or tool, as a game update
// or a later plugin might. Nil stops that.
func (p *Plugin) Rewrite(route string, edit func([]byte) []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rewrites[route] = edit
}

// BeforeNext runs do once, between the next request for a route or tool and its read.
func (p *Plugin) BeforeNext(route string, do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hooks[route] = do
}

// Requests returns how often a route or tool was asked for.
func (p *Plugin) Requests(route string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests[route]
}

// Declare sets the output schema that tools/list gives for a tool.
func (p *Plugin) Declare(tool string, outputSchema json.RawMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.schemas[tool] = outputSchema
}

func (p *Plugin) serve(w http.ResponseWriter, r *http.Request) {
	select {
	case p.workers <- struct{}{}:
		defer func() { <-p.workers }()
	case <-r.Context().Done():
		return
	}
	read, known := routes[r.URL.Path]
	switch {
	case !hostAllowed(r.Host):
		refuse(w, http.StatusForbidden, "forbidden host")
	case r.URL.Path == "/mcp" && r.Method == http.MethodPost:
		p.serveMCP(w, r)
	case r.URL.Path == "/mcp", r.Method != http.MethodGet && r.Method != http.MethodHead:
		refuse(w, http.StatusMethodNotAllowed, "method not allowed")
	case !known:
		refuse(w, http.StatusNotFound, "not found")
	default:
		if body, ok := p.answer(r, r.URL.Path, read); ok {
			reply(w, http.StatusOK, body)
		} else {
			refuse(w, http.StatusInternalServerError, "null")
		}
	}
}

// answer reads the game for one route or tool, and reports false for a fault.
func (p *Plugin) answer(r *http.Request, route string, read func(*game) object) (json.RawMessage, bool) {
	p.mu.Lock()
	p.requests[route]++
	hook := p.hooks[route]
	delete(p.hooks, route)
	p.mu.Unlock()
	if hook != nil {
		hook()
	}
	if !p.awaitHealthy(r, route) {
		return nil, false
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	value := read(&p.game)
	if value["service"] != nil && value["status"] != nil {
		value["port"] = p.addr.Port()
	}
	body := encode(value)
	if edit := p.rewrites[route]; edit != nil {
		body = edit(body)
	}
	return body, true
}

func (p *Plugin) awaitHealthy(r *http.Request, route string) bool {
	timeout := time.After(readTimeout)
	for {
		p.mu.Lock()
		fault, healed := p.faults[route], p.healed
		p.mu.Unlock()
		if fault != Hangs {
			return fault == Healthy
		}
		select {
		case <-healed:
		case <-timeout:
			return false
		case <-r.Context().Done():
			return false
		}
	}
}

func hostAllowed(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host)
}

func refuse(w http.ResponseWriter, status int, reason string) {
	reply(w, status, encode(object{"error": reason}))
}

func reply(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // This fails only if the client has gone.
}

// object is built field by field, as the plugin builds its answers. Sharing no
// types with the product keeps the simulator an independent check of them.
type object = map[string]any

func encode(value any) []byte {
	body, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("the simulator built invalid JSON: %v", err))
	}
	return body
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
