package gamelog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/mcname"
)

var (
	rank     = regexp.MustCompile(`\[[^\[\]]*\]`)
	nameLike = regexp.MustCompile(`[.*]?\w+`)
)

// ShownAs returns the one online account that has exactly this name or display name, or "".
// Unlike Identify it allows no rank that the player was not seen with, because the say command
// writes its sender like a rank: "[Sam] Alex drowned".
func ShownAs(display string, online map[string]string) string {
	if _, isAccount := online[display]; isAccount {
		return display
	}
	if accounts := accountsShownAs(display, online); len(accounts) == 1 {
		return accounts[0]
	}
	return ""
}

// accountsShownAs returns the online accounts that have exactly this display name.
func accountsShownAs(display string, online map[string]string) (accounts []string) {
	for account, shown := range online {
		if shown == display {
			accounts = append(accounts, account)
		}
	}
	return accounts
}

// IsOnlyName reports whether a display name is the account's name with at most ranks around it,
// and mentions nobody who is online.
func IsOnlyName(display, account string, online map[string]string) bool {
	return account == withoutRanks(display) && mcname.IsAccount(account) && len(mentionedAccounts(display, online)) == 0
}

// Identify finds the account behind a display name. online maps account names to display
// names.
func Identify(display string, online map[string]string) (account string, certain bool) {
	shownAs := accountsShownAs(display, online)
	core, mentioned := withoutRanks(display), mentionedAccounts(display, online)
	_, coreIsOnline := online[core]
	only := func(accounts []string, account string) bool {
		return !slices.ContainsFunc(accounts, func(other string) bool { return other != account })
	}
	switch {
	case coreIsOnline:
		return core, only(mentioned, core) && only(shownAs, core)
	case len(shownAs) == 1:
		// The two lists are asked for separately, so a nickname could be paired wrongly.
		return shownAs[0], strings.Contains(display, shownAs[0]) && only(mentioned, shownAs[0])
	case mcname.IsAccount(core):
		return core, false
	case len(mentioned) == 1:
		return mentioned[0], false
	}
	return display, false
}

// withoutRanks returns a display name without its bracketed ranks.
func withoutRanks(display string) string {
	return strings.TrimSpace(rank.ReplaceAllString(display, ""))
}

// mentionedAccounts returns the online accounts whose names appear in a display name as whole
// words.
func mentionedAccounts(display string, online map[string]string) []string {
	return slices.DeleteFunc(nameLike.FindAllString(display, -1), func(word string) bool {
		_, isOnline := online[word]
		return !isOnline
	})
}
