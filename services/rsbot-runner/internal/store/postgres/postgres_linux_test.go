package postgres_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/waygate/waygate/services/rsbot-runner/internal/store/postgres"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

// start runs a server until stop is called, or the test ends.
func start(t *testing.T, server postgres.Server) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- server.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		storetest.OK(t, <-stopped)
	})
	t.Cleanup(stop)
	return stop
}

func TestTheDataOutlivesItsProcessAndAnotherProgramsPID(t *testing.T) {
	storetest.NeedPostgres(t)
	// The path is too long for a socket's.
	server := postgres.Server{Dir: filepath.Join(t.TempDir(), strings.Repeat("long", 30)), Logger: slog.Default(), Options: []string{"-c", "fsync=off"}}
	cfg, err := server.Config("postgres")
	storetest.OK(t, err)
	query := func(sql string) {
		t.Helper()
		conn := storetest.Connect(t, cfg)
		_, err := conn.Exec(t.Context(), sql)
		storetest.OK(t, err, conn.Close(t.Context()))
	}
	stopFirst := start(t, server)
	query(`CREATE TABLE public.kept ()`)
	stopSecond := start(t, server)
	stopFirst()
	query(`SELECT FROM public.kept`)
	stopSecond()

	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	storetest.OK(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() })
	for _, lock := range []string{"postmaster.pid", postgres.Socket + ".lock"} {
		storetest.OK(t, os.WriteFile(filepath.Join(server.Cluster(), lock), fmt.Appendf(nil, "%d\n%s\n", bystander.Process.Pid, server.Cluster()), 0o600))
	}
	start(t, server)
	query(`SELECT FROM public.kept`)
}

func TestAClusterNamesTheVersionThatItNeeds(t *testing.T) {
	server := postgres.Server{Dir: t.TempDir()}
	storetest.OK(t, os.Mkdir(server.Cluster(), 0o700), os.WriteFile(filepath.Join(server.Cluster(), "PG_VERSION"), []byte("7\n"), 0o600))
	if err := server.Run(t.Context()); !strings.Contains(fmt.Sprint(err), "needs PostgreSQL 7") {
		t.Errorf("got %v", err)
	}
}
