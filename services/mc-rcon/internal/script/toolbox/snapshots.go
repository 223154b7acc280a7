package toolbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot/presence"
)

// Snapshots is a server's snapshot store, with its settings.
type Snapshots struct {
	snapshot.Store
	// Every is the interval of the schedule, or zero if there is none.
	Every time.Duration
}

// Positions returns the players' sampled positions. They are kept with the snapshots that they
// explain, and so stay out of Waygate's backups.
func (s Snapshots) Positions() presence.Log {
	return presence.Log{Dir: filepath.Join(s.Dir, "positions")}
}

// ParseDuration reads a length of time such as "1h30m", "1d" or "2 hours".
func ParseDuration(text string) (time.Duration, bool) {
	if strings.HasPrefix(text, "-") {
		return 0, false
	}
	return parseAgo(text)
}

// ChooseSnapshot returns the snapshot that an argument names, from those listed oldest first.
// The argument is an id, "latest", or a time, which picks the last snapshot before it. Only an
// id can pick a snapshot of another folder than worldDir, unless that is empty.
func ChooseSnapshot(infos []snapshot.Info, text, worldDir string, now time.Time) (snapshot.Info, error) {
	text = strings.TrimSpace(text)
	if at := slices.IndexFunc(infos, func(info snapshot.Info) bool { return info.ID == text }); at >= 0 {
		return infos[at], nil
	}
	if snapshot.IsID(text) {
		return snapshot.Info{}, proto.Errorf(proto.NotFound, "There is no snapshot %s. list_snapshots shows those that are kept.", text)
	}
	own := slices.DeleteFunc(slices.Clone(infos), func(info snapshot.Info) bool {
		return info.Problem != "" || worldDir != "" && !info.MayBeOf(worldDir)
	})
	if len(own) == 0 {
		hint := ""
		if len(infos) > 0 {
			hint = fmt.Sprintf(" list_snapshots shows %d that are damaged or of another folder, which only an id picks.", len(infos))
		}
		return snapshot.Info{}, proto.Errorf(proto.NotFound, "This world has no snapshot. `waygate snapshot import` makes one from an existing backup, and snapshot_world from the world as it is now.%s", hint)
	}
	if strings.EqualFold(text, "latest") {
		return own[len(own)-1], nil
	}
	period, err := ParseTime("snapshot", text, now)
	if err != nil {
		return snapshot.Info{}, proto.Errorf(proto.InvalidArguments, `%w It can also be "latest", or an id from list_snapshots.`, err)
	}
	for _, info := range slices.Backward(own) {
		if !info.Time.Truncate(time.Second).After(period.First) { // Results show whole seconds.
			return info, nil
		}
	}
	// No snapshot is from before the period, but the oldest is from within it, so a name such as
	// "yesterday" picks that one.
	if own[0].Time.Before(period.Last) {
		return own[0], nil
	}
	return snapshot.Info{}, proto.Errorf(proto.NotFound, "No snapshot is from before %s. The oldest is %s, of %s.",
		period.First.Format(time.RFC3339), own[0].ID, own[0].Time.In(now.Location()).Format(time.RFC3339))
}
