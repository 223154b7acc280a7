package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
)

// An undoCopy is what some areas held before a change.
type undoCopy struct {
	areas   []edit.Area
	volumes []*volume.Volume // There is one volume for each area.
	mixed   bool             // mixed is set if different game versions saved the chunks.
}

// copyAreas copies areas from a save that is younger than maxAge, and replays on the copy what
// Waygate has changed since. If that is not possible with a shared save, it has the server
// make a new one.
func copyAreas(ctx context.Context, env *toolbox.Env, areas []edit.Area, maxAge time.Duration) (*undoCopy, error) {
	if err := checkStaging(env); err != nil {
		return nil, err
	}
	save, err := env.Saver().Ensure(ctx, maxAge)
	if err != nil {
		return nil, err
	}
	copied := &undoCopy{areas: areas}
	for _, area := range areas {
		err := copied.add(ctx, env, area, save.Changes)
		// A chunk is not found if it was generated after the save.
		if save.Shared && (errors.Is(err, edit.ErrUnknownResult) || proto.CodeOf(err) == proto.NotFound) {
			return copyAreas(ctx, env, areas, 0)
		} else if err != nil {
			return nil, err
		}
	}
	return copied, nil
}

// add copies one area from the world's files, and replays the changes since the save.
func (c *undoCopy) add(ctx context.Context, env *toolbox.Env, area edit.Area, since []edit.Change) error {
	dimension, err := env.Dimension(area.Dimension)
	if err != nil {
		return err
	}
	saved, mixed, err := volume.Capture{Box: area.Box, Progress: env.Progress}.From(ctx, dimension)
	if err != nil {
		return err
	}
	current, err := edit.Apply(saved, area, since)
	c.volumes, c.mixed = append(c.volumes, current), c.mixed || mixed
	return err
}

// embeddedCommand names something in the copy that only an admin may restore, or returns "".
func (c *undoCopy) embeddedCommand() (what string) {
	for _, saved := range c.volumes {
		what = cmp.Or(what, saved.EmbeddedCommand())
	}
	return what
}

// store adds the copy to the undo log, and returns its id.
func (c *undoCopy) store(env *toolbox.Env, record undoRecord) (string, error) {
	record.World, record.Area, record.MoreAreas = worldDir(env), c.areas[0], c.areas[1:]
	return undoLog(env).add(record, c.volumes)
}

// saveForUndo has the server save, and stores the areas under a new undo id. Their chunks must
// have been generated. prepare sees the copy first, and may cut it down to what will change.
func saveForUndo(ctx context.Context, env *toolbox.Env, record undoRecord, areas []edit.Area, result *result, prepare func(*undoCopy) error) (string, error) {
	copied, err := copyAreas(ctx, env, areas, 0)
	if err == nil {
		err = prepare(copied)
	}
	if err != nil {
		return "", notSaved(err)
	}
	return copied.keep(ctx, env, record, result)
}

// keep stores the copy for a change that must not happen without its undo. Unlike store, it also
// checks that the caller may restore the copy.
func (c *undoCopy) keep(ctx context.Context, env *toolbox.Env, record undoRecord, result *result) (id string, err error) {
	if c.mixed {
		result.AddNote(mixedVersions)
	}
	if what := c.embeddedCommand(); what != "" {
		// Without this check, the caller could destroy what they are not allowed to put back.
		err = requireAdmin(ctx, env, "The box holds "+what+", which only an admin may restore.")
	}
	if err == nil {
		id, err = c.store(env, record)
	}
	if err != nil {
		return "", notSaved(err)
	}
	return id, nil
}

// notSaved returns the error for a change that was not made because its undo copy could not be saved.
func notSaved(cause error) error {
	return fmt.Errorf("Nothing was changed, because the box could not be saved for undo (undo=false goes on without a copy): %w", beforeBuild(cause))
}

// recordNoUndo records a change that cannot be undone, so that an undo without an id stops at
// it instead of undoing an earlier build. It returns a warning if that fails, and otherwise
// "".
func recordNoUndo(env *toolbox.Env, record undoRecord) string {
	log := undoLog(env)
	earlier, err := log.list()
	if err != nil || len(earlier) == 0 {
		return "" // No undo can run, or there is no earlier build to protect.
	}
	record.World = worldDir(env)
	if _, err := log.add(record, nil); err != nil {
		return fmt.Sprintf("undo_build without an undo_id would undo an earlier build, because this one could not be recorded: %v.", err)
	}
	log.prune()
	return ""
}

// worldDir returns the world folder as records name it, or "" if there is none.
func worldDir(env *toolbox.Env) string {
	w, err := env.World()
	if err != nil {
		return ""
	}
	return w.Dir()
}
