package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	versionTable = "schema_version"
	// schemaLock is the advisory lock under which the schema changes.
	schemaLock = 0x77_67_72_73
)

// Prepare brings the tables up to date, and checks that the key file opens their secrets.
func (s *Store) Prepare(ctx context.Context) error {
	if err := s.migrate(ctx, Schema, math.MaxInt64); err != nil {
		return err
	}
	return s.inTx(ctx, func(tx pgx.Tx) error { return s.adoptKey(ctx, tx) })
}

// InUse reports whether the database has ever been prepared.
func (s *Store) InUse(ctx context.Context) (bool, error) {
	return queryOne(ctx, s.pool, pgx.RowTo[bool], nil, `SELECT to_regclass('sealing') IS NOT NULL`)
}

// Check returns the error that Prepare would give for the schema's version or the key file, without
// changing anything.
func (s *Store) Check(ctx context.Context) error {
	if used, err := s.InUse(ctx); err != nil || !used {
		return err
	}
	return s.inTx(ctx, func(tx pgx.Tx) error {
		version, err := storedVersion(ctx, tx)
		if err == nil {
			err = checkVersion("the database", version)
		}
		if err == nil {
			_, err = s.key(ctx, tx)
		}
		if errors.Is(err, errNoKey) {
			return nil
		}
		return err
	})
}

func storedVersion(ctx context.Context, tx pgx.Tx) (int64, error) {
	return queryOne(ctx, tx, pgx.RowTo[int64], nil, `SELECT max(version_id) FROM `+versionTable)
}

// newestVersion returns the schema's version once every migration has run. They count from 1.
func newestVersion() int64 {
	files, _ := migrations.ReadDir("migrations") // The folder is embedded, so this cannot fail.
	return int64(len(files))
}

func checkVersion(what string, version int64) error {
	if version > newestVersion() {
		return fmt.Errorf("%s has format %d, and this Waygate knows only %d: upgrade Waygate", what, version, newestVersion())
	}
	return nil
}

// migrate brings the tables in a schema up to a version.
func (s *Store) migrate(ctx context.Context, schema string, version int64) error {
	if err := s.createSchema(ctx, schema); err != nil {
		return err
	}
	cfg := s.pool.Config().ConnConfig
	cfg.RuntimeParams["search_path"] = schema
	db := stdlib.OpenDB(*cfg)
	defer db.Close()
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockID(schemaLock), lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	// Sub fails only for an invalid name.
	sources, _ := fs.Sub(migrations, "migrations")
	provider, err := goose.NewProvider(goose.DialectPostgres, db, sources, goose.WithTableName(versionTable), goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	stored, err := provider.GetDBVersion(ctx)
	if err != nil {
		return classifyError(err)
	}
	if err := checkVersion("the database", stored); err != nil {
		return err
	}
	if _, err := provider.UpTo(ctx, version); err != nil {
		return fmt.Errorf("cannot bring the database up to date: %w", classifyError(err))
	}
	return nil
}

// createSchema creates a schema if it is missing. It looks first, since a user who was given the schema may not be
// allowed to create any.
func (s *Store) createSchema(ctx context.Context, schema string) error {
	return s.inTx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, schemaLock); err != nil {
			return err
		}
		existing, err := queryAll(ctx, tx, pgx.RowTo[string], `SELECT nspname FROM pg_namespace`)
		if err != nil || slices.Contains(existing, schema) {
			return err
		}
		_, err = tx.Exec(ctx, `CREATE SCHEMA `+pgx.Identifier{schema}.Sanitize())
		return err
	})
}
