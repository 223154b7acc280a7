// Package database opens the store that the settings name. That is on the operator's own PostgreSQL server, or
// else on a private one, which this package keeps running while the store is open.
package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/postgres"
)

// startTimeout is how long the private server gets to be made, or to recover from a crash.
const startTimeout = 2 * time.Minute

// Database is a store, with the private server that it may need.
type Database struct {
	*store.Store
	setup setup.Setup

	// private is nil for a server of the operator's.
	private *privateServer
}

// Private returns the private server, whether or not it is the one in use.
func Private(in setup.Folders, logger *slog.Logger) postgres.Server {
	return postgres.Server{Dir: in.Database, Logger: logger}
}

// Open returns a database without waiting for it to answer. Call Prepare before using the store.
func Open(s setup.Setup, logger *slog.Logger) (*Database, error) {
	server := Private(s.Folders, logger)
	cfg, err := server.Config("postgres")
	if s.DatabaseURL != "" {
		if cfg, err = pgxpool.ParseConfig(s.DatabaseURL); err != nil {
			// The library's own message can quote the password.
			err = errors.New("setting DATABASE_URL is not valid: write it like postgres://user:password@host:5432/database, with any symbols in the password percent-encoded")
		}
	}
	if err != nil {
		return nil, err
	}
	d := &Database{setup: s}
	if d.Store, err = store.New(cfg, store.KeyRing(s.KeyFile)); err != nil {
		return nil, err
	}
	if s.DatabaseURL == "" {
		d.private = startPrivate(server)
	}
	return d, nil
}

// Use opens the database, calls do once it answers, and closes it.
func Use(ctx context.Context, s setup.Setup, logger *slog.Logger, do func(*Database) error) error {
	d, err := Open(s, logger)
	if err != nil {
		return err
	}
	defer d.Close()
	if err := d.Reach(ctx); err != nil {
		return err
	}
	return do(d)
}

// Close ends the connections, and the private server if this process runs it.
func (d *Database) Close() {
	d.Store.Close()
	if d.private != nil {
		d.private.close()
	}
}

// Reach returns once the database answers. It waits only for the private server, and must not run twice at once.
func (d *Database) Reach(ctx context.Context) error {
	giveUp := time.Now().Add(startTimeout)
	return retry.Policy{First: 50 * time.Millisecond}.Do(ctx, func() error {
		err := d.Ping(ctx)
		if err == nil || d.private == nil || time.Now().After(giveUp) {
			return retry.Permanent(err)
		}
		return cmp.Or(retry.Permanent(d.private.failure()), err)
	})
}

// Prepare makes the store ready for use. If `waygate restore` has left a dump, it loads that first.
func (d *Database) Prepare(ctx context.Context) error {
	if err := d.Reach(ctx); err != nil {
		return err
	}
	if _, err := os.Stat(d.setup.Dump); !errors.Is(err, fs.ErrNotExist) {
		if err := d.loadRestored(ctx); err != nil {
			return fmt.Errorf("cannot load %s, which a restore left; delete it to keep the database as it is: %w", d.setup.Dump, err)
		}
	}
	return d.Store.Prepare(ctx)
}

func (d *Database) loadRestored(ctx context.Context) error {
	dump, err := os.Open(d.setup.Dump)
	if err != nil {
		return err
	}
	defer dump.Close()
	if _, err := d.Replace(ctx, dump); err != nil {
		return err
	}
	return os.Remove(d.setup.Dump)
}

// Replace loads a dump. It first writes what the database held to a file, whose path it returns.
func (d *Database) Replace(ctx context.Context, dump io.Reader) (kept string, err error) {
	if used, err := d.InUse(ctx); err != nil || !used {
		return "", cmp.Or(err, d.Import(ctx, dump))
	}
	kept = filepath.Join(d.setup.Live, "replaced-"+time.Now().Format("20060102-150405")+".dump")
	if err := d.ExportTo(ctx, kept); err != nil {
		return "", err
	}
	// Delete the copy only if the import certainly failed. When the outcome is unknown, the old
	// content may be needed.
	if err = d.Import(ctx, dump); err != nil && proto.CodeOf(err) != proto.OutcomeUnknown {
		return "", errors.Join(err, os.Remove(kept))
	}
	return kept, err
}

// ExportTo writes a dump to a file that only this user can read. An older file stays until the new one is whole.
func (d *Database) ExportTo(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(d.Export(ctx, partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// privateServer runs the private server in the background.
type privateServer struct {
	start   func()
	stop    context.CancelFunc
	running sync.WaitGroup
	failed  chan error
	// idle is true from when a failure is reported until the next try.
	idle bool
}

func startPrivate(server postgres.Server) *privateServer {
	ctx, stop := context.WithCancel(context.Background())
	p := &privateServer{stop: stop, failed: make(chan error, 1)}
	p.start = func() { p.running.Go(func() { p.failed <- server.Run(ctx) }) }
	p.start()
	return p
}

// failure returns why the server cannot run. The next call tries again, since the
// operator may have installed PostgreSQL or made room by then.
func (p *privateServer) failure() error {
	if p.idle {
		p.idle = false
		p.start()
	}
	select {
	case err := <-p.failed:
		p.idle = true
		return err
	default:
		return nil
	}
}

func (p *privateServer) close() {
	p.stop()
	p.running.Wait()
}
