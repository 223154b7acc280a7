package saving

import (
	"context"
	"os"

	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// Log is the server's log, from which Waygate learns whether saving is off.
type Log struct {
	Path   string // Path is empty when no log is set up.
	Parser gamelog.Parser
	// OmitsRCON is set if a setting, such as broadcast-rcon-to-ops=false, keeps
	// a save-off that comes over RCON out of the log.
	OmitsRCON bool
}

// read applies the log's new lines to the state. The first time, it goes back
// through the archives to the server's start.
func (l Log) read(ctx context.Context, st *state) {
	if _, err := os.Stat(l.Path); err != nil {
		st.Certain = false
		return
	}
	from, err := gamelog.DecodePosition(st.Position)
	if err != nil || st.Log != l.Path {
		from, st.Certain = gamelog.LastStart(l.Path), false
		// These lines may be older than Waygate's own save-off, so they cannot cancel its save-on.
		defer func(pending bool) { st.SaveOnPending = pending }(st.SaveOnPending)
	}
	follower := gamelog.Follow(l.Path, from)
	defer follower.Close()
	err = follower.Poll(func(line gamelog.Line) error {
		switch said := l.Parser.Saving(line.Text); {
		case line.Gap || said == gamelog.SavingUnclear:
			st.Certain = false
		case said == gamelog.SavingOff:
			st.Off, st.Certain = true, true
		case said == gamelog.SavingOn:
			st.Off, st.Certain = false, true
			// A save-on during a Hold cancels Waygate's pending one. If saving is turned off again
			// afterwards, that is someone else's doing, and Waygate must leave it off.
			st.SaveOnPending = st.SaveOnPending && !st.Holding
		case said == gamelog.SavingReset:
			st.Off, st.Certain, st.SaveOnPending = false, true, false
			if st.Last != nil {
				st.Last.Changes = edit.Within() // A crash may have lost any of the changes.
			}
		}
		return ctx.Err()
	})
	st.Log, st.Position = l.Path, follower.Position().Encode()
	st.Certain = st.Certain && err == nil
}
