// Package money serves the tools about coins: loot, realised profit, flips and price alerts.
package money

import (
	"cmp"
	"context"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker"
)

const defaultLimit = 15

type tools struct {
	accounts *tracker.Tracker
	prices   *prices.Client
}

// Register adds the tools to s.
func Register(s *spoke.Spoke, accounts *tracker.Tracker, client *prices.Client) {
	t := tools{accounts, client}
	spoke.Handle(s, proto.Contract("osrs", "money"), t.money)
	spoke.Handle(s, proto.Contract("osrs", "price_alert"), t.priceAlert)
}

type args struct {
	Report  string `json:"report"`
	Account string `json:"account"`
	Name    string `json:"name"`
	Kills   int64  `json:"kills"`
	Days    int    `json:"days"`
	Cash    int64  `json:"cash"`
	Limit   int    `json:"limit"`
}

// since returns the start of the period that is asked for, or zero for all time.
func (in args) since(now time.Time) time.Time {
	if in.Days == 0 {
		return time.Time{}
	}
	return now.AddDate(0, 0, -in.Days)
}

// check refuses an argument that the report would ignore.
func (in args) check() error {
	switch {
	case in.Kills != 0 && (in.Report != "loot" || in.Days != 0):
		return spoke.Errorf(spoke.InvalidArguments, "kills goes only with the report loot, and not with days")
	case in.Kills != 0 && in.Name == "":
		return spoke.Errorf(spoke.InvalidArguments, "with kills, set name to the monster")
	case in.Cash != 0 && in.Report != "flips":
		return spoke.Errorf(spoke.InvalidArguments, "cash goes only with the report flips")
	case in.Days != 0 && in.Report == "flips":
		return spoke.Errorf(spoke.InvalidArguments, "flips are at today's prices; leave out days")
	}
	return nil
}

// result holds one of the three reports.
type result struct {
	*account.Observed
	Loot      *lootReport     `json:"loot,omitzero"`
	Profit    *profitReport   `json:"profit,omitzero"`
	Flips     *flipReport     `json:"flips,omitzero"`
	Notes     []string        `json:"notes"`
	Freshness fetch.Freshness `json:"freshness,omitzero"`
	Credit    string          `json:"credit,omitzero"`
}

func (r *result) note(text string) { r.Notes = append(r.Notes, text) }

func (t tools) money(ctx context.Context, call *spoke.Call, in args) (result, error) {
	if account.InPublic(call.Principal()) {
		return result{}, account.ErrInPublic
	}
	if err := in.check(); err != nil {
		return result{}, err
	}
	in.Limit = cmp.Or(in.Limit, defaultLimit)
	r := result{Notes: []string{}}
	v, err := t.accounts.Find(call.Owner, in.Account)
	switch {
	case err != nil && in.Cash != 0 && in.Account == "": // With cash given, flips need no account.
		err = t.flips(ctx, &r, nil, in)
	case err != nil:
	case in.Report == "loot":
		err = t.loot(ctx, &r, v, in)
	case in.Report == "profit":
		err = t.profit(ctx, &r, v, in)
	default:
		err = t.flips(ctx, &r, &v, in)
	}
	return r, err
}

// nameMatcher returns a test of whether an item's name fits a query. An empty query fits all.
func nameMatcher(query string) func(name string) bool {
	if query == "" {
		return func(string) bool { return true }
	}
	means, _ := lookup.ItemMatcher(query)
	return means
}
