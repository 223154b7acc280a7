package build

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

func init() { toolbox.Register("undo_build", runUndoBuild) }

type undoArgs struct {
	UndoID string `json:"undo_id"`
	runOptions
}

// undoResult describes an undo. Its UndoID is that of what was undone.
type undoResult struct {
	result
	// RedoID is the undo id that takes this undo back.
	RedoID string `json:"redo_id,omitempty"`
	// Remaining are the other builds and the latest commands that can be undone, newest first.
	Remaining      []undoable `json:"remaining"`
	RemainingTotal int        `json:"remaining_total"`
}

type undoable struct {
	UndoID    string    `json:"undo_id"`
	Name      string    `json:"name"`
	Dimension string    `json:"dimension"`
	Box       world.Box `json:"box"`
}

func runUndoBuild(ctx context.Context, env *toolbox.Env, args undoArgs) (*undoResult, error) {
	w, err := env.World()
	if err != nil {
		return nil, err
	}
	unlock, err := lockBuilding(ctx, env)
	if err != nil {
		return nil, err
	}
	defer unlock()
	records, err := undoLog(env).list()
	if err != nil {
		return nil, err
	}
	// Keep this world's records, and those that name no world: a command that was run without the
	// world's files may have been in any.
	records = slices.DeleteFunc(records, func(r undoRecord) bool { return r.World != w.Dir() && r.World != "" })
	record, err := chooseUndo(records, args.UndoID)
	if err != nil {
		return nil, err
	}
	isUndone := func(r undoRecord) bool { return r.id == record.id || record.includes(r) }
	undone := slices.DeleteFunc(slices.Clone(records), func(r undoRecord) bool { return !isUndone(r) })
	own, err := planUndo(ctx, env, record)
	if err != nil {
		return nil, err
	}
	// A copy of only the changed blocks does not cover the later commands, so their copies are
	// restored first.
	var jobs []*job
	if own[0].blocks.IsSparse() {
		for _, later := range undone[:len(undone)-1] {
			more, err := planUndo(ctx, env, later)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, more...)
		}
	}
	jobs = append(jobs, own...)

	out := &undoResult{result: *newResult(own[0], args.DryRun)}
	out.UndoID, out.Undoable = record.id, args.wantsUndo()
	out.Remaining, out.RemainingTotal = listUndoable(slices.DeleteFunc(records, isUndone))
	if len(undone) > 1 {
		out.AddNote(fmt.Sprintf("This also undoes the later commands inside the box (%d).", len(undone)-1))
	}
	for _, j := range own[1:] {
		box := j.box()
		out.AddNote(fmt.Sprintf("It also covers %d %d %d to %d %d %d in %s.", box.Min.X, box.Min.Y, box.Min.Z, box.Max.X, box.Max.Y, box.Max.Z, j.dimension))
	}
	out.Commands = commandsOf(jobs...)
	if args.DryRun {
		out.warnIfSaveRefused(ctx, env)
		return out, nil
	}
	if out.Undoable {
		if out.RedoID, err = saveForRedo(ctx, env, reverseOf(record), jobs, &out.result); err != nil {
			return nil, err
		}
	}
	if err = restore(ctx, env, jobs, &out.result); err == nil {
		for _, r := range undone {
			if err := undoLog(env).remove(r.id); err != nil {
				out.AddNote(fmt.Sprintf("The box is restored, but its record could not be deleted: %v.", err))
			}
		}
	}
	if err := keepOrDropUndo(env, out.RedoID, err); err != nil {
		return nil, err
	}
	return out, nil
}

// saveForRedo stores what an undo's jobs will overwrite, and has them clear water and items first.
func saveForRedo(ctx context.Context, env *toolbox.Env, record undoRecord, jobs []*job, out *result) (string, error) {
	var areas []edit.Area
	for _, j := range jobs {
		areas = append(areas, j.changed()...)
	}
	return saveForUndo(ctx, env, record, areas, out, func(current *undoCopy) error {
		for i, j := range jobs {
			current.volumes[i] = j.replacedIn(current.volumes[i])
			if err := cmp.Or(j.drainFirst(current.volumes[i]), j.emptyFirst(current.volumes[i], out)); err != nil {
				return err
			}
		}
		return nil
	})
}

// reverseOf returns the record that will take back the undoing of a record. That is a redo if
// the record was itself an undo.
func reverseOf(record undoRecord) undoRecord {
	reverse := undoRecord{Name: record.Name, Command: record.Command, Action: actionUndo}
	if record.Action == actionUndo {
		reverse.Action = actionRedo
	}
	return reverse
}

// restore runs an undo's jobs. After an error the world is unchanged, unless the error's code
// is OutcomeUnknown.
func restore(ctx context.Context, env *toolbox.Env, jobs []*job, out *result) error {
	var outputs []string
	for i, j := range jobs {
		if err := j.run(ctx, env, out, func() error { return nil }); err != nil && i > 0 {
			return proto.Errorf(proto.OutcomeUnknown, "Only %d of the %d steps are known to be done; repeat the undo for the rest. %w", i, len(jobs), err)
		} else if err != nil {
			return err
		}
		outputs = append(outputs, out.Output)
	}
	out.Commands, out.Output = commandsOf(jobs...), strings.Join(outputs, "\n")
	return nil
}

// listUndoable lists the builds and the latest commands that are still in effect. total also
// counts the commands that it leaves out.
func listUndoable(records []undoRecord) (listed []undoable, total int) {
	listed = []undoable{}
	for _, record := range records {
		if !record.inEffect() {
			continue
		}
		if total++; !record.Command || total <= maxUndos {
			listed = append(listed, undoable{record.id, record.Name, record.Dimension, record.Box})
		}
	}
	return listed, total
}

// chooseUndo returns the record to undo, from records that are newest first. Without an id it
// takes the latest change that is not an undo, so that repeated undos go back in time. It
// refuses a record that a later build overlaps.
func chooseUndo(records []undoRecord, id string) (undoRecord, error) {
	at := slices.IndexFunc(records, func(r undoRecord) bool { return r.id == id || id == "" && r.Action != actionUndo })
	remaining, _ := listUndoable(records)
	var known []string
	for _, other := range remaining {
		known = append(known, other.UndoID+" ("+other.Name+")")
	}
	choices := "Newest first, these can be undone by undo_id: " + strings.Join(known, ", ") + "."

	switch {
	case len(known) == 0 && (at < 0 || records[at].NoCopy != ""):
		return undoRecord{}, proto.Errorf(proto.NotFound, "There is nothing to undo. Only builds and commands whose result had an undo_id can be undone, once each.%s", redoHint(records))
	case at < 0:
		return undoRecord{}, proto.Errorf(proto.NotFound, "No build has the undo_id %q; it may be undone already. %s", id, choices)
	case records[at].NoCopy != "" && id == "":
		return undoRecord{}, proto.Errorf(proto.Conflict, "The latest change, %s, cannot be undone: %s. Nothing was changed. %s", records[at].Name, records[at].NoCopy, choices)
	case records[at].NoCopy != "":
		return undoRecord{}, proto.Errorf(proto.NotFound, "That %s cannot be undone: %s. %s", records[at].Name, records[at].NoCopy, choices)
	}
	chosen := records[at]
	for _, later := range records[:at] {
		// Several undos are taken back newest first, so an earlier redo must not block the
		// next one.
		inOrder := chosen.Action == actionUndo && later.Action == actionRedo
		if later.inEffect() && !inOrder && !chosen.includes(later) && later.overlaps(chosen) {
			return undoRecord{}, proto.Errorf(proto.Conflict, "A later build, %s, overlaps this one. Undo it first, with undo_id %s.", later.Name, later.id)
		}
	}
	return chosen, nil
}

// redoHint names the way to take back the latest undo, if there is one.
func redoHint(records []undoRecord) string {
	at := slices.IndexFunc(records, func(r undoRecord) bool { return r.Action == actionUndo })
	if at < 0 {
		return ""
	}
	return fmt.Sprintf(" The undo_id %s takes back the latest undo, of %s.", records[at].id, records[at].Name)
}

// planUndo returns a job for each of a record's areas.
func planUndo(ctx context.Context, env *toolbox.Env, record undoRecord) (jobs []*job, err error) {
	for i, area := range record.areas() {
		dimension, err := world.DimensionID(area.Dimension)
		if err != nil {
			return nil, err
		}
		before, err := undoLog(env).saved(record, i)
		if err != nil {
			return nil, fmt.Errorf("The saved box %s cannot be read: %w", record.id, err)
		}
		if err := checkCommands(ctx, env, before, "The saved box holds"); err != nil {
			return nil, err
		}
		j := jobAt(record.Name, dimension, area.Box)
		if err := j.useStaged(before); err != nil {
			return nil, err
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}
