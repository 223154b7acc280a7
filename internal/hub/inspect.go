package hub

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/pause"
)

// Inspection is the state of a data folder's storage.
type Inspection struct {
	// Reported is the damage that a hub has found, and that the operator has yet to accept.
	Reported []admin.StorageProblem
	// Streams is the damage to streams that a hub has yet to repair. Files is the damage to the services' files.
	Streams, Files []admin.StorageProblem
	// Disk has a problem if the disk is full.
	Disk []admin.StorageProblem
}

// All returns every problem once.
func (i Inspection) All() []admin.StorageProblem {
	return admin.MergeProblems(i.Disk, i.Reported, i.Streams, i.Files)
}

// Inspect reads every stored record and file in dataDir, and changes nothing. running says whether a hub has the folder.
func Inspect(ctx context.Context, dataDir string, running bool) (found Inspection, err error) {
	was, err := loadCheckpoint(dataDir)
	if err != nil {
		return found, err
	}
	found.Reported = admin.MergeProblems(was.Problems, missingLogins(dataDir, was))
	found.Files = problemsOf(verifyFiles(dataDir, false))
	if diskIsFull(dataDir) {
		found.Disk = []admin.StorageProblem{diskFull}
	}
	if running {
		found.Streams, err = verifyOpen(ctx, dataDir)
	} else if HasStore(dataDir) || len(was.Streams) > 0 {
		var all []damage
		all, err = verifier{dataDir: dataDir, was: was}.verifyAll(ctx)
		found.Streams = problemsOf(all)
	}
	return found, err
}

// verifyOpen verifies a store that a server is writing to. A write in progress or a
// purge looks like damage, so only what is found again after the next checkpoint counts.
func verifyOpen(ctx context.Context, dataDir string) ([]admin.StorageProblem, error) {
	look := func() ([]admin.StorageProblem, error) {
		was, err := loadCheckpoint(dataDir)
		if err != nil {
			return nil, err
		}
		// The hub is running, whatever the checkpoint says: a full disk can keep it from recording its start.
		was.Stopped = false
		found, err := verifier{dataDir: dataDir, was: was, open: true}.verifyAll(ctx)
		return problemsOf(found), err
	}
	first, err := look()
	if err != nil || len(first) == 0 {
		return nil, err
	}
	if err := pause.For(ctx, checkpointInterval+time.Second); err != nil {
		return nil, err
	}
	second, err := look()
	return slices.DeleteFunc(second, func(problem admin.StorageProblem) bool { return !slices.Contains(first, problem) }), err
}

// SetAsideDamagedFiles renames each of the services' files that is damaged to NAME.damaged, and returns their problems.
func SetAsideDamagedFiles(dataDir string) (problems []admin.StorageProblem, err error) {
	for _, found := range verifyFiles(dataDir, false) {
		problems, err = append(problems, found.StorageProblem), errors.Join(err, found.repair())
	}
	return problems, err
}

// AcceptLoss makes the folder of a stopped hub usable with what it has left, and
// returns the problems that it will not report again. The caller must hold the lock.
func AcceptLoss(dataDir string, logger *slog.Logger) ([]admin.StorageProblem, error) {
	if err := datadir.CheckWhole(dataDir); err != nil {
		return nil, err
	}
	_, layoutErr := checkLayout(dataDir, maxStorageGiB)
	_, keyErr := loadKey(dataDir)
	_, usersErr := loadUsers(usersPath(dataDir))
	var accepted []admin.StorageProblem
	for name, err := range map[string]error{layoutFileName: layoutErr, keyFileName: keyErr, usersFileName: usersErr} {
		if errors.Is(err, ErrDamaged) {
			if err := setAside(filepath.Join(dataDir, name)); err != nil {
				return nil, err
			}
			accepted = append(accepted, lost(name, "The file "+name+" is damaged, and is now "+name+".damaged.", ""))
		}
	}
	if !HasStore(dataDir) && !datadir.Exists(checkpointPath(dataDir)) {
		return accepted, nil
	}
	store, err := OpenStore(dataDir, logger)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	store.monitor.recordLoginFiles()
	reported, err := store.monitor.accept()
	return append(accepted, reported...), err
}
