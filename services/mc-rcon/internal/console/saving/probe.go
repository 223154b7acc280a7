package saving

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
)

const (
	probeTimeout   = 2 * time.Minute
	repairInterval = 10 * time.Second
)

// These are the replies to save-off and save-on. Before 1.13 the replies for success were worded
// differently.
var (
	repliesAlreadyOff = []string{"Saving is already turned off"}
	repliesOff        = []string{"Automatic saving is now disabled", "Turned off world auto-saving"}
	repliesOn         = []string{"Automatic saving is now enabled", "Turned on world auto-saving", "Saving is already turned on"}
)

// checkOn returns nil if saving is on, and ErrOff if it is off. It asks the server
// only when the log cannot tell.
func (s Saver) checkOn(ctx context.Context, st *lockedState) error {
	if err := s.sendPendingSaveOn(ctx, st); err != nil {
		return err
	}
	logged, err := s.logsEverySender(ctx)
	if err != nil {
		return err
	}
	s.Log.read(ctx, &st.state) // Read it again, because the server may have been slow to answer.
	if !logged || !st.Certain {
		if err := s.probe(ctx, st); err != nil {
			return err
		}
		// If the probe found saving off, the state stays uncertain. Whoever turned it off without a
		// line in the log can also turn it on without one.
		st.Certain = logged && !st.Off
	}
	if st.Off {
		return ErrOff
	}
	return nil
}

// logsEverySender reports whether the log would show a save-off from any sender. A game rule
// or a setting can hide some.
func (s Saver) logsEverySender(ctx context.Context) (bool, error) {
	if s.Log.Path == "" || s.Log.OmitsRCON {
		return false, nil
	}
	for _, rule := range []string{"log_admin_commands", "logAdminCommands"} { // The rule was renamed in 1.21.11.
		reply, err := s.Server.Run(ctx, "gamerule "+rule)
		if err != nil || strings.HasSuffix(reply, " false") {
			return false, err
		} else if strings.HasSuffix(reply, " true") {
			break
		}
	}
	return true, nil
}

// probe finds out whether saving is off. The game has no query for that, so it sends save-off,
// and then save-on at once unless saving was off already. It ignores the cancellation of ctx
// once it has begun, so that a caller who disconnects cannot leave saving off.
func (s Saver) probe(ctx context.Context, st *lockedState) error {
	_, err := s.sendSaveOff(ctx, st)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	return errors.Join(err, s.sendPendingSaveOn(ctx, st))
}

// sendSaveOff sends save-off, and waits for the reply even if ctx ends. It first stores that a
// save-on is pending, and clears that if the command cannot have turned saving off.
func (s Saver) sendSaveOff(ctx context.Context, st *lockedState) (reply string, err error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	st.SaveOnPending, st.Holding = true, false
	if err := st.store(); err != nil {
		st.SaveOnPending = false
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	reply, err = s.Server.Run(ctx, "save-off")
	switch {
	case err != nil && proto.CodeOf(err) != proto.OutcomeUnknown:
		st.SaveOnPending = false // The command was not sent.
	case plaintext.ContainsAny(reply, repliesAlreadyOff...):
		st.SaveOnPending, st.Off = false, true
	}
	return reply, err
}

// sendPendingSaveOn turns saving on again if a probe or a Hold has left it off.
func (s Saver) sendPendingSaveOn(ctx context.Context, st *lockedState) error {
	if !st.SaveOnPending || st.held {
		return nil
	}
	if _, err := s.Server.Run(ctx, "save-on"); err != nil {
		return proto.Errorf(proto.Unavailable, "Waygate sent save-off, and could not take it back. Send save-on, unless a backup is running. %w", err)
	}
	st.SaveOnPending, st.Holding, st.Off = false, false, false
	return nil
}

// Repair turns saving on again after a probe or a Hold that a crash or a lost connection
// interrupted. It checks every few seconds until ctx ends.
func (s Saver) Repair(ctx context.Context) error {
	pause.Repeat(ctx, repairInterval, func() {
		var peek state
		if datadir.Load(s.statePath(), stateVersion, &peek) == nil && peek.SaveOnPending {
			if st, err := s.open(ctx); err == nil {
				_ = s.sendPendingSaveOn(ctx, st) // After an error it stays pending, and the next check tries again.
				st.close()
			}
		}
	})
	return nil
}
