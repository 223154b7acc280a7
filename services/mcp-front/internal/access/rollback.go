package access

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/datadir"
)

const highWaterMarkVersion = 1

// highWaterMark identifies the newest list of tokens that this front has read. It is kept in the
// data folder, so that the front can tell when the server has lost the list or its last change.
type highWaterMark struct {
	V int `json:"v"`
	// BucketCreated tells a bucket from the one that a restore puts in its place.
	BucketCreated time.Time         `json:"bucket_created"`
	Revision      hubstore.Revision `json:"revision"`
}

func highWaterMarkPath(dataDir string) string {
	return filepath.Join(dataDir, datadir.TokensRequiredFile)
}

// loadHighWaterMark reads the mark from the data folder. It returns a zero one if the file is
// missing, empty or damaged. A file that exists still means that tokens are required.
func loadHighWaterMark(dataDir string) (seen highWaterMark) {
	if datadir.Load(highWaterMarkPath(dataDir), highWaterMarkVersion, &seen) != nil {
		return highWaterMark{}
	}
	return seen
}

// remember records the newest list. The caller must hold s.syncing.
func (s *TokenStore) remember(list tokenList) {
	s.newest, s.required = list.Tokens, true
	was, now := s.seen, list.stored
	s.seen = now
	if was.Revision.Number == now.Revision.Number && was.Revision.Time.Equal(now.Revision.Time) && was.BucketCreated.Equal(now.BucketCreated) {
		return
	}
	err := datadir.RequireTokens(s.dataDir)
	if err == nil {
		err = datadir.SaveWithChecksum(highWaterMarkPath(s.dataDir), s.seen)
	}
	if err != nil {
		level := slog.LevelWarn
		// The failure matters less with an embedded hub, which keeps a record of its own. In a
		// container the front has no data folder at all.
		if bus.OnEmbeddedHub(s.conn) {
			level = slog.LevelDebug
		}
		s.log.Log(context.Background(), level, "cannot record the tokens' revision, so a loss on the server may go unnoticed after a restart",
			"error", err, "fix", "set WAYGATE_DATA to a folder that you can write")
	}
}

// checkpoint returns once the embedded hub has recorded a change that withdraws access,
// so that no loss of that change can go unnoticed. The change stands even if this fails.
func (s *TokenStore) checkpoint(ctx context.Context) {
	if !bus.OnEmbeddedHub(s.conn) {
		return
	}
	_, err := bus.Await(ctx, s.conn, bus.StoreTimeout, func(ctx context.Context) (admin.None, error) {
		return admin.Checkpoint.Ask(ctx, s.conn, admin.None{})
	})
	if err != nil {
		s.log.Warn("the hub has not recorded a checkpoint", "error", err)
	}
}

var tokensRolledBack = admin.StorageProblem{
	Kind: admin.Lost, Store: hubstore.TokenBucket.Stream(),
	Detail: "The NATS server has lost the tokens (KV_tokens), or their last change. " +
		"This front takes only the tokens that it knew when that happened, which after a restart are none, and HTTP clients still need one.",
	Fix: "Run `waygate token create NAME --role ROLE`, which stores a new list, or restore a backup with `waygate restore FILE`.",
}

// Problems returns what is wrong with the stored tokens, as of their last reading.
func (s *TokenStore) Problems() []admin.StorageProblem {
	if s.rolledBack.Load() {
		return []admin.StorageProblem{tokensRolledBack}
	}
	if lost := *s.lost.Load(); len(lost) > 0 {
		return []admin.StorageProblem{{
			Kind: admin.Lost, Store: hubstore.TokenBucket.Stream(),
			Detail: fmt.Sprintf("Storage has lost these tokens (KV_tokens): %.500s.", strings.Join(lost, ", ")),
			Fix:    "Make them again with `waygate token create NAME --role ROLE`, or restore a backup with `waygate restore FILE`.",
		}}
	}
	return nil
}
