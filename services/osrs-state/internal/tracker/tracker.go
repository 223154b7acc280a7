// Package tracker holds the accounts of a running osrs-state. It merges the links' reports into them, saves them
// through package store, and tells a Notifier what has changed. The tools read from it. Reads are served from
// memory and never wait for a write.
package tracker

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker/store"
)

// Notifier is told of changes, one at a time.
type Notifier interface {
	// Announce publishes an event about an account of owner, and reports whether it was stored.
	Announce(ctx context.Context, owner string, event account.Event) (stored bool)
	// Changed says that these parts of an account of owner now read differently.
	Changed(owner string, parts []plugin.Part)
	// ClientChanged says that the state of a game client of owner has changed.
	ClientChanged(owner string)
}

// Config holds what a Tracker needs.
type Config struct {
	Store    *store.Store
	Notifier Notifier
	// BankValue values a bank without making a request, or reports false.
	BankValue func(items []plugin.Item) (coins int64, ok bool)
	Logger    *slog.Logger
	Now       func() time.Time // Nil means time.Now.
}

// Tracker holds every account and its history. It is safe for concurrent use.
type Tracker struct {
	cfg Config

	// opened is what Open read, until LoadHistory completes it and closes historyLoaded.
	opened        *store.Contents
	historyLoaded chan struct{}

	// writing is held through each change, including its puts.
	writing       sync.Mutex
	reloadFault   string          // It is the last reload error that was logged.
	unsavedAlerts map[string]bool // It has the owners whose stored alerts include one that has fired.

	// mu guards the fields below, and is held only briefly. Changing them takes both mu and
	// writing, and reading them takes either.
	mu       sync.RWMutex
	accounts map[account.Key]*tracked
	links    map[linkKey]linkState
	plugins  map[string]store.Plugin
	alerts   map[string][]account.Alert // The key is the owner. A list is replaced, and never modified.
	damage   Damage
}

// tracked is an account and the bookkeeping around it.
type tracked struct {
	// These three are guarded like Tracker.accounts, and the rest by Tracker.writing.
	account    *account.Account
	history    *history.History
	exportedAt time.Time // It is when an exporter last showed the player logged in.

	digests   map[plugin.Part]string            // It has the digest of each part's newest body.
	unsaved   map[plugin.Part]store.EncodedPart // It has the parts whose put is due or has failed.
	announced []string
	lootRun   string // It is the run of the link that reported loot last.
	online    bool   // It is what the notifier was last told.

	headStale                    bool
	savedAt, valuedAt, thinnedAt time.Time
}

func track(a *account.Account, h *history.History) *tracked {
	return &tracked{account: a, history: h, digests: map[plugin.Part]string{}, unsaved: map[plugin.Part]store.EncodedPart{}}
}

// Now returns the hub's time. It has no monotonic reading, which would stop while the machine sleeps.
func (t *Tracker) Now() time.Time { return t.cfg.Now().UTC().Truncate(time.Millisecond) }

// Find implements account.Finder.
func (t *Tracker) Find(owner, name string) (account.View, error) {
	view, _, err := t.find(owner, name)
	return view, err
}

// FindWithHistory is like Find, and also returns the account's history for reading. It waits for
// LoadHistory.
func (t *Tracker) FindWithHistory(ctx context.Context, owner, name string) (account.View, *history.History, error) {
	if err := t.awaitHistory(ctx); err != nil {
		return account.View{}, nil, err
	}
	return t.find(owner, name)
}

func (t *Tracker) find(owner, name string) (account.View, *history.History, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	a, err := account.Choose(t.all(), owner, name)
	if err != nil {
		return account.View{}, nil, err
	}
	return t.view(a, t.Now()), t.accounts[a.Key].history, nil
}

// List returns the accounts that owner may see, the last seen first.
func (t *Tracker) List(owner string) []account.View {
	t.mu.RLock()
	defer t.mu.RUnlock()
	var views []account.View
	for _, a := range account.Visible(t.all(), owner) {
		views = append(views, t.view(a, t.Now()))
	}
	return views
}

func (t *Tracker) all() []*account.Account {
	all := make([]*account.Account, 0, len(t.accounts))
	for _, tr := range t.accounts {
		all = append(all, tr.account)
	}
	return all
}

func (t *Tracker) view(a *account.Account, now time.Time) account.View {
	return account.View{Account: a, Online: t.isOnline(a.Key, now), Now: now}
}

// publish makes a new version of an account visible.
func (t *Tracker) publish(tr *tracked, a *account.Account) {
	t.mu.Lock()
	defer t.mu.Unlock()
	tr.account = a
	t.accounts[a.Key] = tr
	markNamesakes(t.accounts, a.Key)
}

// saveParts stores the parts that have changed.
func (t *Tracker) saveParts(ctx context.Context, tr *tracked) error {
	for _, part := range slices.Sorted(maps.Keys(tr.unsaved)) {
		if err := t.cfg.Store.PutPart(ctx, tr.account.Key, part, tr.unsaved[part]); err != nil {
			return err
		}
		delete(tr.unsaved, part)
	}
	return nil
}

// saveRest stores the changed days of history, and the head if it has changed.
func (t *Tracker) saveRest(ctx context.Context, tr *tracked, a *account.Account) error {
	tr.savedAt = t.Now()
	if err := t.cfg.Store.PutHistory(ctx, a.Key, tr.history); err != nil || !tr.headStale {
		return err
	}
	head := store.Head{Name: a.Name, LastSeen: a.LastSeen, Checked: a.Checked, Sessions: tr.history.Sessions(), Announced: tr.announced, Loss: a.Loss}
	head.Stamps = map[plugin.Part]time.Time{}
	for part, record := range a.Records() {
		if tr.unsaved[part] == nil {
			head.Stamps[part] = record.Stamped().At
		}
	}
	if err := t.cfg.Store.PutHead(ctx, a.Key, head); err != nil {
		return err
	}
	tr.headStale = false
	return nil
}
