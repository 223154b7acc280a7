// Package rcon is the client for a Minecraft server's RCON port. It runs one command at a
// time, sends each at most once, joins replies that come in fragments, and reconnects when it
// must. It applies no policy; the other packages in console build on it.
package rcon

import (
	"context"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
)

// MaxCommand is the longest command that a server accepts, in bytes.
const MaxCommand = 1446

const (
	connectTimeout = 5 * time.Second
	probeTimeout   = 3 * time.Second
	answerTimeout  = 2 * time.Minute // This is twice what the server's watchdog allows a tick.
)

// RunFunc runs a command and returns its output.
type RunFunc = func(ctx context.Context, command string) (string, error)

// Target is the address and password of a server's RCON port.
type Target struct {
	Addr     string
	Password string
}

// Client connects when it is first used, and again whenever it must. It is safe
// for concurrent use.
type Client struct {
	// Observe, if set before the first command, is told how long each answer took.
	Observe func(time.Duration)
	// OnConnect, if set before the first command, runs on each new connection
	// before any other command. It may send only commands that change nothing.
	OnConnect func(ctx context.Context, run RunFunc) error
	// Pause, if set before the first command, tells when the server is paused.
	Pause Pause

	find   func() (Target, error)
	lock   chan struct{} // It is a channel, so that a cancelled call can stop waiting.
	conn   *conn
	target Target // It is where conn leads.
	// abandoned is set while the server may still be running a command that
	// nobody waits for.
	abandoned bool
}

// New returns a client that calls find before each new connection.
func New(find func() (Target, error)) *Client {
	return &Client{find: find, lock: make(chan struct{}, 1)}
}

// Run sends a command at most once and returns its whole output. After an error, the command may have
// run only if the code is proto.OutcomeUnknown or proto.TooLarge.
func (c *Client) Run(ctx context.Context, command string) (string, error) {
	return c.RunRewritten(ctx, command, func() (string, error) { return command, nil })
}

// RunRewritten is Run for a command whose text depends on what OnConnect found. Once it is
// connected, it sends what rewrite returns in place of the command, or nothing if that fails.
func (c *Client) RunRewritten(ctx context.Context, command string, rewrite func() (string, error)) (string, error) {
	if err := Check(command); err != nil {
		return "", err
	}
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return "", notSent(ctx)
	}
	err := c.ensureConnected(ctx)
	if err != nil {
		c.disconnect()
	}
	if expired(ctx) {
		return "", notSent(ctx)
	} else if err != nil {
		return "", err
	}
	if command, err = rewrite(); err != nil {
		return "", err
	}

	started := time.Now()
	output, err := c.send(ctx, command)
	if err != nil {
		c.disconnect()
		c.abandoned = true
		return "", unanswered(err)
	}
	if c.Observe != nil {
		c.Observe(time.Since(started))
	}
	return output, nil
}

// Check returns why a command cannot be sent, or nil.
func Check(command string) error {
	switch {
	case strings.TrimSpace(command) == "":
		return proto.Errorf(proto.InvalidArguments, "The command is empty. Try: list")
	case len(command) > MaxCommand:
		return proto.Errorf(proto.TooLarge, "The command is %d bytes long, and Minecraft's RCON accepts at most 1,446. Split it into several commands.", len(command))
	case strings.ContainsRune(command, 0):
		return proto.Errorf(proto.InvalidArguments, "The command holds a NUL character, where the server would cut it short. Remove it.")
	}
	return nil
}

// Close waits for any running command, and closes the connection.
func (c *Client) Close() {
	c.lock <- struct{}{}
	defer func() { <-c.lock }()
	c.disconnect()
}

// ensureConnected makes sure that there is a connection that has just answered. A command must
// never be sent twice, so a dead connection has to be found before the command is written.
func (c *Client) ensureConnected(ctx context.Context) error {
	if c.conn != nil && !c.paused() && c.conn.probe(ctx) == nil {
		return nil
	}
	c.disconnect()
	var err error
	if c.target, err = c.find(); err != nil {
		return err
	}
	if c.conn, err = c.connect(ctx, c.target); err != nil {
		return err
	}
	if c.abandoned {
		// Vanilla has one output buffer for all connections, so the abandoned command's output
		// could end up in the next reply. Commands run in order, so this harmless one collects
		// that output.
		if _, err := c.send(ctx, "list"); err != nil {
			return unreachable(c.target, err)
		}
		c.abandoned = false
	}
	if c.OnConnect != nil {
		if err := c.OnConnect(ctx, c.send); err != nil {
			c.abandoned = true
			return unreachable(c.target, err)
		}
	}
	return nil
}

func (c *Client) disconnect() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// expired reports whether ctx has ended. It also reads the clock, because a context's timer
// can fire late.
func expired(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || (ok && !time.Now().Before(deadline))
}
