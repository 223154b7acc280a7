package hub

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/hub/filestore"
	"github.com/waygate/waygate/internal/wire"
)

// CheckpointFile is where the hub records what it has stored. It describes this
// folder's own files, so a backup leaves it out.
const CheckpointFile = "hub/checkpoint.json"

const (
	checkpointVersion = 1
	maxProblems       = 50
	// repairedLifetime is how long damage that was repaired without loss is still reported.
	repairedLifetime = 7 * 24 * time.Hour
)

// checkpoint records what the hub had stored at one moment. The next start compares the files with it to
// find missing records, which checksums cannot reveal.
type checkpoint struct {
	V int `json:"v"`
	// Stopped is true if the store was closed, so that its files must still be exactly as listed.
	Stopped bool                        `json:"stopped"`
	Streams map[string]streamCheckpoint `json:"streams"`
	Tokens  tokensCopy                  `json:"tokens,omitzero"`
	// HasKey and HasUsers say which of the hub's own files must exist.
	HasKey   bool `json:"has_key"`
	HasUsers bool `json:"has_users"`
	// Problems is the damage that the operator has yet to accept.
	Problems []admin.StorageProblem `json:"problems,omitempty"`
}

type streamCheckpoint struct {
	Messages  uint64    `json:"messages"`
	FirstSeq  uint64    `json:"first_seq"`
	FirstTime time.Time `json:"first_time"`
	LastSeq   uint64    `json:"last_seq"`
	LastTime  time.Time `json:"last_time"`
	// Async is true if the stream's writes do not wait for the disk, so that a crash may lose the newest ones.
	Async  bool              `json:"async,omitempty"`
	Blocks []filestore.Block `json:"blocks"`
	// Keys has the sequence of each key's newest record. It is kept only for the buckets in
	// clearedOnLoss, where it tells a compacted block from one that has lost a record such as a sign-out.
	Keys map[string]uint64 `json:"keys,omitempty"`
}

func checkpointPath(dataDir string) string { return filepath.Join(dataDir, CheckpointFile) }

// loadCheckpoint reads the checkpoint file. If that is missing, it returns an empty checkpoint. If it is
// damaged, it returns an empty one that reports the damage.
func loadCheckpoint(dataDir string) (checkpoint, error) {
	var stored checkpoint
	switch err := loadFile(checkpointPath(dataDir), checkpointVersion, &stored); {
	case errors.Is(err, wire.ErrNewer):
		return checkpoint{}, err
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		stored = checkpoint{}
		stored.report(repaired(CheckpointFile, "The hub's record of what it had stored was damaged, and is made anew."))
	}
	stored.V = checkpointVersion
	stored.Problems = slices.DeleteFunc(stored.Problems, func(p admin.StorageProblem) bool {
		return p.Kind == admin.Repaired && time.Since(p.Found) > repairedLifetime
	})
	return stored, nil
}

// report adds the problems that are new. Beyond maxProblems it drops the oldest.
func (c *checkpoint) report(problems ...admin.StorageProblem) {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Found = time.Now().UTC().Truncate(time.Second)
	}
	c.Problems = admin.MergeProblems(c.Problems, problems)
	c.Problems = c.Problems[max(0, len(c.Problems)-maxProblems):]
}
