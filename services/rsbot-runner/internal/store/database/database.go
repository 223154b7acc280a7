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
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/child"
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

	// server is the private server.
	server postgres.Server
	// running is the private server's task. It is nil with a server of the operator's, and after a failure.
	running *child.Task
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
	d := &Database{setup: s, server: server}
	if d.Store, err = store.New(cfg, store.KeyRing(s.KeyFile)); err != nil {
		return nil, err
	}
	if s.DatabaseURL == "" {
		d.running = child.Go(context.Background(), server.Run)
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
	_ = d.running.Stop() // Reach reports why a server cannot run.
}

// Reach returns once the database answers. It waits only for the private server, and must not run twice at once.
func (d *Database) Reach(ctx context.Context) error {
	giveUp := time.Now().Add(startTimeout)
	return retry.Policy{First: 50 * time.Millisecond}.Do(ctx, func() error {
		err := d.Ping(ctx)
		if err == nil || d.setup.DatabaseURL != "" || time.Now().After(giveUp) {
			return retry.Permanent(err)
		}
		return cmp.Or(retry.Permanent(d.serverFailure()), err)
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
	return atomicfile.Stream(path, 0o600, func(file io.Writer) error { return d.Export(ctx, file) })
}

// serverFailure returns why the private server cannot run. The next call tries again, since the
// operator may have installed PostgreSQL or made room by then.
func (d *Database) serverFailure() error {
	if d.running == nil {
		d.running = child.Go(context.Background(), d.server.Run)
	}
	select {
	case <-d.running.Ended():
		err := d.running.Stop()
		d.running = nil
		return err
	default:
		return nil
	}
}
