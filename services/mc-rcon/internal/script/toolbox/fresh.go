package toolbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// Freshness says how far the files that a script read may lag behind the game.
// Results carry it in a field named "files".
type Freshness struct {
	// Saved is true when the server saved at Waygate's request, AgeSeconds ago,
	// and Waygate has changed nothing since.
	Saved      bool   `json:"saved"`
	AgeSeconds int    `json:"age_seconds"`
	Note       string `json:"note,omitempty"`

	changed bool // changed is set if Waygate has changed the world since the save.
}

// Saver returns the server's saving.Saver. Scripts must save through it, because it knows when a backup has turned saving off.
func (e *Env) Saver() saving.Saver {
	return saving.Saver{Server: e.Command, Log: e.Log, World: e.Paths.World, Data: e.Paths.Data}
}

// FreshWorld opens the world after having the server save, unless it did so in
// the last two minutes or the caller is a player in chat. When the server cannot
// be asked, the files are read as they are.
func (e *Env) FreshWorld(ctx context.Context) (*world.World, Freshness, error) {
	w, err := e.World()
	if err != nil {
		return nil, Freshness{}, err
	}
	files, err := e.refresh(ctx, w, saving.ForReaders)
	return w, files, err
}

// FreshDimension is FreshWorld for a script that reads one dimension.
func (e *Env) FreshDimension(ctx context.Context, name string) (*world.Dimension, Freshness, error) {
	return e.dimensionWithin(ctx, name, saving.ForReaders)
}

// SavedDimension is like FreshDimension, but always asks for a new save, even for a player in chat.
// Only a script that needs the write role may use it.
func (e *Env) SavedDimension(ctx context.Context, name string) (*world.Dimension, Freshness, error) {
	return e.dimensionWithin(ctx, name, 0)
}

// CurrentDimension is FreshDimension, except that a caller who may build gets a new save if
// Waygate has changed something since the shared one. Otherwise they could not see their own work.
func (e *Env) CurrentDimension(ctx context.Context, name string) (*world.Dimension, Freshness, error) {
	dimension, files, err := e.FreshDimension(ctx, name)
	if err == nil && files.changed && e.Who().Role.Allows(proto.Write) {
		return e.SavedDimension(ctx, name)
	}
	return dimension, files, err
}

// DimensionAsSaved opens a dimension without asking the server to save, for a script whose
// answer a save would hardly change.
func (e *Env) DimensionAsSaved(name string) (*world.Dimension, Freshness, error) {
	w, err := e.World()
	if err != nil {
		return nil, Freshness{}, err
	}
	dimension, err := w.Dimension(name)
	return dimension, unsaved(w, "This script does not make the server save, so land generated since its last save may be missing."), err
}

// dimensionWithin opens a dimension after asking for a save that is younger than maxAge.
func (e *Env) dimensionWithin(ctx context.Context, name string, maxAge time.Duration) (*world.Dimension, Freshness, error) {
	w, err := e.World()
	if err == nil {
		_, err = w.Dimension(name) // A save pauses the game, so a wrong name is refused first.
	}
	if err != nil {
		return nil, Freshness{}, err
	}
	files, err := e.refresh(ctx, w, maxAge)
	if err != nil {
		return nil, Freshness{}, err
	}
	dimension, err := w.Dimension(name) // It is opened again, since the save may have made its folder.
	return dimension, files, err
}

// refresh asks for a save that is younger than maxAge, and describes the outcome.
// It fails only if the call has ended.
func (e *Env) refresh(ctx context.Context, w *world.World, maxAge time.Duration) (Freshness, error) {
	if e.RCON == nil {
		return unsaved(w, "Without RCON the server cannot be asked to save, so changes since its last save are missing."), nil
	}
	obtain := e.Saver().Ensure
	if maxAge > 0 && e.Who().Kind == proto.KindChat {
		obtain = e.Saver().Recent
	}
	save, err := obtain(ctx, maxAge)
	if err != nil && e.Privacy.Limits(e.Who()) {
		// The cause is hidden from this player, because it may name the host's folders.
		err = saving.ErrNoSave
	}
	if err != nil {
		return unsaved(w, whyUnsaved(err)), ctx.Err()
	}
	files := Freshness{Saved: !save.Changed, AgeSeconds: int(save.Age.Seconds()), changed: save.Changed}
	if save.Changed {
		files.Note = fmt.Sprintf("What Waygate has changed since this save may be missing. Readers share it for another %d s.", int(maxAge.Seconds())-files.AgeSeconds)
	}
	return files, nil
}

// whyUnsaved turns the Saver's error into the note of a Freshness.
func whyUnsaved(err error) string {
	switch {
	case errors.Is(err, saving.ErrNoSave):
		return "A question from chat does not make the server save, so changes since its last save are missing."
	case errors.Is(err, saving.ErrOff):
		return "Saving is turned off on the server (save-off), so changes since then are missing, whatever the files' age."
	case errors.Is(err, saving.ErrCopy):
		return err.Error()
	}
	return "The server did not save, so changes since its last save are missing: " + err.Error()
}

// unsaved describes files that are read as the server last left them.
func unsaved(w *world.World, note string) Freshness {
	saved, _ := w.Saved()
	return Freshness{AgeSeconds: int(max(0, time.Since(saved)).Seconds()), Note: note}
}
