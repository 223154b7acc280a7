package hub

import (
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/waygate/waygate/internal/hub/filestore"
)

// unexplainedLoss returns how many messages a stream that has just been opened has lost since a checkpoint.
// It returns 0 if the stream's limits or a purge may have removed them. stopped says whether the checkpoint
// was made at a clean stop.
func unexplainedLoss(was streamCheckpoint, files closedStream, now server.StreamDetail, stopped bool) int {
	config, state := now.Config, now.State
	isLog := config.MaxMsgsPer <= 0 // In a log, a new message replaces no other.
	missing := int(was.Messages) - int(state.Msgs)
	if isLog && state.LastSeq > was.LastSeq {
		missing += int(state.LastSeq - was.LastSeq)
	}
	if missing <= 0 || was.Messages == 0 || was.Async && !stopped {
		return 0
	}
	// Messages missing from the middle of a log are lost, because limits remove only the oldest, and
	// nothing purges a log.
	if inside := missing - (int(state.FirstSeq) - int(was.FirstSeq)); isLog && inside > 0 {
		return inside
	}

	const largestRecord = 2 << 20
	full := config.Discard == server.DiscardOld && int64(state.Bytes)+largestRecord > config.MaxBytes
	expired := func(written time.Time) bool {
		return config.MaxAge > 0 && time.Since(written) > config.MaxAge-time.Hour
	}
	lostABlock := slices.ContainsFunc(files.lost, func(b filestore.Block) bool { return !expired(time.Unix(0, b.Modified)) })
	cannotBePurged := isLog || stopped && state.LastSeq == was.LastSeq && !grewSince(was.Blocks, files.blocks)
	if !full && (lostABlock || cannotBePurged && !expired(was.FirstTime)) {
		return missing
	}
	return 0
}
