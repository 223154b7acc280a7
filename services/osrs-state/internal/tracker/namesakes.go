package tracker

import (
	"math"
	"slices"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
)

// keyFor returns the account that a sighting is of. That is the one with its Character, if it has one. Otherwise,
// among the characters that have had the name, it is the one whose XP is closest. If it has far less
// than each of them, it is a new one.
func (t *Tracker) keyFor(changes map[account.Key]*change, owner string, seen report.Sighting, now time.Time) account.Key {
	name, at := account.KeyOf(owner, seen.Identity), ago(now, seen.AgeMs)
	accounts := t.withChanges(changes)
	if a := withCharacter(accounts, name, seen.Character); a != nil {
		return a.Key
	}
	accounts = slices.DeleteFunc(accounts, func(a *account.Account) bool { return !a.Key.IsNamesake(name) })
	// Where RuneLite says who has the name now, XP need not decide between that character and earlier ones.
	holderKnown := slices.ContainsFunc(accounts, func(a *account.Account) bool { return !a.Former && a.Character() != "" })
	unused := name
	var best *account.Account
	var closest int64 = math.MaxInt64
	for _, a := range accounts {
		unused.Index = max(unused.Index, a.Key.Index+1)
		if a.Character() != "" && (seen.Character != "" || holderKnown && a.Former && at.After(a.LastSeen)) {
			continue
		}
		tr := t.accounts[a.Key]
		if c := changes[a.Key]; c != nil {
			tr = c.tracked
		}
		had := experienceAt(a, tr.history, at)
		if account.FarLess(seen.Experience, had, name.Mode) {
			continue
		}
		distance := xpDistance(seen.Experience, had, a.Former)
		if best == nil || distance < closest || distance == closest && a.LastSeen.After(best.LastSeen) {
			best, closest = a, distance
		}
	}
	if best == nil {
		return unused
	}
	return best.Key
}

// xpDistance scores how unlikely it is that the character which had some XP is the one that was seen. Lower is
// likelier. Lost XP and the return of an earlier holder are both rare, so each multiplies the score. Otherwise,
// gains made on a phone could make the present holder pass for an earlier one.
func xpDistance(seen, had plugin.Experience, former bool) int64 {
	const seldom = 4
	if seen.Skills == 0 {
		return 0
	}
	distance := max(seen.XP-had.XP, seldom*(had.XP-seen.XP))
	if former {
		distance *= seldom
	}
	return distance
}

// experienceAt returns the XP that an account had at a time, as far as that is known.
// A spool can deliver a sighting long after later ones, and less XP is then no surprise.
func experienceAt(a *account.Account, h *history.History, at time.Time) plugin.Experience {
	had := a.Experience()
	if had.Skills == 0 || !at.Before(a.State.Stamp.At) {
		return had
	}
	if began, _ := h.Began(); at.Before(began) {
		return plugin.Experience{}
	}
	had.XP = h.Sum(history.XP, []time.Time{at})[0]
	return had
}

// fillExperience gives each sighting that lacks the player's XP that of a state in the same report.
func fillExperience(r *report.Report) {
	stated := map[plugin.Identity]plugin.Experience{}
	for _, o := range r.Observations {
		if o.Part == plugin.PartState && o.Body != nil && o.Experience.Skills == 0 {
			state, _, _ := plugin.Tolerant[plugin.State](o.Body) // A bad body is refused later.
			stated[o.Identity] = state.Experience()
		}
	}
	for i, o := range r.Observations {
		if o.Experience.Skills == 0 {
			r.Observations[i].Experience = stated[o.Identity]
		}
	}
}

// markNamesakes updates which account holds the name of key. It needs both locks.
func markNamesakes(accounts map[account.Key]*tracked, key account.Key) {
	var namesakes []*account.Account
	for other, tr := range accounts {
		if other.IsNamesake(key) {
			namesakes = append(namesakes, tr.account)
		}
	}
	for _, a := range account.MarkNamesakes(namesakes) {
		accounts[a.Key].account = a
	}
}

// holder returns the account that has the name of key now, or nil.
func (t *Tracker) holder(key account.Key) *tracked {
	for other, tr := range t.accounts {
		if other.IsNamesake(key) && !tr.account.Former {
			return tr
		}
	}
	return nil
}
