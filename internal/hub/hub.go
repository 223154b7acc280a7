// Package hub is Waygate's embedded NATS server, with its users and storage.
package hub

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/telemetry"
	"github.com/waygate/waygate/internal/wire"
)

const (
	startTimeout = time.Minute // This allows for checking a large store on a slow disk.
	loginSeconds = 10
)

type settings struct {
	Addr   string `env:"WAYGATE_HUB_ADDR" envDefault:"127.0.0.1:8772"`
	Public string `env:"WAYGATE_HUB_PUBLIC_ADDR"`
	Size
}

// Size is the one setting that the embedded hub shares with a server of the operator's.
type Size struct {
	GiB int64 `env:"WAYGATE_STORAGE_GB" envDefault:"1"`
}

// Hub is a running hub.
type Hub struct {
	dataDir     string
	log         *slog.Logger
	unlock      func() error
	public      publicAddr
	certificate tls.Certificate
	users       *users
	server      *server.Server
	conn        *nats.Conn // This is the hub's own connection, which has every permission.
	storage     hubstore.Storage
	storeConfig server.JetStreamConfig
	monitor     *monitor // It is nil until the store is open.
	background  sync.WaitGroup
	stop        context.CancelFunc

	// reopening is held while the store is closed and opened again.
	reopening sync.Mutex
	// checkpoints ticks when the next checkpoint is due.
	checkpoints *time.Ticker
	// damaged gets a value when the open store needs a repair.
	damaged chan struct{}
	// cannotWrite is true from a failed write until the store is open again.
	cannotWrite atomic.Bool
}

// Check returns why a hub could not start now with these settings. It changes nothing.
func Check(from config.Settings) error {
	var cfg settings
	if err := from.Parse(&cfg); err != nil {
		return err
	}
	if err := checkFiles(from.DataDir(), cfg.GiB); err != nil {
		return err
	}
	if _, err := parsePublicAddr(cfg.Public); err != nil {
		return err
	}
	_, err := tryAddr(cfg.Addr)
	return err
}

// Start locks the data folder and starts a hub in it. The error wraps
// datadir.ErrLocked if another has the folder.
func Start(from config.Settings, logger *slog.Logger) (*Hub, error) {
	var cfg settings
	if err := from.Parse(&cfg); err != nil {
		return nil, err
	}
	unlock, err := datadir.Lock(from.DataDir())
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	h := &Hub{dataDir: from.DataDir(), log: logger.With("service", "hub"), unlock: unlock, stop: stop, damaged: make(chan struct{}, 1)}
	if err := h.start(ctx, cfg); err != nil {
		h.Close()
		return nil, ExplainFullDisk(h.dataDir, err)
	}
	return h, nil
}

func (h *Hub) start(ctx context.Context, cfg settings) (err error) {
	if h.public, err = parsePublicAddr(cfg.Public); err != nil {
		return err
	}
	monitor, err := h.openFiles(ctx, cfg)
	if err != nil {
		return err
	}
	serverLog := newServerLogger(h.log)
	if err := h.startServer(cfg, serverLog); err != nil {
		return err
	}
	if h.conn, err = h.connect(bus.Identity{Service: "hub", Instance: wire.DefaultInstance}, row{}); err != nil {
		return err
	}
	js, _ := jetstream.New(h.conn, jetstream.WithDefaultTimeout(startTimeout)) // New fails only on an invalid option.
	h.storage = hubstore.Storage{JS: js, GiB: cfg.GiB}
	if err := monitor.afterOpen(ctx, h.server, h.storage); err != nil {
		return err
	}
	h.monitor = monitor
	if err := checkNotSmaller(ctx, h.storage); err != nil {
		return err
	}
	if err := h.provisionKnown(ctx); err != nil {
		return err
	}
	purged, err := h.watchPurges()
	if err != nil {
		return err
	}
	if err := h.serveAdmin(ctx); err != nil {
		return err
	}
	if err := h.checkpoint(ctx); err != nil && !diskIsFull(h.dataDir) {
		return fmt.Errorf("record what the hub has stored: %w", err)
	}
	for _, problem := range h.diskProblems() {
		h.log.Error(problem.Detail, "folder", h.dataDir, "fix", problem.Fix)
	}
	h.monitor.logProblems(time.Time{})
	h.checkpoints = time.NewTicker(checkpointInterval)
	h.background.Go(func() { h.superviseStore(ctx, serverLog, purged) })
	h.background.Go(func() { h.scrub(ctx) })
	return h.publishOperator()
}

// openFiles reads the hub's own files, and repairs those of its streams.
func (h *Hub) openFiles(ctx context.Context, cfg settings) (m *monitor, err error) {
	if err := claimLayout(h.dataDir, cfg.GiB); err != nil {
		return nil, err
	}
	if h.users, err = loadUsers(usersPath(h.dataDir)); err != nil {
		return nil, err
	}
	if m, err = newMonitor(ctx, h.dataDir, h.log, true); err != nil {
		return nil, err
	}
	if h.certificate, err = ownCertificate(h.dataDir); err != nil {
		return nil, err
	}
	m.recordLoginFiles()
	addChecksums(h.dataDir)
	return m, nil
}

// provisioner returns the storage to provision with. On a full disk it leaves existing streams as they are,
// since updating a stream writes to the disk even when nothing changes.
func (h *Hub) provisioner() hubstore.Storage {
	storage := h.storage
	storage.KeepExisting = diskIsFull(h.dataDir)
	return storage
}

// provisionKnown provisions the shared streams, and the buckets of the joined users.
func (h *Hub) provisionKnown(ctx context.Context) error {
	if err := h.provisioner().Provision(ctx); err != nil {
		return err
	}
	for _, user := range h.users.list() {
		if _, err := h.prepare(ctx, user.identity()); err != nil {
			return err
		}
	}
	return nil
}

// tryAddr briefly listens on addr, and returns the resolved address. It gives a clear error for an address
// that cannot be used, which the server would only log.
func tryAddr(addr string) (*net.TCPAddr, error) {
	listener, err := telemetry.Listen("WAYGATE_HUB_ADDR", addr)
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

func (h *Hub) startServer(cfg settings, logger *serverLogger) error {
	addr, err := tryAddr(cfg.Addr)
	if err != nil {
		return err
	}
	port := addr.Port
	if _, asked, _ := net.SplitHostPort(cfg.Addr); asked == "0" {
		port = server.RANDOM_PORT
	}
	store := server.JetStreamConfig{StoreDir: filepath.Join(h.dataDir, "hub"), MaxStore: cfg.GiB << 30, MaxMemory: 16 << 20, SyncAlways: true, Strict: true}
	h.storeConfig = store
	h.server, err = runServer(logger, &server.Options{
		ServerName: bus.EmbeddedHubName, Host: addr.IP.String(), Port: port, NoSigs: true,
		CustomClientAuthentication: h.users,
		MaxPayload:                 wire.MaxPayload,
		// Pings are frequent, because a dead connection still gets its share of a queue's calls until it is noticed.
		PingInterval: 3 * time.Second, MaxPingsOut: 3,
		// The server keeps only one closed connection, because nothing reads that list and each waygate
		// command adds to it. Zero would mean 10,000.
		MaxClosedClients: 1,

		// users.Check allows a login without TLS only from this machine.
		TLSConfig:   &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{h.certificate}},
		AllowNonTLS: true, TLSTimeout: loginSeconds, AuthTimeout: loginSeconds,

		JetStream: true, StoreDir: store.StoreDir, SyncAlways: store.SyncAlways,
		JetStreamMaxStore: store.MaxStore, JetStreamMaxMemory: store.MaxMemory,
	})
	return err
}

// runServer returns a server that is ready for connections.
func runServer(logger *serverLogger, options *server.Options) (*server.Server, error) {
	running, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("start the hub: %w", err)
	}
	running.SetLogger(logger, false, false)
	running.Start()
	if len(logger.fatal) > 0 {
		err = <-logger.fatal
	} else if !running.ReadyForConnections(startTimeout) {
		err = errors.New("it did not become ready; its log says why")
	}
	if err != nil {
		closeStore(running, nil, nil)
		return nil, fmt.Errorf("start the hub: %w", err)
	}
	return running, nil
}

// Addr returns the address that the hub listens on.
func (h *Hub) Addr() *net.TCPAddr { return h.server.Addr().(*net.TCPAddr) }

// Connect returns an in-process connection for a service, with the same permissions as it has in a process
// of its own.
func (h *Hub) Connect(ctx context.Context, id bus.Identity) (*nats.Conn, error) {
	r, err := h.prepare(ctx, id)
	if err != nil {
		return nil, err
	}
	return h.connect(id, r)
}

// prepare checks an identity, and makes its bucket.
func (h *Hub) prepare(ctx context.Context, id bus.Identity) (row, error) {
	r, err := lookUp(id)
	if err != nil {
		return r, err
	}
	if bucket, ok := r.bucket(id); ok {
		err = h.provisioner().ProvisionBucket(ctx, bucket)
	}
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == jetstream.ErrorCode(server.JSStorageResourcesExceededErr) {
		return r, fmt.Errorf("%w; the other buckets have reserved all of WAYGATE_STORAGE_GB: raise that, which cannot be undone", err)
	}
	return r, ExplainFullDisk(h.dataDir, err)
}

func (h *Hub) connect(id bus.Identity, r row) (*nats.Conn, error) {
	name, password, err := h.users.add(id, r, false)
	if err != nil {
		return nil, err
	}
	return bus.Dial(bus.LoginURL(name, password, "localhost", ""), h.log.With("user", name), nats.InProcessServer(h.server), nats.Timeout(startTimeout))
}

func (h *Hub) loginURL(name, password, addr string) string {
	return bus.LoginURL(name, password, addr, bus.Pin(h.certificate.Leaf))
}

// Close stops the hub, and releases the data folder.
func (h *Hub) Close() {
	h.stop()
	h.background.Wait()
	closeStore(h.server, h.storage.JS, h.monitor)
	if err := errors.Join(removeOperator(h.dataDir), h.unlock()); err != nil {
		h.log.Warn("cannot release the data folder", "error", err)
	}
}
