package hub

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/hub/filestore"
	"github.com/waygate/waygate/internal/pause"
)

// lostBlocks returns the blocks of a checkpoint that are missing or smaller now,
// except those that the files show the server to have purged or compacted.
func lostBlocks(ctx context.Context, stream filestore.Stream, was streamCheckpoint, now []filestore.Block) ([]filestore.Block, error) {
	shrunk := shrunkSince(was.Blocks, now)
	if len(shrunk) == 0 {
		return nil, nil
	}
	if len(was.Keys) > 0 {
		keys, err := newestRecords(ctx, stream, now, 0)
		if err != nil {
			return nil, err
		}
		allThere := uint64(len(was.Keys)) >= was.Messages
		for key, sequence := range was.Keys {
			found, ok := keys[key]
			if ok && found < sequence { // An earlier value of the key would come back.
				return shrunk, nil
			}
			allThere = allThere && ok
		}
		if allThere {
			return nil, nil
		}
	}
	purged, err := newestBlockWasPurged(ctx, stream, was, now)
	if purged {
		shrunk = shrunk[:len(shrunk)-1]
	}
	return shrunk, err
}

// newestBlockWasPurged reports whether the server has removed the checkpoint's newest block.
// When it does that, it begins the next block with a tombstone for the newest record.
func newestBlockWasPurged(ctx context.Context, stream filestore.Stream, was streamCheckpoint, now []filestore.Block) (purged bool, err error) {
	newest := was.Blocks[len(was.Blocks)-1]
	next := slices.IndexFunc(now, func(b filestore.Block) bool { return b.Number >= newest.Number })
	if newest.Size == 0 || next < 0 || now[next].Number != newest.Number+1 {
		return false, nil
	}
	first := true
	_, err = stream.Scan(ctx, now[next:next+1], func(record filestore.Record) {
		if first {
			purged, first = record.Deleted && record.Seq >= was.LastSeq, false
		}
	})
	return purged, err
}

// newestRecords returns the sequence of each subject's newest record, unless that is deleted or before firstSeq.
func newestRecords(ctx context.Context, stream filestore.Stream, blocks []filestore.Block, firstSeq uint64) (map[string]uint64, error) {
	newest, deleted := map[string]uint64{}, map[uint64]bool{}
	_, err := stream.Scan(ctx, blocks, func(record filestore.Record) {
		if record.Deleted {
			deleted[record.Seq] = true
		} else {
			newest[string(record.Subject)] = record.Seq
		}
	})
	maps.DeleteFunc(newest, func(_ string, sequence uint64) bool { return sequence < firstSeq || deleted[sequence] })
	return newest, err
}

// watchPurges returns a channel that gets a value after each purge. The server leaves
// no trace of an older block that it purges, so the checkpoint must follow at once.
func (h *Hub) watchPurges() (<-chan struct{}, error) {
	purged := make(chan struct{}, 1)
	_, err := h.conn.Subscribe(server.JSAuditAdvisory, func(msg *nats.Msg) {
		var request server.JSAPIAudit
		if json.Unmarshal(msg.Data, &request) == nil && strings.HasPrefix(request.Subject, strings.TrimSuffix(server.JSApiStreamPurge, "*")) {
			pause.Wake(purged)
		}
	})
	return purged, err
}
