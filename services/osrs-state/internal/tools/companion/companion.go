// Package companion serves the tools that join an account with outside
// knowledge: prices, quest requirements, the hiscores, combat data and the wiki.
package companion

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/source"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

const maxCandidates = 20

type tools struct {
	sources  *source.Sources
	accounts account.Finder
}

// Register adds the tools to s.
func Register(s *spoke.Spoke, sources *source.Sources, accounts account.Finder) {
	t := tools{sources, accounts}
	spoke.Handle(s, proto.Contract("osrs", "ge_price"), t.gePrice)
	spoke.Handle(s, proto.Contract("osrs", "item_info"), t.itemInfo)
	spoke.Handle(s, proto.Contract("osrs", "ge_history"), t.geHistory)
	spoke.Handle(s, proto.Contract("osrs", "quest_info"), t.questInfo)
	spoke.Handle(s, proto.Contract("osrs", "solve_requirements"), t.solveRequirements)
	spoke.Handle(s, proto.Contract("osrs", "hiscores"), t.hiscores)
	spoke.Handle(s, proto.Contract("osrs", "whats_next"), t.whatsNext)
	spoke.Handle(s, proto.Contract("osrs", "dps"), t.dps)
	spoke.Handle(s, proto.Contract("osrs", "best_gear"), t.bestGear)
	spoke.Handle(s, proto.Contract("osrs", "drops"), t.drops)
	spoke.Handle(s, proto.Contract("osrs", "item_sources"), t.itemSources)
	spoke.Handle(s, proto.Contract("osrs", "wiki"), t.wiki)
}

// account finds an account, and refuses Minecraft chat. It is the only way to account data in this package.
func (t tools) account(call *spoke.Call, name string) (account.View, error) {
	if account.InPublic(call.Principal()) {
		return account.View{}, account.ErrInPublic
	}
	return t.accounts.Find(call.Owner, name)
}

// provenance holds the last fields of a result that uses outside data: notes, the data's age and its credit.
type provenance struct {
	Notes     []string        `json:"notes"`
	Freshness fetch.Freshness `json:"freshness"`
	Credit    string          `json:"credit"`
}

func newProvenance(freshness fetch.Freshness, credit string) provenance {
	return provenance{Notes: []string{}, Freshness: freshness, Credit: credit}
}

func (s *provenance) note(text string) {
	s.Notes = lists.AppendOnce(s.Notes, text)
}

// noteInterpretation says what a query was taken to mean, so that the caller can catch a misread short form.
func (s *provenance) noteInterpretation(query, name string) {
	if _, err := strconv.Atoi(strings.TrimSpace(query)); err != nil && lookup.Key(query) != lookup.Key(name) {
		s.note(fmt.Sprintf("Took %q to mean %s.", query, name))
	}
}

// gaps returns a remark on unreadable entries for a "not found" error, since the missing entry may be one of them.
func (s *provenance) gaps() string {
	if s.Freshness.SkippedEntries == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d of the wiki's entries could not be read)", s.Freshness.SkippedEntries)
}

// optionalMarket returns the market for an answer that is of use without prices, and credits them or notes their absence.
func (t tools) optionalMarket(ctx context.Context, p *provenance) (prices.Market, *fetch.Freshness) {
	m, err := t.sources.Prices.Market(ctx)
	if err != nil {
		p.note("Prices are left out: " + err.Error() + ".")
		return m, nil
	}
	p.Credit += ". " + prices.Credit
	return m, &m.Freshness
}

// A choice takes the place of an answer when a name fits several things.
type choice[T any] struct {
	Ambiguous         bool `json:"ambiguous,omitempty"`
	Candidates        []T  `json:"candidates,omitempty"`
	CandidatesOmitted int  `json:"candidatesOmitted,omitempty"`
}

// choose offers the first few candidates, and notes how to go on.
func choose[T any](p *provenance, candidates []T) choice[T] {
	p.note("The name fits more than one thing. Call again with one of the candidates, or with more of the name.")
	shown, omitted := lists.First(candidates, maxCandidates)
	return choice[T]{Ambiguous: true, Candidates: shown, CandidatesOmitted: omitted}
}

// checkNames refuses more or longer names than any call needs, because a search by name takes time in proportion. The
// contracts leave these limits out to keep the list of tools short.
func checkNames(names ...string) error {
	const maxNames, maxLength = 64, 200
	if len(names) > maxNames || slices.ContainsFunc(names, func(name string) bool { return len(name) > maxLength }) {
		return spoke.Errorf(spoke.InvalidArguments, "a name may have at most %d bytes, and a call at most %d names", maxLength, maxNames)
	}
	return nil
}

func didYouMean(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(names, ", or ") + "?"
}
