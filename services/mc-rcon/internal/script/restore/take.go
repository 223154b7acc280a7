package restore

import (
	"context"
	"errors"
	"fmt"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func init() { toolbox.Register("snapshot_world", runSnapshotWorld) }

// Taken is the result of snapshot_world.
type Taken struct {
	moment
	Files      int   `json:"files"`
	WorldBytes int64 `json:"world_bytes"`
	AddedBytes int64 `json:"added_bytes"`
	// Saved is true if the server saved for this snapshot, and wrote nothing while the files were
	// copied.
	Saved   bool     `json:"saved"`
	Removed []string `json:"removed,omitempty"`
	toolbox.Notes
	// Trouble is what went wrong after the snapshot was stored. The Note has it too.
	Trouble error `json:"-"`
}

func runSnapshotWorld(ctx context.Context, env *toolbox.Env, _ struct{}) (*Taken, error) {
	return Take(ctx, env, snapshot.Manual, env.Progress)
}

// Take stores a snapshot of the world, and then prunes the store. It does not use env.Call.
func Take(ctx context.Context, env *toolbox.Env, kind snapshot.Kind, progress world.Progress) (*Taken, error) {
	w, err := env.World()
	if err != nil {
		return nil, err
	}
	writer, err := env.Snapshots.Writer(ctx)
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	if err := writer.CheckSpace(ctx, w); err != nil {
		return nil, fmt.Errorf("No snapshot was taken. %w", err)
	}
	taken, err := copyWorld(ctx, env, writer, w, kind, progress)
	if err != nil {
		return nil, fmt.Errorf("No snapshot was taken. %w", err)
	}
	if datadir.Within(w.Dir(), env.Snapshots.Dir) {
		taken.AddNote("The snapshots are inside the world's folder, and would be lost with it. Set MC_SNAPSHOT_DIR to another place.")
	}
	taken.Trouble = errors.Join(taken.Trouble, taken.prune(ctx, env, writer))
	if taken.Trouble != nil {
		taken.AddNote(taken.Trouble.Error())
	}
	return taken, nil
}

// copyWorld adds the snapshot, with the server's saving off for just that long.
func copyWorld(ctx context.Context, env *toolbox.Env, writer *snapshot.Writer, w *world.World, kind snapshot.Kind, progress world.Progress) (taken *Taken, err error) {
	note := "Without RCON the server cannot be asked to save. If it was running, its latest changes are missing."
	if env.RCON != nil {
		release, holdErr := env.Saver().Hold(ctx)
		if note, err = noteOnHold(holdErr); err != nil {
			return nil, err
		}
		if holdErr == nil {
			defer func() {
				if releaseErr := release(); taken != nil {
					taken.Trouble = releaseErr
				} else {
					err = errors.Join(err, releaseErr)
				}
			}()
		}
	}
	info, err := writer.Add(ctx, w, snapshot.Info{Kind: kind, Note: note}, progress)
	if err != nil {
		return nil, err
	}
	return &Taken{moment: momentOf(info), Files: info.Files, WorldBytes: info.WorldBytes, AddedBytes: info.AddedBytes, Saved: note == "", Notes: toolbox.Notes{Note: info.Note}}, nil
}

// noteOnHold turns the outcome of Saver.Hold into a snapshot's note. Files that the server could
// not be asked about are still worth copying, so only a save that went wrong is an error.
func noteOnHold(err error) (string, error) {
	switch code := proto.CodeOf(err); {
	case err == nil:
		return "", nil
	case errors.Is(err, saving.ErrOff):
		return "Something else had turned saving off. Waygate left it off, and copied the files as they were last saved.", nil
	case errors.Is(err, rcon.ErrPaused):
		return "The server was paused, so the files were copied as it had last saved them.", nil
	case code == proto.OutcomeUnknown:
		// The cause is not wrapped, because its code, OutcomeUnknown, would suggest that a snapshot
		// may have been taken.
		return "", proto.Errorf(proto.Unavailable, "The server did not finish saving: %v", err)
	case code == proto.Unavailable || code == proto.NotConfigured:
		return "The files were copied as they were, which is complete if the server was stopped. " + err.Error(), nil
	}
	return "", err
}

func (t *Taken) prune(ctx context.Context, env *toolbox.Env, writer *snapshot.Writer) error {
	infos, err := env.Snapshots.List()
	if err != nil {
		return err
	}
	limit := env.Snapshots.Cap(infos)
	pruned, err := writer.Prune(ctx, snapshot.Retention{Thin: true, MaxBytes: limit})
	t.Removed = pruned.Removed
	if pruned.Evicted > 0 && !pruned.OverCap {
		t.AddNote(fmt.Sprintf("Old snapshots (%d) were removed to stay within the cap of %s (MC_SNAPSHOT_MAX_GB) and %d snapshots. Scheduled ones go first.",
			pruned.Evicted, snapshot.Size(limit), snapshot.MaxSnapshots))
	}
	switch {
	case errors.Is(err, snapshot.ErrInUse): // The next snapshot's prune removes the old ones.
	case err != nil:
		return fmt.Errorf("Old snapshots could not be removed: %w", err)
	case pruned.OverCap:
		return fmt.Errorf("The latest snapshot alone is over the cap of %s, so no older one is kept. Raise MC_SNAPSHOT_MAX_GB.", snapshot.Size(limit))
	}
	return nil
}
