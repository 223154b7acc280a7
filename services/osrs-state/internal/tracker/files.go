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

// keepBehind backdates a file's observation to just before the account's part, if the observation
// has the later stamp but is superseded. It can then still add rows that the part lacks.
func (c *change) keepBehind(o *account.Observation) {
	held, _ := c.next.StampOf(o.Part)
	if held.Run == o.Stamp.Run && held.Source == o.Stamp.Source { // A link sends one source's readings in order.
		return
	}
	if o.Stamp.Source.IsFile() && !held.At.IsZero() && o.Stamp.At.After(held.At) && isSuperseded(*o, c.next) {
		earlier := held.At.Add(-time.Millisecond)
		o.Stamp.At, o.Stamp.Written, o.Clock = earlier, time.Time{}, o.Clock.Add(earlier.Sub(o.Stamp.At))
	}
}

// isSuperseded reports whether the account's part was confirmed after a file was written. A part's stamp does not show
// that, because it is only that of the last change.
//
// Quest Helper's bank is saved some time after it was open, and has no names or tabs. So it also gives way to another
// source's bank with the same items, and to one that the plugin was still reporting at that save.
func isSuperseded(o account.Observation, a *account.Account) bool {
	bank, isBank := o.Value.(plugin.Container)
	if isBank && o.Stamp.Source == plugin.SourceQuestHelper && a.Bank != nil && a.Bank.Stamp.Source != plugin.SourceQuestHelper {
		return o.Stamp.At.Before(a.Checked[plugin.PartBank]) || bank.Holdings() == a.Bank.Value.Holdings()
	}
	return o.Stamp.At.Before(a.ObservedAt(o.Part))
}

// bind gives an account the Character of its first observation that has one, so that no other character joins it.
func (c *change) bind(o report.Observation, now time.Time) error {
	if o.Character == "" || c.next.Profile != nil || o.Part == plugin.PartProfile {
		return nil
	}
	o.Part, o.Source, o.Undated = plugin.PartProfile, plugin.SourceRuneLite, true
	return c.fold(o, plugin.Profile{Character: o.Character, Name: o.Name}, now)
}
