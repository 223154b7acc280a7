package hub

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/wire"
)

// These are the hub's paths in the data folder that a backup must not copy as files.
const (
	StreamsDir   = "hub/jetstream"
	OperatorFile = "hub/operator.json"
)

// Store gives access to the streams of a data folder whose hub is stopped. Its server listens on no port.
type Store struct {
	JS jetstream.JetStream

	dataDir string
	server  *server.Server
	monitor *monitor // It is nil in a store from NewStore.
}

// HasStore reports whether a hub has ever run in dataDir.
func HasStore(dataDir string) bool { return datadir.Exists(filepath.Join(dataDir, StreamsDir)) }

// OpenStore opens a folder that this version's hub could use. Like a hub, it repairs
// the store and records what was lost. The caller must hold the folder's lock.
func OpenStore(dataDir string, logger *slog.Logger) (*Store, error) {
	ctx := context.Background() // It cannot be cancelled, so that a repair is never left half done.
	layout, err := checkLayout(dataDir, maxStorageGiB)
	if err != nil {
		return nil, err
	}
	monitor, err := newMonitor(ctx, dataDir, logger, false)
	if err != nil {
		return nil, err
	}
	s, err := NewStore(dataDir, logger)
	if err != nil {
		return nil, err
	}
	err = monitor.afterOpen(ctx, s.server, hubstore.Storage{JS: s.JS, GiB: max(layout.StorageGiB, 1)})
	if err == nil {
		err = monitor.checkpoint(ctx, s.server, s.JS)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.monitor = monitor
	return s, nil
}

// NewStore opens a folder that has the hub's own files and no streams yet, for a restore to fill.
func NewStore(dataDir string, logger *slog.Logger) (*Store, error) {
	if err := CheckFiles(dataDir); err != nil {
		return nil, err
	}
	running, err := runServer(newServerLogger(logger), &server.Options{
		ServerName: "waygate", DontListen: true, NoSigs: true, MaxPayload: wire.MaxPayload,
		JetStream: true, StoreDir: filepath.Join(dataDir, "hub"), JetStreamMaxStore: maxStorageGiB << 30, JetStreamMaxMemory: 16 << 20,
	})
	if err != nil {
		return nil, err
	}
	s := &Store{dataDir: dataDir, server: running}
	conn, err := nats.Connect("", nats.InProcessServer(running), nats.Timeout(startTimeout), nats.NoReconnect())
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("open the hub's store: %w", err)
	}
	s.JS, _ = jetstream.New(conn, jetstream.WithDefaultTimeout(startTimeout)) // New fails only on an invalid option.
	return s, nil
}

// KeepSize records the streams' size in the folder's layout file, so that no hub shrinks them.
func (s *Store) KeepSize(ctx context.Context) error {
	gib, err := hubstore.Storage{JS: s.JS}.Size(ctx)
	if err != nil || gib == 0 {
		return err
	}
	stored, err := checkLayout(s.dataDir, maxStorageGiB)
	if err != nil {
		return err
	}
	return claimLayout(s.dataDir, max(gib, stored.StorageGiB))
}

// Close stops the store.
func (s *Store) Close() { closeStore(s.server, s.JS, s.monitor) }

// closeStore stops a server and its own client, either of which may be nil after a failed start. With a
// monitor, it also records what the server has stored.
func closeStore(running *server.Server, js jetstream.JetStream, m *monitor) {
	stop := func() {
		if js != nil {
			js.Conn().Close()
		}
		if running != nil {
			running.Shutdown()
			running.WaitForShutdown()
		}
	}
	if m == nil {
		stop()
	} else if err := m.close(running, js, stop); err != nil {
		m.log.Warn("cannot record what the hub has stored", "error", err)
	}
}
