package money

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker"
)

// maxTradeAge is how long before an alert was set a trade may lie, and still set it off.
const maxTradeAge = time.Hour

type alertArgs struct {
	Item   string `json:"item"`
	Below  int64  `json:"below"`
	Above  int64  `json:"above"`
	Remove string `json:"remove"`
}

type alertResult struct {
	Set     *account.Alert  `json:"set,omitzero"`
	Price   *int64          `json:"price,omitzero"` // It is the present price on the side that the new alert watches.
	Removed *account.Alert  `json:"removed,omitzero"`
	Alerts  []account.Alert `json:"alerts"`
	Note    string          `json:"note,omitzero"`
}

// priceAlert sets or removes an alert of the caller's owner, and lists that owner's alerts.
func (t tools) priceAlert(ctx context.Context, call *spoke.Call, in alertArgs) (r alertResult, err error) {
	setting := in.Item != "" || in.Below != 0 || in.Above != 0
	switch {
	case account.InPublic(call.Principal()):
		return r, account.ErrInPublic
	case setting && (in.Remove != "" || in.Item == "" || (in.Below == 0) == (in.Above == 0)):
		return r, spoke.Errorf(spoke.InvalidArguments, "to set an alert, give item and either below or above; to remove one, give only remove")
	case setting:
		r, err = t.setAlert(ctx, call, in)
	case in.Remove != "":
		r, err = t.removeAlert(ctx, call, in.Remove)
	}
	r.Alerts = append([]account.Alert{}, t.accounts.Alerts(call.Owner)...)
	return r, err
}

func (t tools) removeAlert(ctx context.Context, call *spoke.Call, id string) (alertResult, error) {
	if err := call.Require(ctx, spoke.Write); err != nil {
		return alertResult{}, err
	}
	removed, err := t.accounts.RemoveAlert(ctx, call.Owner, id)
	return alertResult{Removed: &removed}, err
}

func (t tools) setAlert(ctx context.Context, call *spoke.Call, in alertArgs) (alertResult, error) {
	market, err := t.prices.Market(ctx)
	if err != nil {
		return alertResult{}, err
	}
	item, err := oneItem(market.Catalog, in.Item)
	if err != nil {
		return alertResult{}, err
	}
	if err := call.Require(ctx, spoke.Write); err != nil {
		return alertResult{}, err
	}
	alert, err := t.accounts.AddAlert(ctx, call.Owner, account.Alert{ItemID: item.ID, Item: item.Name, Below: in.Below, Above: in.Above})
	if err != nil {
		return alertResult{}, err
	}
	r := alertResult{Set: &alert, Note: "It fires once, as the event price_alert, and is then removed. It reaches a phone only if WAYGATE_NOTIFY is set."}
	r.Price, _ = watchedSide(alert, market.Latest[item.ID])
	if _, due := check(alert, market.Latest[item.ID]); due {
		r.Note = "The price is past that already, so the alert fires at once. " + r.Note
	}
	return r, nil
}

// oneItem returns the listed item that a name or id means, or an error with the items that it might mean.
func oneItem(catalog *prices.Catalog, query string) (*prices.Item, error) {
	list := func(items []*prices.Item) string {
		var names []string
		for _, item := range items[:min(len(items), maxCandidates)] {
			names = append(names, fmt.Sprintf("%s (%d)", item.Name, item.ID))
		}
		return strings.Join(names, ", ")
	}
	switch found := catalog.Find(query); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, spoke.Errorf(spoke.InvalidArguments, "%q fits %d items; set item to one, such as %s", query, len(found), list(found))
	}
	if unlisted := catalog.FindUntradeable(query); len(unlisted) > 0 {
		return nil, spoke.Errorf(spoke.NotFound, "%s is untradeable, so it has no price to watch", unlisted[0].Name)
	}
	if similar := catalog.Similar(query); len(similar) > 0 {
		return nil, spoke.Errorf(spoke.NotFound, "no Grand Exchange item matches %q; did you mean %s?", query, list(similar))
	}
	return nil, spoke.Errorf(spoke.NotFound, "no Grand Exchange item matches %q", query)
}

// watchedSide returns the price that an alert watches and its time, or nils. Someone who waits for a fall wants to
// buy, so that is the instant-buy price, and for a rise it is the instant-sell price.
func watchedSide(alert account.Alert, last prices.Latest) (price, unixTime *int64) {
	if alert.Below > 0 {
		return last.High, last.HighTime
	}
	return last.Low, last.LowTime
}

// check returns the event of an alert, if an item's last trades set it off.
func check(alert account.Alert, last prices.Latest) (account.Event, bool) {
	price, unixTime := watchedSide(alert, last)
	if price == nil || unixTime == nil {
		return account.Event{}, false
	}
	tradedAt := time.Unix(*unixTime, 0).UTC()
	passed := *price < alert.Below || alert.Above > 0 && *price > alert.Above
	return alert.Event(*price, tradedAt), passed && alert.SetAt.Sub(tradedAt) < maxTradeAge
}

// CheckAlerts fires the alerts that the latest prices set off. It makes no request while there is no alert, and
// otherwise one each time that the prices expire.
func CheckAlerts(ctx context.Context, accounts *tracker.Tracker, client *prices.Client) {
	if !accounts.HasAlerts() {
		return
	}
	latest, _, err := client.Latest(ctx)
	if err != nil { // The client has logged it.
		return
	}
	accounts.FireAlerts(ctx, func(alert account.Alert) (account.Event, bool) { return check(alert, latest[alert.ItemID]) })
}
