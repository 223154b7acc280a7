//go:build linux

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/wire"
)

const (
	hubTimeout = 90 * time.Second // This is longer than a hub may take to start.
	// sharedMode lets any user read a secret, because the user IDs of its readers are not known here. That
	// is safe since only their containers mount its volume.
	sharedMode = 0o644
)

// setUp makes the secrets that are missing. It runs at every `docker compose up`.
func setUp(ctx context.Context, p *process.Process) error {
	if err := makePassword(filepath.Join(grafanaDir, "password")); err != nil {
		return err
	}
	if err := makeLogins(ctx, p); err != nil {
		return err
	}
	fmt.Println("The secrets are in place. `docker compose run --rm secrets` shows the admin token and the Grafana password.")
	return nil
}

func makePassword(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.Write(path, []byte(rand.Text()), sharedMode)
}

// operator is a connection with the data folder's own credential.
type operator struct {
	conn *nats.Conn
	// pin is the hash of the hub's public key, which is the path of every login URL that the hub gives out.
	pin string
}

// dialOperator connects to the hub as the operator, and retries until the hub has started. This container
// shares the hub's network, so the loopback address in the credential works.
func dialOperator(ctx context.Context, dataDir string) (operator, error) {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	for {
		op, err := tryOperator(dataDir)
		if err == nil {
			return op, nil
		}
		if pause.For(ctx, 100*time.Millisecond) != nil {
			return op, fmt.Errorf("the hub has not started (%w); `docker compose logs hub` says why", err)
		}
	}
}

func tryOperator(dataDir string) (operator, error) {
	login, err := hub.OperatorURL(dataDir)
	if err != nil {
		return operator{}, err
	}
	conn, err := bus.Dial(login, slog.New(slog.DiscardHandler), nats.NoReconnect())
	if err != nil {
		return operator{}, err
	}
	parsed, _ := url.Parse(login) // It was just dialled, so it is valid.
	return operator{conn: conn, pin: parsed.Path}, nil
}

// makeLogins makes sure that each folder in loginsDir, called SERVICE or SERVICE.INSTANCE, has a .env file
// with a working login. A Compose override can therefore add a service by mounting a volume there.
func makeLogins(ctx context.Context, p *process.Process) error {
	op, err := dialOperator(ctx, p.Settings.DataDir())
	if err != nil {
		return err
	}
	defer op.conn.Close()
	folders, err := os.ReadDir(loginsDir)
	if err != nil {
		return err
	}
	known, err := admin.ListUsers.Ask(ctx, op.conn, admin.None{})
	if err != nil {
		return err
	}
	for _, folder := range folders {
		service, instance, _ := strings.Cut(folder.Name(), ".")
		want := admin.User{Service: service, Instance: cmp.Or(instance, wire.DefaultInstance)}
		made, err := op.issueLogin(ctx, filepath.Join(loginsDir, folder.Name(), ".env"), want, known.Users)
		if err != nil {
			return fmt.Errorf("make a login for %s: %w", service, err)
		}
		if made {
			p.Logger.Info("made a login", "for", service, "instance", want.Instance)
		}
	}
	return nil
}

// issueLogin writes a new login to path and revokes the old one, unless that is still valid for this service and hub.
func (op operator) issueLogin(ctx context.Context, path string, want admin.User, known []admin.User) (made bool, err error) {
	name, pin, err := readLogin(path)
	if err != nil {
		return false, err
	}
	old := slices.IndexFunc(known, func(user admin.User) bool { return user.Name == name })
	if old >= 0 && known[old].Service == want.Service && known[old].Instance == want.Instance && pin == op.pin {
		return false, nil
	}
	login, err := admin.Join.Ask(ctx, op.conn, want)
	if err != nil {
		return false, err
	}
	inside, err := url.Parse(login.URL)
	if err != nil {
		return false, errors.New("the hub's login is not a URL")
	}
	inside.Scheme, inside.Host = "tls", hubAddr
	if err := atomicfile.Write(path, []byte(loginPrefix+inside.String()+"\n"), sharedMode); err != nil {
		return false, err
	}
	if old >= 0 {
		_, err = admin.RevokeUser.Ask(ctx, op.conn, admin.Name{Name: name})
	}
	return true, err
}

const loginPrefix = "NATS_URL="

// readLogin returns the user name and the pin in a login file. Both are empty if the file is missing or damaged.
func readLogin(path string) (name, pin string, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", "", err
	}
	if login, bad := url.Parse(strings.TrimPrefix(strings.TrimSpace(string(text)), loginPrefix)); bad == nil {
		name, pin = login.User.Username(), login.Path
	}
	return name, pin, nil
}
