package rcon

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"net"
	"strings"
	"time"

	gorcon "github.com/gorcon/rcon"
)

const (
	// fullFragment is the least size, in bytes, of a fragment that another may follow.
	fullFragment = 4096
	// maxPacket is the largest packet that is accepted. It is well above the game's 12,288-byte
	// fragments, because other servers may split replies differently.
	maxPacket = 1 << 20
	// maxOutput is the longest output that is accepted. It must fit a reply on the hub, which holds 8
	// MiB.
	maxOutput = 6 << 20
)

// conn is one logged-in connection. After any error it must be closed.
//
// It does not use gorcon's Execute, which returns only the first fragment of a reply and gives
// the rest to later commands.
type conn struct {
	net.Conn
	packet bytes.Reader
	lastID int32
}

// dial connects and logs in.
func dial(ctx context.Context, target Target, loginTimeout time.Duration) (*conn, error) {
	dialer := net.Dialer{Timeout: connectTimeout}
	socket, err := dialer.DialContext(ctx, "tcp", target.Addr)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: socket}
	defer c.setTimeout(ctx, loginTimeout)()
	if _, err := gorcon.Open(c, target.Password, gorcon.SetDeadline(0)); err != nil {
		return nil, err // Open has closed the socket.
	}
	return c, nil
}

// Read reads a whole packet from the socket and checks its size before gorcon sees any of it, because
// gorcon allocates whatever size the peer declares.
func (c *conn) Read(p []byte) (int, error) {
	if c.packet.Len() == 0 {
		packet := make([]byte, 4)
		if _, err := io.ReadFull(c.Conn, packet); err != nil {
			return 0, err
		}
		size := int32(binary.LittleEndian.Uint32(packet))
		if size < gorcon.MinPacketSize || size > maxPacket {
			return 0, errNotRCON
		}
		packet = append(packet, make([]byte, size)...)
		if _, err := io.ReadFull(c.Conn, packet[4:]); err != nil {
			return 0, err
		}
		c.packet.Reset(packet)
	}
	return c.packet.Read(p)
}

// setTimeout makes reads and writes fail after the timeout, or when ctx ends, until release is
// called.
func (c *conn) setTimeout(ctx context.Context, timeout time.Duration) (release func()) {
	_ = c.SetDeadline(time.Now().Add(timeout)) // This fails only on a closed socket, which the next write reports.
	stop := context.AfterFunc(ctx, func() { c.Close() })
	return func() {
		if !stop() {
			// ctx has ended, so the function above is about to close the socket. Close it now, so that
			// this cannot happen during the next caller's command.
			c.Close()
		}
	}
}

// run sends a command and returns its whole output.
func (c *conn) run(ctx context.Context, command string) (string, error) {
	defer c.setTimeout(ctx, answerTimeout)()
	id, first, err := c.exchange(gorcon.SERVERDATA_EXECCOMMAND, command)
	if err != nil || len(first) < fullFragment {
		return first, err
	}

	// Nothing marks the last fragment, so send a second request and read until its reply. It
	// cannot be sent sooner: the server closes the connection if two requests arrive in one
	// read.
	marker, err := c.send(gorcon.SERVERDATA_RESPONSE_VALUE, "")
	if err != nil {
		return "", err
	}
	var output strings.Builder
	output.WriteString(first)
	for output.Len() <= maxOutput {
		var packet gorcon.Packet
		if _, err := packet.ReadFrom(c); err != nil {
			return "", err
		}
		switch packet.ID {
		case id:
			output.WriteString(packet.Body())
		case marker:
			return output.String(), nil
		default:
			return "", errWrongID
		}
	}
	return "", errOutputTooLong
}

// probe sends a request that the server answers without running anything.
func (c *conn) probe(ctx context.Context) error {
	defer c.setTimeout(ctx, probeTimeout)()
	_, _, err := c.exchange(gorcon.SERVERDATA_RESPONSE_VALUE, "")
	return err
}

// exchange sends one packet and reads the first packet of its reply.
func (c *conn) exchange(kind int32, body string) (id int32, reply string, err error) {
	if id, err = c.send(kind, body); err != nil {
		return 0, "", err
	}
	var packet gorcon.Packet
	if _, err := packet.ReadFrom(c); err != nil {
		return 0, "", err
	}
	if packet.ID != id {
		return 0, "", errWrongID
	}
	return id, packet.Body(), nil
}

func (c *conn) send(kind int32, body string) (id int32, err error) {
	c.lastID = c.lastID%math.MaxInt32 + 1
	_, err = gorcon.NewPacket(kind, c.lastID, body).WriteTo(c)
	return c.lastID, err
}
