package saving

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"github.com/gofrs/flock"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
)

const (
	stateVersion = 1
	lockInterval = 10 * time.Millisecond
)

// state is the content of saving.json.
type state struct {
	V int `json:"v"`
	// Position is how far the log has been read, and Log is that log's path.
	Log      string `json:"log,omitempty"`
	Position string `json:"position,omitempty"`
	// Off is whether saving was off when last seen. If Certain is false, the server must be
	// probed.
	Off     bool `json:"off"`
	Certain bool `json:"certain"`
	// SaveOnPending is set while a save-off of Waygate's own may be in force.
	SaveOnPending bool `json:"owes_save_on,omitempty"`
	// Holding is set from the start of a Hold until its save-on is sent or no longer owed, even if
	// its process has died.
	Holding bool         `json:"holding,omitempty"`
	Last    *saveAttempt `json:"last,omitempty"`
	// OwnWorld is the folder that the server was last seen to save into.
	OwnWorld string `json:"own_world,omitempty"`
}

// saveAttempt is the last save-all that Waygate sent, its outcome, and what Waygate has
// changed since.
type saveAttempt struct {
	World   string        `json:"world"`
	At      time.Time     `json:"at"`
	Refusal string        `json:"refusal,omitempty"`
	Copy    bool          `json:"copy,omitempty"`
	Changed bool          `json:"changed,omitempty"`
	Changes []edit.Change `json:"changes,omitempty"`
}

// errFor returns nil if the attempt saved that world, and otherwise why it did not.
func (a *saveAttempt) errFor(world string) error {
	switch {
	case a.Refusal != "":
		return errors.New(a.Refusal)
	case a.Copy, a.World != world && !os.SameFile(levelFile(a.World), levelFile(world)):
		return ErrCopy
	}
	return nil
}

// lockedState is the state while one caller holds its lock. It must be closed.
type lockedState struct {
	state
	stored state // stored is the state as the file has it.
	// held is set while a living process has a Hold, during which the save-on has to wait.
	held   bool
	path   string
	world  string
	unlock func()
}

func (s Saver) statePath() string { return filepath.Join(s.Data, "saving.json") }

// lock waits for the state's lock, and loads the state.
func (s Saver) lock(ctx context.Context) (*lockedState, error) {
	unlock, err := Lock(ctx, filepath.Join(s.Data, "saving.lock"), lockInterval)
	if err != nil {
		return nil, err
	}
	st := &lockedState{path: s.statePath(), world: s.World, unlock: unlock}
	if err := datadir.Load(st.path, stateVersion, &st.state); errors.Is(err, wire.ErrNewer) {
		st.unlock()
		return nil, proto.Errorf(proto.Conflict, "%s was written by a newer Waygate. Upgrade this one.", st.path)
	} else if err != nil {
		st.state = state{V: stateVersion} // A missing or damaged state can be rebuilt from the log.
	}
	st.stored = st.clone()
	st.held = st.Holding && datadir.IsLocked(s.holdPath())
	st.Holding = st.held || st.Holding && st.SaveOnPending
	return st, nil
}

// open locks the state, and updates it from the log's new lines.
func (s Saver) open(ctx context.Context) (*lockedState, error) {
	st, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	if s.Log.read(ctx, &st.state); ctx.Err() != nil {
		st.close()
		return nil, ctx.Err()
	}
	return st, nil
}

func (st state) clone() state {
	if st.Last != nil {
		st.Last = new(*st.Last)
	}
	return st
}

// store writes the state, if it has changed.
func (st *lockedState) store() error {
	if reflect.DeepEqual(st.state, st.stored) {
		return nil
	}
	if err := datadir.SaveWithChecksum(st.path, st.state); err != nil {
		return unwritable(err)
	}
	st.stored = st.clone()
	return nil
}

// close stores the state and releases the lock.
func (st *lockedState) close() {
	if st.store() != nil && !st.SaveOnPending {
		// The file could not be updated, so it is removed. An outdated one would let a save be shared
		// without the changes made since.
		_ = os.Remove(st.path)
	}
	st.unlock()
}

// recent returns the outcome of the last attempt, or ErrNoSave if that is too old.
func (st *lockedState) recent(maxAge time.Duration) (Save, error) {
	// An attempt that found another folder to be a copy says nothing about this folder, so it does not
	// count.
	if st.Last == nil || st.Last.Copy && st.Last.World != st.world {
		return Save{}, ErrNoSave
	}
	age := time.Since(st.Last.At)
	if age < 0 || age >= maxAge { // The age is negative after the clock is set back.
		return Save{}, ErrNoSave
	}
	return Save{Age: age, Shared: true, Changed: st.Last.Changed, Changes: st.Last.Changes}, st.Last.errFor(st.world)
}

func unwritable(err error) error {
	return proto.Errorf(proto.NotConfigured, "Waygate's data folder is not writable (%w). Check WAYGATE_DATA.", err)
}

// Lock waits for a lock file in the instance's data folder, which every process that serves
// the instance shares. It tries once in each interval. If ctx ends first, it returns ctx's
// error.
func Lock(ctx context.Context, path string, interval time.Duration) (unlock func(), err error) {
	lock := flock.New(path)
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, interval)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), unwritable(err))
	}
	return func() { _ = lock.Close() }, nil // Closing releases the lock even if it reports an error.
}
