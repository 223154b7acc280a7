// Package minecraft simulates a Minecraft Java server for tests and the demo: its RCON port
// with the real one's quirks, the commands that Waygate sends, its folder, its log and its
// world files.
//
// It must stay at least as strict as the game, and must share no code with mc-rcon, so that a
// mistake there cannot pass by being made twice. To simulate another command, add it to
// addCommands, or call Server.Handle in one test.
package minecraft

import (
	"cmp"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
)

// Flavour is a kind of server software.
type Flavour string

// The flavours differ in their RCON output and log headers.
const (
	Vanilla  Flavour = "vanilla"
	Paper    Flavour = "paper"
	NeoForge Flavour = "neoforge"
)

// Config describes a server. The zero value is a vanilla server without a folder.
type Config struct {
	Flavour Flavour
	// Version is a release, such as "1.20.4" or "26.1". Empty means 1.21.11.
	Version string
	// Password is the RCON password. Empty means a fixed one; see Server.Settings.
	Password string
	// Dir is where server.properties, ops.json and logs/ are written. Empty writes nothing.
	Dir string
	// Offline sets online-mode=false.
	Offline bool
	// Addr is where RCON listens. Empty means a free loopback port.
	Addr string

	// QuietRCON is broadcast-rcon-to-ops=false, which keeps what RCON does out of the log.
	QuietRCON bool
	// Essentials adds the EssentialsX plugin to Paper, where it replaces some commands.
	Essentials bool
}

// Server is a simulated server on a free loopback port. Its methods may be
// called concurrently, but not from a Handler.
type Server struct {
	config   Config
	accounts accounts
	logMu    sync.Mutex // logMu is held while the log is written or rotated.

	// mainThread is held while a command runs.
	mainThread sync.Mutex
	game       *Game
	commands   map[string]Handler
	// builtIn has the template files of the jar. templateCache holds nil for a missing template, since
	// the game caches misses too.
	builtIn       map[string][]byte
	templateCache map[string]*template
	// generated has the chunks that are saved, and regionFiles the files that have been written.
	// Both are nil until KeepTerrain.
	generated   map[ChunkPos]bool
	regionFiles map[string]bool

	mu       sync.Mutex
	addr     string
	listener net.Listener
	conns    map[net.Conn]bool
	received []string
	dropped  int
	// output is shared by all connections, except on Paper.
	output strings.Builder
	// resumed is closed when a pause ends, and is nil while the process runs.
	resumed  chan struct{}
	wakeTime time.Duration
}

// Start lays out the server's folder and starts listening.
func Start(config Config) (*Server, error) {
	config.Flavour = cmp.Or(config.Flavour, Vanilla)
	config.Version = cmp.Or(config.Version, "1.21.11")
	config.Password = cmp.Or(config.Password, "simulated")
	s := &Server{
		config:   config,
		accounts: accounts{uuids: map[string]string{}},
		game:     newGame(config.Version),
		builtIn:  map[string][]byte{},
		addr:     cmp.Or(config.Addr, "127.0.0.1:0"),
		conns:    map[net.Conn]bool{},
	}
	s.addCommands()
	if err := s.Restart(); err != nil {
		return nil, err
	}
	return s, nil
}

// Restart stops the server if it is running and starts it on the same port,
// with a new log file and nobody online.
func (s *Server) Restart() error {
	s.Stop()
	s.Do(func(game *Game) {
		game.Entities = slices.DeleteFunc(game.Entities, func(e *Entity) bool { return e.Type == playerType })
		s.templateCache = map[string]*template{}
		game.SavingOff = false
	})
	listener, err := net.Listen("tcp", s.Addr())
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.listener, s.addr = listener, listener.Addr().String()
	s.mu.Unlock()
	if err := s.layOutFolder(); err != nil {
		s.Stop()
		return err
	}
	s.Log("Starting minecraft server version " + s.config.Version)
	s.Log(`Done (1.042s)! For help, type "help"`)
	go s.accept(listener)
	return nil
}

// Stop closes the port and every connection.
func (s *Server) Stop() { s.end(true) }

// Kill is like Stop but logs nothing, as when the process is killed.
func (s *Server) Kill() { s.end(false) }

func (s *Server) end(logged bool) {
	s.mu.Lock()
	listener := s.listener
	if listener == nil {
		s.mu.Unlock()
		return
	}
	if logged {
		s.Log("Stopping server")
	}
	s.listener = nil
	for conn := range s.conns {
		conn.Close()
	}
	s.mu.Unlock()
	s.endPause()
	holdPort(listener)
	listener.Close()
}

// holdPort keeps a stopping server's port free for Restart. It makes the server close one last
// connection, which leaves the port in TIME_WAIT. For a minute, Linux then does not give the
// port to a program that asks for any free one.
func holdPort(listener net.Listener) {
	const patience = 5 * time.Second
	conn, err := net.DialTimeout("tcp", listener.Addr().String(), patience)
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = io.Copy(io.Discard, conn)
}

// Addr returns the RCON host and port.
func (s *Server) Addr() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addr
}

// Password returns the RCON password.
func (s *Server) Password() string { return s.config.Password }

// Settings returns the Waygate settings that lead to this server.
func (s *Server) Settings() map[string]string {
	host, port, _ := net.SplitHostPort(s.Addr())
	if s.config.Dir != "" {
		return map[string]string{"RCON_HOST": host, "MC_DIR": s.config.Dir}
	}
	return map[string]string{"RCON_HOST": host, "RCON_PORT": port, "RCON_PASSWORD": s.config.Password}
}

// Commands returns every command that arrived on a logged-in connection. On
// Paper, "minecraft:" is taken off their names, so that one test fits every server.
func (s *Server) Commands() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	commands := slices.Clone(s.received)
	if s.config.Flavour == Paper {
		for i, command := range commands {
			commands[i] = commandPrefix.ReplaceAllString(command, "$1")
		}
	}
	return commands
}

// Dropped counts the connections closed because a read did not hold exactly one packet.
func (s *Server) Dropped() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dropped
}

// Do calls change between two commands, so that it can safely read or alter the game.
func (s *Server) Do(change func(*Game)) {
	s.mainThread.Lock()
	defer s.mainThread.Unlock()
	change(s.game)
}
