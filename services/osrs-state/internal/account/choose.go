package account

import (
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// ErrInPublic is the answer to a caller for whom InPublic is true.
var ErrInPublic = proto.Errorf(proto.Forbidden, "account data is not shared with Minecraft chat")

// InPublic reports whether the answer goes to the players of a Minecraft
// server. Such calls have no owner, and would otherwise see what the operator sees.
func InPublic(caller proto.Principal) bool { return caller.Kind == proto.KindChat }

// Visible returns the accounts that owner may see, the last seen first. The
// operator, whose owner is empty, sees all.
func Visible(all []*Account, owner string) []*Account {
	visible := where(all, func(a *Account) bool { return owner == "" || a.Key.Owner == owner })
	slices.SortFunc(visible, func(a, b *Account) int {
		if order := b.LastSeen.Compare(a.LastSeen); order != 0 {
			return order
		}
		return strings.Compare(a.ID(), b.ID())
	})
	return visible
}

// Choose applies the rules of Finder.Find to a list of accounts. A name has the
// form "[owner:]Name[#number][/mode]". Where it leaves a choice, the caller's own
// account is preferred, then the standard mode, then the name's present holder.
func Choose(all []*Account, owner, name string) (*Account, error) {
	visible := Visible(all, owner)
	own := func(a *Account) bool { return a.Key.Owner == owner }
	if len(visible) == 0 {
		return nil, proto.Errorf(proto.NotFound, "No account has been seen yet. Log in to the game once, "+
			"in RuneLite, with Waygate or osrs-link running on that PC. `waygate doctor` says what it finds there.")
	}
	if strings.TrimSpace(name) == "" {
		if i := slices.IndexFunc(visible, own); i >= 0 {
			return visible[i], nil
		}
		return nil, proto.Errorf(proto.NotFound, "You have no account of your own. Set account to one of: %s.", list(visible))
	}

	matches := where(visible, selector(name))
	matches = prefer(matches, own)
	matches = prefer(matches, func(a *Account) bool { return a.Key.Mode == plugin.Standard })
	matches = prefer(matches, func(a *Account) bool { return !a.Former })
	switch len(matches) {
	case 0:
		// The error does not quote the name, because people give their login by mistake.
		return nil, proto.Errorf(proto.NotFound, "No account of that name has been seen. Set account to one of: %s.", list(visible))
	case 1:
		return matches[0], nil
	default:
		return nil, proto.Errorf(proto.InvalidArguments, "Several accounts have that name. Set account to one of: %s.", list(matches))
	}
}

// selector parses an account argument, and returns a test of whether an account matches it.
func selector(text string) func(*Account) bool {
	owner, rest, hasOwner := strings.Cut(strings.TrimSpace(text), ":")
	if !hasOwner {
		rest = owner
	}
	name, mode, hasMode := strings.Cut(rest, "/")
	name, number, hasNumber := strings.Cut(name, "#")
	name, _ = plugin.FoldName(strings.TrimSpace(name))
	return func(a *Account) bool {
		return a.Key.Name == name &&
			(!hasNumber || number == strconv.Itoa(a.Key.Index+1)) &&
			(!hasOwner || strings.EqualFold(a.Key.Owner, owner)) &&
			(!hasMode || strings.EqualFold(a.Key.Mode, mode))
	}
}

func where(accounts []*Account, keep func(*Account) bool) []*Account {
	return slices.DeleteFunc(slices.Clone(accounts), func(a *Account) bool { return !keep(a) })
}

// prefer narrows accounts to the better ones, unless there are none.
func prefer(accounts []*Account, better func(*Account) bool) []*Account {
	if preferred := where(accounts, better); len(preferred) > 0 {
		return preferred
	}
	return accounts
}

func list(accounts []*Account) string {
	ids := make([]string, len(accounts))
	for i, a := range accounts {
		ids[i] = a.ID()
	}
	return strings.Join(ids, ", ")
}
