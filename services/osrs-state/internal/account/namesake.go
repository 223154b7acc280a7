package account

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// presetModes are the game modes that hand out levels, where XP says nothing of who is playing.
var presetModes = []string{"pvp_arena", "last_man_standing", "quest_speedrunning", "tournament_world", "beta_world", "nosave_mode"}

// IsNamesake reports whether two keys are of one name in one game mode.
func (k Key) IsNamesake(other Key) bool {
	other.Index = k.Index
	return k == other
}

// Experience returns the total XP as last seen in game. The hiscores do not count, because they know only who has
// the name today.
func (a *Account) Experience() plugin.Experience {
	if a.State == nil || a.State.Stamp.Source == plugin.SourceHiscores {
		return plugin.Experience{}
	}
	return a.State.Value.Experience()
}

// FarLess reports whether later is so far below earlier that the two totals cannot be one
// character's. XP falls only by a little, when the game rolls back, or by a death in Deadman. It
// falls far when the name passes to another character, or a new league begins.
func FarLess(later, earlier plugin.Experience, mode string) bool {
	tolerated := earlier.XP / 10
	switch {
	case later.Skills == 0 || later.Skills < earlier.Skills: // The totals cannot be compared.
		return false
	case slices.ContainsFunc(presetModes, func(preset string) bool { return strings.Contains(mode, preset) }):
		return false
	case strings.Contains(mode, "deadman"):
		tolerated = earlier.XP / 2
	}
	return earlier.XP-later.XP > max(tolerated, plugin.RollbackXP)
}

// MarkNamesakes returns copies of all the accounts of one name, with Former and
// Namesakes set. The one that was seen last holds the name.
func MarkNamesakes(accounts []*Account) []*Account {
	marked := make([]*Account, len(accounts))
	for i, a := range accounts {
		marked[i] = new(*a)
	}
	slices.SortFunc(marked, func(a, b *Account) int { return cmp.Or(b.LastSeen.Compare(a.LastSeen), b.Key.Index-a.Key.Index) })
	ids := make([]string, len(marked))
	for i, a := range marked {
		a.Former = i > 0
		ids[i] = a.ID()
	}
	for i, a := range marked {
		a.Namesakes = slices.Concat(ids[:i], ids[i+1:])
	}
	return marked
}

// namesakeNote explains that another character has had the same name, or returns "".
func (a *Account) namesakeNote() string {
	switch {
	case len(a.Namesakes) == 0:
		return ""
	case a.Former:
		return "Another character has played under this name since, and is kept as a separate account. " +
			"rename_account moves this one to its present name, and forget_account removes it."
	}
	return fmt.Sprintf("This name was seen before on another character, or with a very different total XP, so this is a separate account. "+
		"The earlier data is under %s. If they are one character, join them with rename_account.", strings.Join(a.Namesakes, ", "))
}
