package minecraft

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
)

const (
	typeOutput  = 0
	typeCommand = 2 // The reply to a login has this type too.
	typeLogin   = 3

	readSize     = 1460
	headerSize   = 12
	fragmentSize = 4096
	idRefused    = -1
)

func (s *Server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go s.serve(listener, conn)
	}
}

func (s *Server) serve(listener net.Listener, conn net.Conn) {
	defer conn.Close()
	s.mu.Lock()
	if s.listener != listener { // The server has stopped since it accepted the connection.
		s.mu.Unlock()
		return
	}
	s.conns[conn] = true
	if s.resumed != nil {
		time.AfterFunc(s.wakeTime, s.Resume) // The itzg image's knockd wakes the server for each new connection.
	}
	s.mu.Unlock()

	client := &session{server: s, conn: conn, output: &s.output}
	if s.config.Flavour == Paper {
		client.output = &strings.Builder{}
	}
	misframed := client.serve()

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, conn)
	if misframed {
		s.dropped++
	}
}

// session is one RCON connection.
type session struct {
	server   *Server
	conn     net.Conn
	output   *strings.Builder // output collects what a command says. The server's mu guards it.
	loggedIn bool
}

// serve answers packets until the connection ends. Like the game, it expects each read to hold
// exactly one packet; misframed reports that one did not.
func (c *session) serve() (misframed bool) {
	buf := make([]byte, readSize)
	for {
		n, err := c.conn.Read(buf)
		if err != nil {
			return false
		}
		if n < headerSize || int(binary.LittleEndian.Uint32(buf)) != n-4 {
			return true
		}
		c.server.awaitResume()
		id := int32(binary.LittleEndian.Uint32(buf[4:]))
		kind := binary.LittleEndian.Uint32(buf[8:])
		body, _, _ := bytes.Cut(buf[headerSize:n], []byte{0})
		c.answer(id, kind, string(body))
	}
}

func (c *session) answer(id int32, kind uint32, body string) {
	switch kind {
	case typeLogin:
		c.loggedIn = body == c.server.config.Password
		if !c.loggedIn {
			id = idRefused
		}
		c.send(id, typeCommand, "")
	case typeCommand:
		if !c.loggedIn {
			c.send(idRefused, typeCommand, "")
			return
		}
		c.sendOutput(id, c.run(body))
	default:
		c.sendOutput(id, fmt.Sprintf("Unknown request %x", kind))
	}
}

// run runs a command and returns its output. Like the game, it clears, fills and reads the
// buffer in three separate steps, so concurrent connections can spoil each other's output.
func (c *session) run(command string) string {
	s := c.server
	s.mu.Lock()
	c.output.Reset()
	s.received = append(s.received, command)
	s.mu.Unlock()
	s.Do(func(game *Game) {
		line := strings.TrimPrefix(command, "/")
		s.dispatch(&Call{Game: game, Dimension: Overworld, Pos: game.Spawn, line: line, rest: line, session: c})
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	return c.output.String()
}

func (c *session) print(message string) {
	if c.server.config.Flavour == NeoForge {
		message += "\n"
	}
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.output.WriteString(message)
}

func (c *session) sendOutput(id int32, output string) {
	if output == "" {
		c.send(id, typeOutput, "")
		return
	}
	split := splitUnits
	if c.server.config.Flavour == NeoForge {
		split = splitBytes
	}
	for _, fragment := range split(output) {
		c.send(id, typeOutput, fragment)
	}
}

func (c *session) send(id int32, kind uint32, body string) {
	packet := binary.LittleEndian.AppendUint32(nil, uint32(len(body)+10))
	packet = binary.LittleEndian.AppendUint32(packet, uint32(id))
	packet = binary.LittleEndian.AppendUint32(packet, kind)
	packet = append(append(packet, body...), 0, 0)
	_, _ = c.conn.Write(packet) // A broken connection ends the next read.
}

// splitUnits splits output into fragments by UTF-16 units, as vanilla does. Java encodes half
// a surrogate pair as "?".
func splitUnits(output string) []string {
	var fragments []string
	for units := range slices.Chunk(utf16.Encode([]rune(output)), fragmentSize) {
		if first := units[0]; first >= 0xDC00 && first <= 0xDFFF {
			units[0] = '?'
		}
		if last := units[len(units)-1]; last >= 0xD800 && last <= 0xDBFF {
			units[len(units)-1] = '?'
		}
		fragments = append(fragments, string(utf16.Decode(units)))
	}
	return fragments
}

// splitBytes splits output into fragments by bytes, as NeoForge does, which spoils any
// character that it cuts through.
func splitBytes(output string) []string {
	var fragments []string
	for part := range slices.Chunk([]byte(output), fragmentSize) {
		fragments = append(fragments, strings.ToValidUTF8(string(part), "\uFFFD"))
	}
	return fragments
}
