// Package saving decides when the server is asked to save the world, and is the only code that
// sends a save command of Waygate's own. Scripts use it before they read the world's files,
// and a snapshot uses it to keep those files still.
//
// The game stops while it saves, so callers share a recent save. And "save-all" writes the
// world even after "save-off", in the middle of someone's backup, so none is sent while saving
// is off. The state is kept in the data folder, where every process that serves the instance
// sees it.
package saving

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
)

// These say how old a save may be for readers of the world's files, and for commands' undo copies, to
// share it.
const (
	ForReaders  = 2 * time.Minute
	ForCommands = 30 * time.Second
)

// maxChanges caps the block changes that are recorded after one save.
const maxChanges = 1000

var (
	// ErrOff reports that the server has been told not to save.
	ErrOff = proto.Errorf(proto.Conflict, "Saving is turned off on the server (save-off), as it is during a backup, until someone sends save-on.")
	// ErrCopy reports that the server's save did not reach the world's files.
	ErrCopy = proto.Errorf(proto.NotConfigured, "The server saved, but these files did not change, so they are a copy or another world. Set MC_DIR or WORLD_DIR to the server's own.")
	// ErrNoSave reports that there is no recent save to share.
	ErrNoSave = errors.New("there is no recent save")
)

// Saver asks one server to save. It holds only settings, and is safe for concurrent use.
type Saver struct {
	Server game.Server
	Log    Log
	World  string // World is the world folder, or empty when none is set up.
	Data   string // Data is the instance's data folder.
}

// Save describes a save that the server made at Waygate's request.
type Save struct {
	Age time.Duration
	// Shared is false if the save was made for this call.
	Shared bool
	// Changed is set once Waygate has sent something that may have changed the world.
	Changed bool
	// Changes are what Waygate has done to blocks since, oldest first. They are
	// complete only while the save is younger than ForCommands.
	Changes []edit.Change
}

// Recent returns a save that is younger than maxAge, and sends nothing. Its errors
// are ErrNoSave and those of Ensure.
func (s Saver) Recent(ctx context.Context, maxAge time.Duration) (Save, error) {
	st, err := s.open(ctx)
	if err != nil {
		return Save{}, err
	}
	defer st.close()
	if st.Off && !st.held {
		return Save{}, ErrOff
	}
	return st.recent(maxAge)
}

// Ensure returns a save that is younger than maxAge, and has the server make one
// if there is none. It fails with ErrOff, ErrCopy or the server's own refusal. A
// save that failed is shared like any other, so it is not repeated any sooner.
// During a Hold it shares that one's save, or waits a while for the Hold to end.
func (s Saver) Ensure(ctx context.Context, maxAge time.Duration) (Save, error) {
	save, err := s.ensure(ctx, maxAge)
	if errors.Is(err, errHeld) {
		s.awaitRelease(ctx)
		return s.ensure(ctx, maxAge)
	}
	return save, err
}

func (s Saver) ensure(ctx context.Context, maxAge time.Duration) (Save, error) {
	st, err := s.open(ctx)
	if err != nil {
		return Save{}, err
	}
	defer st.close()
	if _, err := st.recent(maxAge); !st.held && (st.Off || errors.Is(err, ErrNoSave)) {
		if err := s.checkOn(ctx, st); err != nil {
			return Save{}, err
		}
	}
	if save, err := st.recent(maxAge); !errors.Is(err, ErrNoSave) {
		return save, err
	} else if st.held {
		return Save{}, errHeld
	}

	// The attempt is stored before it is sent, so that a caller who keeps disconnecting cannot make
	// the server save again and again.
	previous := st.Last
	st.Last = &saveAttempt{World: s.World, At: time.Now(), Refusal: "The server did not answer save-all."}
	if err := st.store(); err != nil {
		return Save{}, err
	}
	if _, err := s.saveWith(st, func() (string, error) { return s.Server.Run(ctx, "save-all flush") }); err != nil {
		if proto.CodeOf(err) != proto.OutcomeUnknown {
			st.Last = previous // The command was not sent.
		}
		return Save{}, err
	}
	return Save{}, st.Last.errFor(s.World)
}

// saveWith calls send, which asks for a save, and records the outcome. Every save replaces
// level.dat, so an unchanged file shows that the world folder is not the server's own. That
// test does not depend on any clock.
func (s Saver) saveWith(st *lockedState, send func() (string, error)) (string, error) {
	before, ownBefore := levelFile(s.World), levelFile(st.OwnWorld)
	reply, err := send()
	if err != nil {
		return "", err
	}
	st.Last = &saveAttempt{World: s.World, At: time.Now()}
	switch {
	case !plaintext.ContainsAny(reply, "Saved the game", "Saved the world"):
		st.Last.Refusal = fmt.Sprintf("The server answered save-all with %.300q.", reply)
	case wasReplaced(before, levelFile(s.World)):
		st.OwnWorld = s.World
	case wasReplaced(ownBefore, levelFile(st.OwnWorld)):
		// s.World is a copy. The save is recorded for the server's own world, so that readers of that
		// world can share it.
		st.Last.World = st.OwnWorld
	default:
		st.Last.Copy = true
	}
	return reply, nil
}

// wasReplaced reports whether two descriptions of one path show that the file was written anew.
func wasReplaced(before, after fs.FileInfo) bool {
	return after != nil && (before == nil || !os.SameFile(before, after) || !before.ModTime().Equal(after.ModTime()))
}

// levelFile describes a world's level.dat, or returns nil. It opens the file, because a
// network file system may answer a plain stat from its cache.
func levelFile(world string) fs.FileInfo {
	if world == "" {
		return nil
	}
	file, err := os.Open(filepath.Join(world, "level.dat"))
	if err != nil {
		return nil
	}
	defer file.Close()
	info, _ := file.Stat() // After an error, info is nil.
	return info
}

// Track calls send, which may change the world, and records the changes that it returns
// against the last save. No save can happen in between. send is called exactly once, even if
// the record cannot be stored, and must not use the Saver.
func (s Saver) Track(ctx context.Context, send func() (changed bool, blocks []edit.Change)) {
	if s.World == "" {
		send()
		return
	}
	st, err := s.lock(ctx)
	changed, blocks := send()
	if err != nil {
		return // Without the state no save is shared, so none can be out of date.
	}
	defer st.close()
	if !changed || st.Last == nil {
		return
	}
	st.Last.Changed = true
	st.Last.Changes = append(st.Last.Changes, blocks...)
	if len(st.Last.Changes) > maxChanges || time.Since(st.Last.At) >= ForCommands {
		st.Last.Changes = edit.Within()
	}
}
