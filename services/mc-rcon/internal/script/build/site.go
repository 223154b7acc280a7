package build

import (
	"context"
	"errors"
	"fmt"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// These are reasons why a change has no undo.
const (
	undoIsOff    = "undo is false"
	noWorldFiles = "Waygate cannot read the world's files (set MC_DIR or WORLD_DIR)"
)

// site holds the arguments that all build scripts share: where to build, and how.
type site struct {
	Dimension string              `json:"dimension"`
	X         toolbox.Coordinate  `json:"x"`
	Y         *toolbox.Coordinate `json:"y"`
	Z         toolbox.Coordinate  `json:"z"`
	Rotation  string              `json:"rotation"`
	Mirror    string              `json:"mirror"`
	runOptions
}

// runOptions are the arguments of every script that changes blocks.
type runOptions struct {
	DryRun bool  `json:"dry_run"`
	Undo   *bool `json:"undo"`
}

func (o runOptions) wantsUndo() bool { return o.Undo == nil || *o.Undo }

// namedSite adds the name of what to build. Each script's contract allows one of the three
// fields.
type namedSite struct {
	site
	Template  string `json:"template"`
	Piece     string `json:"piece"`
	Structure string `json:"structure"`
}

// result is the result of every build script.
type result struct {
	Name      string     `json:"name"`
	Dimension string     `json:"dimension"`
	DryRun    bool       `json:"dry_run,omitempty"`
	Box       *world.Box `json:"box,omitempty"`
	Commands  []string   `json:"commands"`
	Output    string     `json:"output,omitempty"`
	Placed
}

func newResult(j *job, dryRun bool) *result {
	return &result{Name: j.name, Dimension: j.dimension, DryRun: dryRun, Box: j.box(), Commands: commandsOf(j)}
}

// build is the common part of every build script. choose tells the planner what to build.
func (s site) build(ctx context.Context, env *toolbox.Env, choose func(*planner) error) (*result, error) {
	j, err := s.plan(env, choose)
	if err != nil {
		return nil, err
	}
	result := newResult(j, s.DryRun)
	reason := s.whyNoUndo(env, j)
	if reason != "" {
		result.AddNote("There is no undo: " + reason + ".")
	} else {
		result.Undoable = true
		if count := len(j.blocks.Entities); count > 0 {
			result.AddNote(fmt.Sprintf("Undo will not remove the entities that this adds (%d).", count))
		}
	}
	j.warnOfMissingMods(ctx, env, result)
	if s.DryRun {
		j.warnOfObstacles(ctx, env, result)
		result.warnIfSaveRefused(ctx, env)
		return result, nil
	}

	err = j.runRecorded(ctx, env, result, reason, func() (err error) {
		if result.Undoable {
			result.UndoID, err = saveForUndo(ctx, env, undoRecord{Name: j.name}, j.changed(), result, func(copied *undoCopy) error {
				return j.emptyFirst(copied.volumes[0], result)
			})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// runRecorded runs a job under the build lock, and keeps the undo log accurate whatever the outcome.
// If the result is undoable, prepare must store the copy and set the result's UndoID. Otherwise the
// log records whyNoUndo.
func (j *job) runRecorded(ctx context.Context, env *toolbox.Env, result *result, whyNoUndo string, prepare func() error) error {
	unlock, err := lockBuilding(ctx, env)
	if err != nil {
		return err
	}
	defer unlock()
	err = j.run(ctx, env, result, prepare)
	if !result.Undoable && mayHaveRun(err) && len(j.pieces) > 0 {
		result.AddNote(recordNoUndo(env, undoRecord{Name: j.name, NoCopy: whyNoUndo}))
	}
	return keepOrDropUndo(env, result.UndoID, err)
}

// warnIfSaveRefused adds a warning to a dry run if the save that its undo needs is known to be
// impossible at the moment.
func (p *Placed) warnIfSaveRefused(ctx context.Context, env *toolbox.Env) {
	if !p.Undoable {
		return
	}
	if _, err := env.Saver().Recent(ctx, saving.ForReaders); errors.Is(err, saving.ErrOff) || errors.Is(err, saving.ErrCopy) {
		p.Undoable = false
		p.AddNote("For now this is refused unless undo=false. " + err.Error())
	}
}

// keepOrDropUndo keeps the undo record of a change that may have happened, and removes that of
// one that certainly has not. err is the change's error, which it returns.
func keepOrDropUndo(env *toolbox.Env, undoID string, err error) error {
	switch {
	case undoID == "":
		return err
	case !mayHaveRun(err):
		return errors.Join(err, undoLog(env).remove(undoID))
	}
	undoLog(env).prune()
	if err != nil {
		return fmt.Errorf("%w undo_build with undo_id %s restores the box either way.", err, undoID)
	}
	return nil
}

// whyNoUndo returns why a job will have no undo, or "" if it will have one.
func (s site) whyNoUndo(env *toolbox.Env, j *job) string {
	if j.kind == volume.KindStructure {
		return "the game chooses the layout, so the box is not known beforehand"
	}
	if j.blocks == nil {
		return "Waygate cannot read this template, so the box is not known beforehand"
	}
	if !s.wantsUndo() {
		return undoIsOff
	}
	if _, err := env.World(); err != nil {
		return noWorldFiles
	}
	return ""
}
