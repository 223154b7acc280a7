package tracker

import (
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
)

// stampOf places an observation on the hub's clock.
func stampOf(o report.Observation, now time.Time) account.Stamp {
	stamp := account.Stamp{Run: o.Run, Seq: o.Seq, Source: o.Source, At: ago(now, o.AgeMs)}
	if o.Undated {
		stamp.At, stamp.Found = time.Time{}, stamp.At
	} else if o.Source.IsFile() {
		stamp.Written = o.Clock
	}
	return stamp
}

// keepBehind dates a file's observation before the account's part, if that part was confirmed after the file was
// written. A part's stamp is only that of its last change. The observation can still add rows that the part lacks.
func (c *change) keepBehind(o *account.Observation) {
	held, known := c.next.StampOf(o.Part)
	confirmed := c.next.ObservedAt(o.Part)
	if held.Run == o.Stamp.Run && held.Source == o.Stamp.Source { // A link sends one source's readings in order.
		return
	}
	if known && o.Stamp.Source.IsFile() && !held.At.IsZero() && o.Stamp.At.After(held.At) && o.Stamp.At.Before(confirmed) {
		earlier := held.At.Add(-time.Millisecond)
		o.Stamp.At, o.Stamp.Written, o.Clock = earlier, time.Time{}, o.Clock.Add(earlier.Sub(o.Stamp.At))
	}
}

// bind gives an account the Character of its first observation that has one, so that no other character joins it.
func (c *change) bind(o report.Observation, now time.Time) error {
	if o.Character == "" || c.next.Profile != nil || o.Part == plugin.PartProfile {
		return nil
	}
	o.Part, o.Source, o.Undated = plugin.PartProfile, plugin.SourceRuneLite, true
	return c.fold(o, plugin.Profile{Character: o.Character, Name: o.Name}, now)
}
