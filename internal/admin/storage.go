package admin

import (
	"slices"
	"time"
)

// The hub answers these requests from both the front and the operator.
const (
	// StorageStatus returns what is wrong with the hub's storage.
	StorageStatus Op[None, StorageProblems] = "wg.admin.storage.status"
	// Checkpoint returns once the hub has recorded all that is stored so far. It can
	// then tell if a change is lost, such as a revocation.
	Checkpoint Op[None, None] = "wg.admin.storage.checkpoint"
)

// StorageSubjects matches the requests above.
const StorageSubjects = "wg.admin.storage.*"

// The hub answers these requests only from the operator.
const (
	// Repair makes the hub close its store, repair it and open it again. The hub answers before it starts.
	Repair Op[None, None] = "wg.admin.hub.repair"
	// AcceptLoss makes the hub stop reporting the damage that it has found, and returns those problems.
	AcceptLoss Op[None, StorageProblems] = "wg.admin.hub.accept-loss"
)

// StorageProblems lists problems, oldest first.
type StorageProblems struct {
	Problems []StorageProblem `json:"problems"`
}

// StorageProblemKind says what a problem means for the data.
type StorageProblemKind string

// The kinds of problem.
const (
	// Lost is damage that destroyed data. It is reported until the operator restores a backup or accepts the loss.
	Lost StorageProblemKind = "lost"
	// Repaired is damage that was repaired with no loss of data.
	Repaired StorageProblemKind = "repaired"
	// Failing is storage that does not work at present, such as a full disk.
	Failing StorageProblemKind = "failing"
)

// StorageProblem is something that storage has lost, or cannot do.
type StorageProblem struct {
	Kind StorageProblemKind `json:"kind"`
	// Store is the name of a stream, or a file's path in the data folder. It is empty for the whole disk.
	Store string `json:"store,omitempty"`
	// Detail and Fix are whole sentences.
	Detail string    `json:"detail"`
	Fix    string    `json:"fix"`
	Found  time.Time `json:"found,omitzero"`
}

// IsLoss reports whether data is gone.
func (p StorageProblem) IsLoss() bool { return p.Kind == Lost }

// MergeProblems joins lists, and leaves out a problem that an earlier one already describes.
func MergeProblems(lists ...[]StorageProblem) (merged []StorageProblem) {
	for _, problem := range slices.Concat(lists...) {
		if !slices.ContainsFunc(merged, func(known StorageProblem) bool { return known.Detail == problem.Detail }) {
			merged = append(merged, problem)
		}
	}
	return merged
}
