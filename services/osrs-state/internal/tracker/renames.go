package tracker

import (
	"context"
	"slices"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
)

// transitSlack covers how much the time of one observation differs between two deliveries.
const transitSlack = 15 * time.Second

// withChanges returns every account, with what the present report has said of it so far.
func (t *Tracker) withChanges(changes map[account.Key]*change) []*account.Account {
	all := slices.DeleteFunc(t.all(), func(a *account.Account) bool { return changes[a.Key] != nil })
	for _, c := range changes {
		all = append(all, c.next)
	}
	return all
}

// withCharacter returns the account of a character that has the owner and mode of name, or nil. After an interrupted
// rename there are two, and the one under that name is preferred.
func withCharacter(accounts []*account.Account, name account.Key, character string) (found *account.Account) {
	for _, a := range accounts {
		same := character != "" && a.Character() == character && a.Key.Owner == name.Owner && a.Key.Mode == name.Mode
		if same && (found == nil || a.Key.IsNamesake(name)) {
			found = a
		}
	}
	return found
}

// followRenames moves each account whose profile has a new name to that name, with its history.
func (t *Tracker) followRenames(ctx context.Context, owner string, observations []report.Observation, now time.Time) error {
	for _, o := range observations {
		if o.Part != plugin.PartProfile || o.Character == "" || !wellFormed(o) {
			continue
		}
		for _, a := range t.all() {
			if !isRenamed(a, account.KeyOf(owner, o.Identity), o, now) {
				continue
			}
			old := t.accounts[a.Key]
			joined, err := t.join(ctx, old, t.successor(old, o.Identity))
			if err != nil {
				return err
			}
			t.cfg.Logger.Info("an account has a new name", "account", joined.account.ID(), "previous", a.ID())
			if err := t.remove(ctx, a); err != nil {
				return err
			}
		}
	}
	return nil
}

// isRenamed reports whether an observation of a profile gives the account a new name. A name that the profile had
// before does not undo rename_account, and a PC that was played on less recently does not bring an old name back.
func isRenamed(a *account.Account, name account.Key, o report.Observation, now time.Time) bool {
	if withCharacter([]*account.Account{a}, name, o.Character) == nil || a.Key.IsNamesake(name) {
		return false
	}
	previous, _ := plugin.FoldName(a.Profile.Value.Name)
	return previous != name.Name && !stampOf(o, now).At.Add(transitSlack).Before(a.Checked[plugin.PartProfile])
}

// successor returns the account that old becomes under a new name. An exporter or the plugin may have shown the
// character under that name already, since RuneLite saves its profiles minutes later.
func (t *Tracker) successor(old *tracked, id plugin.Identity) *tracked {
	key := account.KeyOf(old.account.Key.Owner, id)
	var unclaimed *tracked
	for other, tr := range t.accounts {
		switch {
		case !other.IsNamesake(key):
			continue
		case tr.account.Character() == old.account.Character():
			return tr
		case tr.account.Character() == "" && !tr.account.Former && continues(old, tr):
			unclaimed = tr
		}
		key.Index = max(key.Index, other.Index+1)
	}
	if unclaimed != nil {
		return unclaimed
	}
	return track(&account.Account{Key: key, Name: id.Name}, history.New())
}

// continues reports whether next can be the character old: it appeared after old's levels last changed, and has
// not far less XP.
func continues(old, next *tracked) bool {
	began, _ := next.history.Began()
	overlaps := old.account.State != nil && !began.IsZero() && began.Add(transitSlack).Before(old.account.State.Stamp.At)
	return !overlaps && !account.FarLess(next.account.Experience(), old.account.Experience(), old.account.Key.Mode)
}
