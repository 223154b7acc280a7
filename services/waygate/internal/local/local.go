// Package local reaches the Waygate of this machine's data folder, and starts
// one in the background if there is none.
package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/web"
)

// Linger is how long a Waygate in the background outlives its last client.
const Linger = 6 * time.Second

// ErrNotRunning means that there is no hub, and none was to be started.
var ErrNotRunning = errors.New("Waygate is not running")

// Waygate reaches the running Waygate that the settings describe.
type Waygate struct {
	settings config.Settings
	// answerTimeout is how long to wait for a front to connect to a hub that runs in a process of its own.
	answerTimeout time.Duration
	// NoStart makes requests fail with ErrNotRunning instead of starting a Waygate.
	NoStart bool
}

// New returns the Waygate of p's settings.
func New(p *process.Process) Waygate {
	return Waygate{settings: p.Settings, answerTimeout: 5 * time.Second}
}

// ErrStarting means that a hub is starting or stopping.
var ErrStarting = errors.New("a hub has the data folder, and does not answer")

// External reports whether requests go to the operator's own NATS server.
func (w Waygate) External() bool {
	return w.settings["NATS_URL"] != "" && !datadir.InUse(w.settings.DataDir())
}

// Dial connects as the operator. It prefers the data folder's own credential to NATS_URL.
func (w Waygate) Dial() (*nats.Conn, error) {
	quiet := slog.New(slog.DiscardHandler)
	if dir := w.settings.DataDir(); datadir.InUse(dir) {
		var conn *nats.Conn
		url, err := hub.OperatorURL(dir)
		if err == nil {
			conn, err = bus.Dial(url, quiet, nats.NoReconnect())
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrStarting, err)
		}
		return conn, nil
	}
	if w.settings["NATS_URL"] == "" {
		return nil, ErrNotRunning
	}
	conn, err := bus.Dial(w.settings["NATS_URL"], quiet, nats.NoReconnect())
	if err != nil {
		return nil, err
	}
	if user := bus.IdentityOf(conn); user != (bus.Identity{}) {
		conn.Close()
		return nil, fmt.Errorf("NATS_URL is a login for %s alone: run this command where the hub is, or set WAYGATE_URL", user.Service)
	}
	return conn, nil
}

// AskToYield asks a Waygate in the background to stop. The error wraps
// admin.ErrNobody if the one that is running is not in the background.
func (w Waygate) AskToYield(ctx context.Context) error {
	conn, err := w.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Second) // The wait is short, because it may stop before it answers.
	defer cancel()
	_, err = admin.Yield.Ask(ctx, conn, admin.None{})
	return err
}

// Front returns a front's base URL, and a token that gives admin there.
func (w Waygate) Front(ctx context.Context) (url, token string, err error) {
	front, err := Ask(ctx, w, admin.Locate, admin.None{})
	if err != nil {
		return "", "", err
	}
	host := front.Hostname
	if own, _ := os.Hostname(); own == host {
		host = "127.0.0.1"
	}
	return web.ListenerURL(front.Addr, host), front.Token, nil
}
