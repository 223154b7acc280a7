package saving

import (
	"context"
	"slices"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/policy"
)

// IsCommand reports whether a command's name is that of a save command, which must be sent
// through Forward.
func IsCommand(name string) bool {
	return slices.Contains([]string{"save-all", "save-off", "save-on"}, name)
}

// Forward calls send, which runs a caller's own save command, and updates the state from the
// reply. It refuses only a save-all during a Hold. It lets one pass after the caller's own
// save-off, because a backup sends that on purpose.
func (s Saver) Forward(ctx context.Context, command string, send func() (string, error)) (string, error) {
	st, err := s.open(ctx)
	if err != nil {
		return send()
	}
	defer st.close()
	unwrapped := policy.Unwrap(command)
	if unwrapped.Name == "save-all" {
		if st.held && st.SaveOnPending {
			return "", proto.Errorf(proto.Busy, "Waygate is taking a snapshot, and save-all would rewrite the files that it is copying. The world was saved when the snapshot began. Try again soon.")
		}
		// Only a plain "save-all flush" is recorded as a save. Without flush the server answers before
		// the chunks are written.
		if s.World == "" || len(unwrapped.Clauses) > 0 || !slices.Equal(unwrapped.Args, []string{"flush"}) {
			return send()
		}
		return s.saveWith(st, send)
	}

	reply, err := send()
	switch {
	case plaintext.ContainsAny(reply, repliesOn...):
		st.Off, st.Certain, st.SaveOnPending = false, true, false
	case plaintext.ContainsAny(reply, repliesOff...):
		st.Off, st.Certain, st.SaveOnPending = true, true, false
	case plaintext.ContainsAny(reply, repliesAlreadyOff...):
		st.Off, st.Certain, st.SaveOnPending = true, st.Off && st.Certain, false
	case err == nil || proto.CodeOf(err) == proto.OutcomeUnknown:
		st.Certain = false
	}
	return reply, err
}
