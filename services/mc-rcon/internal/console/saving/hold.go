package saving

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
)

// holdPatience is how long Ensure waits for a Hold to end. Most snapshots take less time.
const holdPatience = 30 * time.Second

// errHeld wraps ErrOff when it is a Hold that has turned saving off.
var errHeld = proto.Errorf(proto.Conflict, "%w Waygate is taking a snapshot, and sends it when that is done.", ErrOff)

// Hold turns saving off and has the server write everything, so that its files stay as they are
// for a copy. The caller must call release, which turns saving on again.
//
// If someone else has turned saving off, Hold changes nothing and fails with ErrOff. Its other
// errors are those of Ensure. If the process dies before release, Repair turns saving on.
func (s Saver) Hold(ctx context.Context) (release func() error, err error) {
	unlock, err := Lock(ctx, s.holdPath(), lockInterval)
	if err != nil {
		return nil, err
	}
	release = func() error {
		// The release ignores cancellation, so that a caller who disconnects cannot leave saving off.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		defer cancel()
		st, err := s.open(ctx)
		unlock()
		if err != nil {
			return err
		}
		defer st.close()
		st.held, st.Holding = false, st.Holding && st.SaveOnPending
		return s.sendPendingSaveOn(ctx, st)
	}
	if err := s.beginHold(ctx); err != nil {
		return nil, errors.Join(err, release())
	}
	return release, nil
}

func (s Saver) beginHold(ctx context.Context) error {
	st, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer st.close()
	st.held = false // Any earlier Hold has died, since this one has the lock.
	if st.Off || st.SaveOnPending {
		if err := s.checkOn(ctx, st); err != nil {
			return err
		}
	}
	reply, err := s.sendSaveOff(ctx, st)
	switch {
	case err != nil:
		return err
	case !st.SaveOnPending:
		// Someone else has turned saving off. The log did not show their save-off, so it may not show
		// their save-on either.
		st.Certain = false
		return ErrOff
	case !plaintext.ContainsAny(reply, repliesOff...):
		return game.Unrecognised("save-off", reply)
	}
	if _, err := s.saveWith(st, func() (string, error) { return s.Server.Run(ctx, "save-all flush") }); err != nil {
		return err
	}
	s.Log.read(ctx, &st.state) // From here on, a save-on in the log is someone else's.
	st.Holding = true
	return errors.Join(st.Last.errFor(s.World), st.store())
}

func (s Saver) holdPath() string { return filepath.Join(s.Data, "hold.lock") }

// awaitRelease waits until no Hold is in force, or for holdPatience.
func (s Saver) awaitRelease(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, holdPatience)
	defer cancel()
	if unlock, err := Lock(ctx, s.holdPath(), lockInterval); err == nil {
		unlock()
	}
}
