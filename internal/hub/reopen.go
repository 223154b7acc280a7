package hub

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/pause"
)

const (
	reopenInterval = 500 * time.Millisecond

	// checkpointInterval bounds how many of the newest records could vanish unnoticed after a crash.
	checkpointInterval = 5 * time.Second
	// The scrub reads every stored record. The first scrub is delayed, so that it does not slow the start.
	firstScrubDelay = 10 * time.Minute
	scrubInterval   = 24 * time.Hour
)

// superviseStore writes checkpoints, and opens the store again after a failed write or
// when it is damaged. On its own, the server refuses all writes to a stream after
// one has failed, until it is restarted.
func (h *Hub) superviseStore(ctx context.Context, serverLog *serverLogger, purged <-chan struct{}) {
	defer h.checkpoints.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.checkpoints.C:
			_ = h.checkpoint(ctx) // It is tried again at the next tick, and the status reports a full disk.
		case <-purged:
			_ = h.checkpoint(ctx) // It is tried again at the next tick.
		case stream := <-serverLog.badBlocks:
			now := time.Now()
			h.monitor.report(streamLoss(stream, "a damaged file was found in use, and is cut off at the damage"))
			h.monitor.logProblems(now)
			pause.Wake(h.damaged)
		case <-h.damaged:
			h.log.Warn("the store is damaged, so the hub closes it for repair")
			h.reopenWhenPossible(ctx, serverLog.storeFailed)
		case <-serverLog.storeFailed:
			h.cannotWrite.Store(true)
			problem := h.diskProblems()[0]
			h.log.Error(problem.Detail, "folder", h.dataDir, "fix", problem.Fix)
			if h.reopenWhenPossible(ctx, serverLog.storeFailed) {
				h.log.Info("the hub can write to its disk again")
			}
		}
	}
}

// checkpoint records what is stored so far.
func (h *Hub) checkpoint(ctx context.Context) error {
	h.reopening.Lock()
	defer h.reopening.Unlock()
	err := h.monitor.checkpoint(ctx, h.server, h.storage.JS)
	if errors.Is(err, errRolledBack) {
		pause.Wake(h.damaged)
	}
	return err
}

// scrub verifies all stored data once a day, so that corruption is found while backups still have the data.
func (h *Hub) scrub(ctx context.Context) {
	for delay := firstScrubDelay; pause.For(ctx, delay) == nil; delay = scrubInterval {
		h.scrubOnce(ctx)
	}
}

func (h *Hub) scrubOnce(ctx context.Context) {
	began := time.Now()
	h.monitor.report(problemsOf(verifyFiles(h.dataDir, false))...)
	h.monitor.logProblems(began)
	found, err := verifyOpen(ctx, h.dataDir)
	if err != nil && ctx.Err() == nil {
		h.log.Error("cannot check the store", "error", err)
	}
	if len(found) > 0 {
		pause.Wake(h.damaged)
	}
}

// storageProblems returns the problems that the status page and hub_status show.
func (h *Hub) storageProblems() []admin.StorageProblem {
	return append(h.diskProblems(), h.monitor.snapshot().Problems...)
}

func (h *Hub) diskProblems() []admin.StorageProblem {
	switch {
	case diskIsFull(h.dataDir):
		return []admin.StorageProblem{diskFull}
	case h.cannotWrite.Load():
		return []admin.StorageProblem{diskFailing}
	default:
		return nil
	}
}

// reopenWhenPossible waits until the disk works, and then opens the store again. It returns false if ctx ends first.
func (h *Hub) reopenWhenPossible(ctx context.Context, failed <-chan struct{}) bool {
	for pause.For(ctx, reopenInterval) == nil {
		if !diskWorks(h.dataDir) {
			continue
		}
		err := h.reopenStore(ctx, failed)
		if h.cannotWrite.Store(err != nil); err == nil {
			return true
		}
		h.log.Warn("cannot open the store again", "error", err)
	}
	return false
}

func (h *Hub) reopenStore(ctx context.Context, failed <-chan struct{}) error {
	h.reopening.Lock()
	defer h.reopening.Unlock()
	defer h.monitor.logProblems(time.Now())
	var err error
	shutDown := func() { err = h.server.ShutdownJetStream() }
	if h.cannotWrite.Load() {
		// No checkpoint is written, as after a crash, because what the server holds may not have reached the disk.
		shutDown()
	} else {
		_ = h.monitor.close(h.server, h.storage.JS, shutDown) // If this checkpoint fails, the previous one is used.
	}
	if err != nil {
		return err
	}
	for _, signal := range []<-chan struct{}{failed, h.damaged} {
		select {
		case <-signal: // Discard a signal about the store that was just closed.
		default:
		}
	}
	if err := h.monitor.beforeOpen(ctx, false); err != nil {
		return err
	}
	// Clients are disconnected first, because EnableJetStream replaces the server's request queue without a lock.
	own, _ := h.conn.GetClientID() // The id is zero if it is not connected.
	if err := h.disconnect(func(client *server.ConnInfo) bool { return client.Cid != own }); err != nil {
		return err
	}
	config := h.storeConfig // This is a copy, because the server changes it.
	if err := h.server.EnableJetStream(&config); err != nil {
		return err
	}
	if err := errors.Join(h.monitor.afterOpen(ctx, h.server, h.storage), h.provisionKnown(ctx)); err != nil {
		return err
	}
	// Every client is disconnected again. A reconnect tells services to stop waiting for lost answers, and
	// to read their data again.
	return h.disconnect(func(*server.ConnInfo) bool { return true })
}
