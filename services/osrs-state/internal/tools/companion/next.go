package companion

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/quests"
)

type nextArgs struct {
	WithinMinutes int    `json:"withinMinutes"`
	Limit         int    `json:"limit"`
	Account       string `json:"account"`
}

type nextResult struct {
	account.Observed
	agenda
	Quests *questOutlook  `json:"quests,omitempty"`
	Slayer *slayerOutlook `json:"slayer,omitempty"`
	Notes  []string       `json:"notes"`
}

type questOutlook struct {
	Open              []quests.Prospect `json:"open"`
	OpenOmitted       int               `json:"openOmitted"`
	NearMisses        []quests.Prospect `json:"nearMisses"`
	NearMissesOmitted int               `json:"nearMissesOmitted"`
	FurtherCount      int               `json:"furtherCount"`
	NoData            []string          `json:"noData"`
	Freshness         fetch.Freshness   `json:"freshness"`
	Credit            string            `json:"credit"`
}

// whatsNext answers with what it has, and notes each part that it lacks.
func (t tools) whatsNext(ctx context.Context, call *spoke.Call, in nextArgs) (nextResult, error) {
	view, err := t.account(call, in.Account)
	if err != nil {
		return nextResult{}, err
	}
	result := nextResult{
		Observed: view.Observed(plugin.PartState, plugin.PartQuests, plugin.PartFarming, plugin.PartExchange),
		agenda:   newAgenda(view, time.Duration(cmp.Or(in.WithinMinutes, 60))*time.Minute),
		Notes:    coverageNotes(view),
	}
	if result.Quests, err = t.questOutlook(ctx, view, cmp.Or(in.Limit, 10)); err != nil {
		result.Notes = append(result.Notes, fmt.Sprintf("Quests are left out: %v.", err))
	} else {
		result.Notes = append(result.Notes, partialNote)
	}
	if result.Slayer, err = t.slayerOutlook(ctx, view); err != nil {
		result.Notes = append(result.Notes, fmt.Sprintf("Gear for the Slayer task is left out: %v.", err))
	}
	return result, nil
}

// coverageNotes says what the agenda cannot know about an account.
func coverageNotes(view account.View) []string {
	var notes []string
	if view.Farming == nil {
		notes = append(notes, "Patches and bird houses are unknown: turn on RuneLite's Time Tracking plugin, and visit them once.")
	} else {
		notes = append(notes, "Crops are predicted from the last visit, and may have caught a disease since.")
	}
	switch {
	case view.Exchange == nil:
		notes = append(notes, "Grand Exchange offers and buy limits have not been seen yet.")
	case !view.Online && len(view.Exchange.Value.Latest.Offers) > 0:
		notes = append(notes, "Offers are as last seen, and more may have filled since.")
	}
	return notes
}

func (t tools) questOutlook(ctx context.Context, view account.View, limit int) (*questOutlook, error) {
	player, err := playerOf(view)
	if err != nil {
		return nil, err
	}
	table, freshness, err := t.sources.Quests.Table(ctx)
	if err != nil {
		return nil, err
	}
	outlook := table.For(player).Outlook()
	result := &questOutlook{
		FurtherCount: outlook.Further, NoData: append([]string{}, outlook.NoData...),
		Freshness: freshness, Credit: quests.Credit,
	}
	result.Open, result.OpenOmitted = lists.First(outlook.Open, limit)
	result.NearMisses, result.NearMissesOmitted = lists.First(outlook.NearMisses, limit)
	return result, nil
}
