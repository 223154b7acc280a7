package worldapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// These are the modes of a connection. A controller evicts the one before it; an observer can only
// watch and chat.
const (
	Control = "control"
	Observe = "observe"
)

// HandshakeTimeout is how long a login may take. It is more than the gateway gives its login server.
const HandshakeTimeout = 20 * time.Second

// keptBuffer is the most memory that a Conn keeps between frames: a state fits, and a screenshot does not.
const keptBuffer = 128 << 10

// ErrWrongPassword matches the RefusedError for an account that has another password.
var ErrWrongPassword = errors.New("the world already has a player of that name, with another password")

// RefusedError is the gateway's reason for refusing a login.
type RefusedError string

func (e RefusedError) Error() string {
	return fmt.Sprintf("the gateway refused to log in: %.200q", string(e))
}

// Is makes errors.Is recognise ErrWrongPassword.
func (e RefusedError) Is(target error) bool {
	return target == ErrWrongPassword && strings.Contains(string(e), "Invalid username or password")
}

// Login says who connects to the gateway, and in which mode.
type Login struct {
	Username string `json:"username"`
	Password string `json:"password"`
	ClientID string `json:"clientId,omitempty"`
	Mode     string `json:"mode,omitempty"`
}

// Conn is a logged-in connection to the gateway, such as rs-sdk's own SDK makes.
type Conn struct {
	// Welcome is the gateway's sdk_connected frame.
	Welcome []byte

	socket *websocket.Conn
	buffer bytes.Buffer
}

// Dial connects to the gateway at host:port and logs in, which creates the account if it is new.
// Any error but ErrWrongPassword may be temporary.
func Dial(ctx context.Context, gateway string, login Login) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, HandshakeTimeout)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, "ws://"+gateway, &websocket.DialOptions{HTTPClient: Client}) //nolint:bodyclose // Dial owns the body.
	if err != nil {
		return nil, fmt.Errorf("reach the gateway at %s: %w", gateway, err)
	}
	socket.SetReadLimit(MaxResponseBytes)
	c := &Conn{socket: socket}
	if err := c.logIn(ctx, login); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// CheckLogin tries a name and a password at the gateway. Its errors are those of Dial.
func CheckLogin(ctx context.Context, gateway, name, password string) error {
	c, err := Dial(ctx, gateway, Login{Username: name, Password: password, Mode: Observe, ClientID: "waygate-check"})
	if err == nil {
		c.Close()
	}
	return err
}

func (c *Conn) logIn(ctx context.Context, login Login) error {
	err := c.Send(ctx, struct {
		Type string `json:"type"`
		Login
	}{"sdk_connect", login})
	if err == nil {
		_, c.Welcome, err = c.socket.Read(ctx)
	}
	if err != nil {
		return fmt.Errorf("log in at the gateway: %w", err)
	}
	var answer struct{ Type, Error string }
	if json.Unmarshal(c.Welcome, &answer) != nil || answer.Type != "sdk_connected" {
		return RefusedError(Redact([]byte(answer.Error), login.Password))
	}
	return nil
}

// Send writes a frame as JSON.
func (c *Conn) Send(ctx context.Context, frame any) error {
	encoded, err := json.Marshal(frame)
	if err != nil {
		return err
	}
	return c.socket.Write(ctx, websocket.MessageText, encoded)
}

// Read returns the next frame. The caller may change it, and must not keep it past the next Read.
func (c *Conn) Read(ctx context.Context) ([]byte, error) {
	if c.buffer.Cap() > keptBuffer {
		c.buffer = bytes.Buffer{}
	}
	c.buffer.Reset()
	_, frame, err := c.socket.Reader(ctx)
	if err != nil {
		return nil, err
	}
	_, err = c.buffer.ReadFrom(frame)
	return c.buffer.Bytes(), err
}

// Close ends the connection without waiting for the gateway.
func (c *Conn) Close() { _ = c.socket.CloseNow() }

// Redact replaces the password with asterisks in a document from the world. It is a precaution: no
// known version of rs-sdk sends the password back.
func Redact(doc []byte, password string) []byte {
	if password == "" || !bytes.Contains(doc, []byte(password)) {
		return doc
	}
	return bytes.ReplaceAll(doc, []byte(password), []byte("***"))
}
