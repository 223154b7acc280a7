package rpc

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
)

const (
	maxProcesses = 64 // This limits the processes of one replicated spoke.
	reloadRetry  = 500 * time.Millisecond
	// reloadTimeout limits each request of a reload. No heartbeat is processed during
	// a reload, so a long wait for a lost request would make every spoke look offline.
	reloadTimeout = wire.BeatInterval
)

// Catalog tracks which spokes exist and which are alive, and calls them.
type Catalog struct {
	// Includes, if it is set before Run, limits the catalog to the games for which it returns true.
	Includes func(game string) bool

	conn      *nats.Conn
	js        jetstream.JetStream
	log       *slog.Logger
	changed   chan struct{}
	loaded    chan struct{}
	startedAt time.Time
	hubAlias  string

	mu          sync.RWMutex
	entries     map[wire.Address]*entry
	listeningAt time.Time // The catalog has listened for heartbeats without a break since then.
}

// entry is what the catalog holds for one address: the last manifest, and the processes that serve it.
type entry struct {
	digest      [sha256.Size]byte
	manifest    wire.Manifest
	rejected    error
	announcedAt time.Time
	lastSeen    time.Time
	processes   map[string]heartbeat
}

// heartbeat is a process's latest beat, with the time when it arrived.
type heartbeat struct {
	wire.Beat
	at time.Time
}

// NewCatalog returns a catalog that stays empty until Run is called.
func NewCatalog(conn *nats.Conn, logger *slog.Logger) *Catalog {
	js, _ := jetstream.New(conn) // New fails only on an invalid option.
	return &Catalog{
		conn: conn, js: js, log: logger,
		changed: make(chan struct{}, 1), loaded: make(chan struct{}),
		startedAt: time.Now(), entries: map[wire.Address]*entry{},
	}
}

// Loaded is closed once the stored manifests have been read.
func (c *Catalog) Loaded() <-chan struct{} { return c.loaded }

// Changed returns a channel that receives a value after manifests have changed. Only one goroutine may read it.
func (c *Catalog) Changed() <-chan struct{} { return c.changed }

// Run keeps the catalog current until ctx ends.
//
// It reads the catalog stream each time it connects, and in between subscribes to the manifests' subjects.
// A JetStream consumer would do the same, but takes seconds to notice that the hub has restarted.
func (c *Catalog) Run(ctx context.Context) error {
	connected := c.conn.StatusChanged(nats.CONNECTED)
	defer c.conn.RemoveStatusListener(connected)
	inbox := make(chan *nats.Msg, 1024)
	for _, subject := range []string{wire.Catalog.All(), wire.Beats.All(), wire.CatalogPruned} {
		sub, err := c.conn.ChanSubscribe(subject, inbox)
		if err != nil {
			return fmt.Errorf("subscribe to %s: %w", subject, err)
		}
		defer sub.Unsubscribe() //nolint:errcheck // fails only once the connection is closed
	}

	markLoaded := sync.OnceFunc(func() { close(c.loaded) })
	reload := time.NewTimer(0)
	defer reload.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-connected:
			c.startListening()
			reload.Reset(0)
		case <-reload.C:
			if err := c.reload(ctx); err != nil {
				c.log.Debug("cannot read the catalog yet", "error", err)
				reload.Reset(reloadRetry)
				continue
			}
			markLoaded()
		case msg := <-inbox:
			if msg.Subject == wire.CatalogPruned {
				reload.Reset(0)
			} else {
				c.handleMessage(msg)
			}
		}
	}
}

func (c *Catalog) startListening() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeningAt = time.Now()
}

// reload reads every stored manifest, and then asks the live spokes to announce themselves.
func (c *Catalog) reload(ctx context.Context) error {
	if !c.conn.IsConnected() {
		return nats.ErrDisconnected
	}
	stream, err := bus.Await(ctx, c.conn, reloadTimeout, func(ctx context.Context) (jetstream.Stream, error) {
		return c.js.Stream(ctx, hubstore.CatalogStream)
	})
	if err != nil {
		return err
	}
	stored := map[wire.Address]bool{}
	for next := uint64(1); ; {
		msg, err := bus.Await(ctx, c.conn, reloadTimeout, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
			return stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(wire.Catalog.All()))
		})
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		}
		if err != nil {
			return err
		}
		if route, ok := wire.ParseSubject(msg.Subject); ok {
			stored[route.Address()] = true
			c.recordManifest(route.Address(), msg.Data, msg.Time)
		}
		next = msg.Sequence + 1
	}
	c.keepOnly(stored)
	return c.conn.Publish(wire.RollCall, nil)
}

// keepOnly drops the spokes that have neither a stored manifest nor a live process.
func (c *Catalog) keepOnly(stored map[wire.Address]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listeningAt.IsZero() {
		c.listeningAt = time.Now()
	}
	before := len(c.entries)
	maps.DeleteFunc(c.entries, func(addr wire.Address, e *entry) bool { return !stored[addr] && len(e.live()) == 0 })
	if len(c.entries) != before {
		pause.Wake(c.changed)
	}
}

func (c *Catalog) handleMessage(msg *nats.Msg) {
	route, ok := wire.ParseSubject(msg.Subject)
	if !ok {
		return
	}
	if route.Family == wire.Catalog {
		c.recordManifest(route.Address(), msg.Data, time.Now())
		return
	}
	var beat wire.Beat
	if json.Unmarshal(msg.Data, &beat) == nil && beat.Valid() {
		c.recordHeartbeat(route.Address(), beat)
	}
}

func (c *Catalog) recordManifest(addr wire.Address, data []byte, at time.Time) {
	if c.Includes != nil && !c.Includes(addr.Game) {
		return
	}
	digest := sha256.Sum256(data)
	c.mu.RLock()
	known := c.entries[addr] != nil && c.entries[addr].digest == digest
	c.mu.RUnlock()
	if known {
		return
	}
	manifest, rejected := wire.DecodeManifest(addr, data)
	if rejected != nil {
		c.log.Warn("rejected a spoke's manifest", "spoke", addr.String(), "error", rejected)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[addr]
	if e == nil {
		e = &entry{processes: map[string]heartbeat{}}
		c.entries[addr] = e
	}
	e.digest, e.manifest, e.rejected, e.announcedAt = digest, manifest, rejected, at
	pause.Wake(c.changed)
}

func (c *Catalog) recordHeartbeat(addr wire.Address, beat wire.Beat) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[addr]
	if e == nil {
		return
	}
	e.lastSeen = time.Now()
	e.processes = e.live()
	delete(e.processes, beat.Process)
	if beat.State != wire.Offline && len(e.processes) < maxProcesses {
		beat.Detail = plaintext.Clip(beat.Detail, wire.MaxDetailBytes)
		e.processes[beat.Process] = heartbeat{beat, e.lastSeen}
	}
}

// live returns a copy of the processes that are still sending heartbeats.
func (e *entry) live() map[string]heartbeat {
	live := maps.Clone(e.processes)
	maps.DeleteFunc(live, func(_ string, h heartbeat) bool { return time.Since(h.at) > wire.OfflineAfter })
	return live
}
