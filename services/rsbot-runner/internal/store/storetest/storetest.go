// Package storetest gives each test a database of its own, on one real PostgreSQL server.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/postgres"
)

var (
	server    = postgres.Server{Logger: slog.Default(), Options: []string{"-c", "fsync=off"}}
	start     func()
	databases atomic.Int64
)

// Main is the TestMain of a package that uses this one. The server starts when first needed.
func Main(m *testing.M) {
	var err error
	if server.Dir, err = os.MkdirTemp("", "waygate-postgres-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(server.Dir)
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	start = sync.OnceFunc(func() {
		running.Go(func() {
			if err := server.Run(ctx); err != nil {
				panic(err)
			}
		})
	})
	m.Run()
}

// NeedPostgres ends a test that cannot run PostgreSQL here.
func NeedPostgres(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("this test needs PostgreSQL, so -short leaves it out")
	}
	if _, err := server.Programs(); err != nil || runtime.GOOS != "linux" {
		testenv.Missing(tb, "Linux, with PostgreSQL installed")
	}
}

// Database makes an empty database.
func Database(tb testing.TB) *pgxpool.Config {
	tb.Helper()
	NeedPostgres(tb)
	start()
	name := fmt.Sprint("test", databases.Add(1))
	admin := Connect(tb, config(tb, "postgres"))
	defer admin.Close(tb.Context())
	_, err := admin.Exec(tb.Context(), "CREATE DATABASE "+name)
	OK(tb, err)
	return config(tb, name)
}

func config(tb testing.TB, database string) *pgxpool.Config {
	tb.Helper()
	cfg, err := server.Config(database)
	OK(tb, err)
	return cfg
}

// Connect connects for a test's own queries.
func Connect(tb testing.TB, cfg *pgxpool.Config) (conn *pgx.Conn) {
	tb.Helper()
	direct := cfg.ConnConfig.Copy()
	direct.RuntimeParams["search_path"] = store.Schema
	testenv.Eventually(tb, "PostgreSQL answers", func() bool {
		// The connection fails until the server has started.
		conn, _ = pgx.ConnectConfig(tb.Context(), direct)
		return conn != nil
	})
	tb.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Ring returns a key file that does not exist yet.
func Ring(tb testing.TB) store.KeyRing {
	return store.KeyRing(filepath.Join(tb.TempDir(), "keys.json"))
}

// Open returns a prepared store on a database.
func Open(tb testing.TB, cfg *pgxpool.Config, ring store.KeyRing) *store.Store {
	tb.Helper()
	s, err := store.New(cfg, ring)
	OK(tb, err)
	tb.Cleanup(s.Close)
	OK(tb, s.Prepare(tb.Context()))
	return s
}

// Outage returns the error that a store gives when its database is unreachable. The error's cause
// contains the given user name.
func Outage(tb testing.TB, user string) error {
	tb.Helper()
	cfg, err := pgxpool.ParseConfig("user=" + user)
	OK(tb, err)
	// The host is a folder with no socket in it.
	cfg.ConnConfig.Host, cfg.ConnConfig.Fallbacks = tb.TempDir(), nil
	absent, err := store.New(cfg, "")
	OK(tb, err)
	defer absent.Close()
	return absent.Ping(tb.Context())
}

// New returns a store on a new database.
func New(tb testing.TB) *store.Store {
	tb.Helper()
	return Open(tb, Database(tb), Ring(tb))
}

// Claimed makes an avatar of the owner ann, and claims it as a runner would.
func Claimed(tb testing.TB, s *store.Store, name string) store.Claim {
	tb.Helper()
	ctx := tb.Context()
	OK(tb, s.AddOwner(ctx, "ann"), s.CreateAvatar(ctx, store.Everyone, avatar.Avatar{Name: name, Owner: "ann"}, 10), s.Enable(ctx, store.Everyone, name, true))
	_, err := s.RenewLease(ctx, "test", time.Hour)
	claim, claimed, claimErr := s.Claim(ctx, "test", nil)
	if !claimed {
		tb.Fatalf("cannot take %s: %v", name, errors.Join(err, claimErr))
	}
	return claim
}

// OK ends the test if any of its steps failed.
func OK(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}

// Decide gives a script a review, as from a page that is up to date.
func Decide(ctx context.Context, s *store.Store, sc store.Scope, script store.Script, review store.Review) error {
	versions, err := s.Versions(ctx, sc, script)
	if err != nil {
		return err
	}
	return s.Decide(ctx, sc, store.Decision{ID: script.ID, Review: review, SHA256: script.SHA256, Seen: store.Standing(versions)})
}
