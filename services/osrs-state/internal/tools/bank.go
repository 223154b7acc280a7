package tools

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

const (
	// pricesTimeout limits the wait for prices, so that there is still time to answer without them.
	pricesTimeout = 20 * time.Second
	// unpricedRoom is the share of a result that names of unpriced items may take. It holds about 500.
	unpricedRoom = maxResult / 4
)

var containers = []plugin.Part{plugin.PartBank, plugin.PartInventory, plugin.PartEquipment, plugin.PartSeedVault}

func isContainer(part plugin.Part) bool { return slices.Contains(containers, part) }

// containerOf returns one of the containers with its age, or a note that it was never seen.
func containerOf(v account.View, part plugin.Part) plugin.Container {
	known := map[plugin.Part]*account.Known[plugin.Container]{
		plugin.PartBank: v.Bank, plugin.PartInventory: v.Inventory, plugin.PartEquipment: v.Equipment, plugin.PartSeedVault: v.SeedVault,
	}[part]
	if known == nil {
		unseen := plugin.Extra(`{"note":"Never seen, so unknown rather than empty."}`)
		if part == plugin.PartBank {
			unseen = plugin.Extra(`{"note":"Never seen, so unknown rather than empty. Open the bank once in game."}`)
		}
		return plugin.Container{Container: string(part), Extra: unseen}
	}
	observed := v.Observed(part)
	c := known.Value
	c.Container, c.CapturedAt, c.AgeSeconds = string(part), observed.ObservedAt, observed.ObservedSecondsAgo
	if part == plugin.PartBank && !c.CapturedAt.IsZero() {
		c.CapturedAtMs = c.CapturedAt.UnixMilli()
	}
	return c
}

// tabOf returns the tab of an item in the bank, if it can be told.
func tabOf(bank plugin.Container, item plugin.Item) *int {
	for _, tab := range bank.Tabs {
		if item.BankSlot != nil && tab.Start <= *item.BankSlot && *item.BankSlot < tab.Start+tab.Count {
			return &tab.Tab
		}
	}
	return nil
}

func ownedStacks(items []plugin.Item) []prices.Stack {
	stacks := make([]prices.Stack, 0, len(items))
	for _, item := range items {
		if item.Owned() {
			stacks = append(stacks, prices.Stack{ID: item.ID, Name: item.Name, Qty: item.Qty})
		}
	}
	return stacks
}

// BankValuer returns a function that values a bank with the prices at hand. It makes no request.
func BankValuer(client *prices.Client) func([]plugin.Item) (int64, bool) {
	return func(items []plugin.Item) (int64, bool) {
		market, ok := client.CachedMarket()
		if !ok {
			return 0, false
		}
		return market.Value(ownedStacks(items)).TotalLow, true
	}
}

type bankArgs struct {
	accountArg
	Tab    *int   `json:"tab"`
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor"`
	// Unpriced lists only the stacks that the valuation counts as nothing.
	Unpriced bool `json:"unpriced"`
}

// valuation is a prices.Valuation that names as many of the unpriced stacks as fit.
type valuation struct {
	prices.Valuation
	UnpricedItems   []string `json:"unpricedItems"`
	UnpricedOmitted int      `json:"unpricedOmitted,omitzero"`
}

// bankExtras is what bank_snapshot adds to the plugin's answer.
type bankExtras struct {
	OwnedItems   int        `json:"ownedItems"`
	Valuation    *valuation `json:"valuation"`
	ItemsOmitted int        `json:"itemsOmitted,omitzero"`
	NextCursor   string     `json:"next_cursor,omitzero"`
	Note         string     `json:"note,omitzero"`
}

// bankSnapshot serves bank_snapshot. It lists the items only if they all fit, or the caller has asked for a page
// of them.
func (t tools) bankSnapshot(ctx context.Context, call *spoke.Call, in bankArgs) (document, error) {
	v, err := t.finder.Find(call.Owner, in.Account)
	if err != nil {
		return nil, err
	}
	bank, observed := containerOf(v, plugin.PartBank), v.Observed(plugin.PartBank)
	if !bank.Available {
		return compose(bank, observed)
	}
	extras := t.value(ctx, bank)
	items, start, err := in.selection(bank, extras.Valuation, v.Bank.Stamp.Source.IsFile())
	if err != nil {
		return nil, err
	}

	bank.Items = nil
	summary, err := compose(bank, extras, observed)
	if err != nil {
		return nil, err
	}
	page := wire.Fitting(items, maxResult-len(summary), composedSize)
	if in.Limit > 0 {
		page = page[:min(len(page), in.Limit)]
	}
	if narrowed := in.Tab != nil || in.Unpriced || in.Limit > 0 || in.Cursor != ""; narrowed || len(page) == len(items) {
		bank.Items = page
	}
	if extras.ItemsOmitted = len(items) - len(bank.Items); extras.ItemsOmitted > 0 {
		extras.NextCursor = strconv.Itoa(start + len(bank.Items))
		extras.Note = strings.TrimSpace("Items are left out. Pass next_cursor as cursor to list them, or set tab, or use find_item. " + extras.Note)
	}
	return compose(bank, extras, observed)
}

// selection returns the items from the cursor on, and the position of the first.
func (in bankArgs) selection(bank plugin.Container, valued *valuation, fromFile bool) (items []plugin.Item, start int, err error) {
	if in.Tab != nil && bank.Tabs == nil && fromFile {
		return nil, 0, spoke.Errorf(spoke.InvalidArguments, "this bank comes from a file, which has no tabs; leave out tab")
	}
	if in.Cursor != "" {
		if start, err = strconv.Atoi(in.Cursor); err != nil || start < 0 {
			return nil, 0, spoke.Errorf(spoke.InvalidArguments, "cursor must be the next_cursor of an earlier result; leave it out to start again")
		}
	}
	items = slices.DeleteFunc(slices.Clone(bank.Items), func(item plugin.Item) bool {
		tab := tabOf(bank, item)
		return in.Tab != nil && (tab == nil || *tab != *in.Tab)
	})
	if in.Unpriced {
		items = slices.DeleteFunc(items, func(item plugin.Item) bool { return !item.Owned() || valued.counts(item) })
	}
	return items[min(start, len(items)):], start, nil
}

// value prices the bank. If prices cannot be had, the result says why.
func (t tools) value(ctx context.Context, bank plugin.Container) bankExtras {
	ctx, cancel := context.WithTimeout(ctx, pricesTimeout)
	defer cancel()
	stacks := ownedStacks(bank.Items)
	market, err := t.sources.Prices.Market(ctx)
	if err != nil {
		return bankExtras{OwnedItems: len(stacks), Note: "There is no valuation: " + err.Error()}
	}
	worth := market.Value(stacks)
	names := make([]string, len(worth.Unpriced))
	for i, stack := range worth.Unpriced {
		names[i] = stack.Name
	}
	shown := wire.Fitting(names, unpricedRoom, composedSize)
	valued := &valuation{Valuation: worth, UnpricedItems: shown, UnpricedOmitted: len(names) - len(shown)}
	return bankExtras{OwnedItems: len(stacks), Valuation: valued, Note: valued.caveats()}
}

// counts reports whether an item has a value. Without a valuation, none has.
func (v *valuation) counts(item plugin.Item) bool {
	return v != nil && !slices.ContainsFunc(v.Unpriced, func(stack prices.Stack) bool { return stack.ID == item.ID })
}

func (v *valuation) caveats() string {
	var notes []string
	if v.UnpricedOmitted > 0 {
		notes = append(notes, "Not every unpriced item is named; set unpriced to list them.")
	}
	if len(v.AtCap) > 0 {
		notes = append(notes, "The items in atCap last traded at the cap of 2,147,483,647 coins, so they are probably worth more than is counted.")
	}
	return strings.Join(notes, " ")
}
