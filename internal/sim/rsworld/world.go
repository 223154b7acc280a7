// Package rsworld simulates an rs-sdk world from outside: the gateway and the engine's web port.
//
// A game client only has to connect and send its "connected" frame. The simulator then plays the
// character itself, and asks the client for nothing but screenshots. A client whose character leaves
// the game has its socket closed with the reason LoggedOut.
package rsworld

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// LoggedOut is the close reason of a client whose character logged out or was taken over.
const LoggedOut = "logged-out"

const (
	realTick = 400 * time.Millisecond
	// takeoverTicks is the five seconds that the gateway waits for an old client to leave.
	takeoverTicks = 12
	// lingerTicks is how long a character stays in the world, unsaved, without a client.
	lingerTicks = 500
	saveTicks   = 1500
)

// Config describes a world.
type Config struct {
	// Tick is the length of a game tick. Zero means the real 400 ms.
	Tick time.Duration
	// SavesDir receives <name>.sav at logout and shutdown. Empty means no saves.
	SavesDir string
	// Late adds what later versions have: private messages, chat over HTTP and the market.
	Late bool
	// BotPage is served at /bot on the web port.
	BotPage []byte
	// WebAddr and GatewayAddr are where to listen. Empty means a free port on loopback.
	WebAddr, GatewayAddr string
}

// World is a running simulator. Its methods may be called concurrently.
type World struct {
	cfg Config

	// running is held while listeners start and stop.
	running sync.Mutex
	stop    func()

	mu           sync.Mutex
	web, gateway string
	peers        map[*peer]bool
	// accounts holds the passwords, by folded name.
	accounts map[string]string
	// characters is keyed by folded name.
	characters map[string]*character
	// bots is keyed by the exact name that a client gave.
	bots      map[string]*bot
	sdks      []*sdk
	sessions  int
	loginDown bool
	inCombat  map[string]bool
	record    Record
}

// Start returns a world that is listening.
func Start(cfg Config) (*World, error) {
	cfg.Tick = cmp.Or(cfg.Tick, realTick)
	w := &World{
		cfg:        cfg,
		web:        cmp.Or(cfg.WebAddr, "127.0.0.1:0"),
		gateway:    cmp.Or(cfg.GatewayAddr, "127.0.0.1:0"),
		accounts:   map[string]string{},
		inCombat:   map[string]bool{},
		characters: map[string]*character{},
		record:     Record{MostClients: map[string]int{}},
	}
	if err := w.Restart(); err != nil {
		return nil, err
	}
	return w, nil
}

// Web returns the host and port of the engine's web server.
func (w *World) Web() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.web
}

// Gateway returns the host and port of the gateway.
func (w *World) Gateway() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.gateway
}

// Close drops every socket, saves every character and stops listening.
func (w *World) Close() {
	w.running.Lock()
	defer w.running.Unlock()
	if w.stop != nil {
		w.stop()
		w.stop = nil
	}
}

// Restart closes the world if it is running, and starts it on the same ports.
// Accounts and characters last; sessions and cached states do not.
func (w *World) Restart() error {
	w.Close()
	w.running.Lock()
	defer w.running.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()

	web, err := net.Listen("tcp", w.web)
	if err != nil {
		return fmt.Errorf("listen on the web port: %w", err)
	}
	gateway, err := net.Listen("tcp", w.gateway)
	if err != nil {
		web.Close()
		return fmt.Errorf("listen on the gateway port: %w", err)
	}
	w.web, w.gateway = web.Addr().String(), gateway.Addr().String()
	w.peers, w.bots, w.sdks = map[*peer]bool{}, map[string]*bot{}, nil

	ctx, cancel := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	for listener, routes := range map[net.Listener]http.Handler{web: w.webRoutes(), gateway: w.gatewayRoutes()} {
		server := &http.Server{Handler: w.recorded(routes), BaseContext: func(net.Listener) context.Context { return ctx }}
		context.AfterFunc(ctx, func() { server.Close() })
		tasks.Go(func() { _ = server.Serve(listener) })
	}
	tasks.Go(func() { w.keepTime(ctx) })
	w.stop = func() {
		w.shutDown()
		cancel()
		tasks.Wait()
	}
	return nil
}

func (w *World) shutDown() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for p := range w.peers {
		p.abort()
	}
	for _, c := range w.characters {
		if c.inWorld {
			w.leaveWorld(c)
		}
	}
	w.peers, w.bots, w.sdks = nil, map[string]*bot{}, nil
}

func (w *World) keepTime(ctx context.Context) {
	ticker := time.NewTicker(w.cfg.Tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			w.Step()
		}
	}
}

// Step runs one tick now. With a very long Config.Tick it is the only way that time passes.
func (w *World) Step() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.characters {
		if c.inWorld {
			w.play(c)
		}
	}
	for _, b := range w.bots {
		if b.client != nil {
			b.tick++
			w.publish(b)
		}
		if b.next != nil {
			b.waited++
			if b.waited > takeoverTicks {
				w.dismiss(b.client, "")
			}
		}
	}
}
