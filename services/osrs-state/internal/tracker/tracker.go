// Package tracker holds the accounts of a running osrs-state. It folds the
// reports of links into them, saves them, and tells what has changed. Reads are
// served from memory and never wait for a write.
package tracker

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/store"
)

// Audience is told of changes, one at a time.
type Audience interface {
	// Announce publishes an event about an account of owner.
	Announce(ctx context.Context, owner string, event account.Event)
	// Changed says that these parts of an account of owner now read differently.
	Changed(owner string, parts []plugin.Part)
	// ClientChanged says that the state of a game client of owner has changed.
	ClientChanged(owner string)
}

// Config holds what a Tracker needs.
type Config struct {
	Store    *store.Store
	Audience Audience
	// Appraise values a bank without making a request, or reports false.
	Appraise func(items []plugin.Item) (coins int64, ok bool)
	Logger   *slog.Logger
	Now      func() time.Time // nil means time.Now
}

// Tracker is safe for concurrent use.
type Tracker struct {
	cfg Config

	// writing is held through each change, including its puts.
	writing     sync.Mutex
	reloadFault string // the last one logged

	// mu is held only briefly. A change to these takes both locks, a read either.
	mu       sync.RWMutex
	accounts map[account.Key]*tracked
	links    map[linkKey]linkState
	plugins  map[string]store.Plugin
}

// tracked is an account and the bookkeeping around it.
type tracked struct {
	// These two are guarded like Tracker.accounts, and the rest by Tracker.writing.
	account *account.Account
	history *history.History

	digests   map[plugin.Part]string            // of the newest body of each part
	unsaved   map[plugin.Part]store.EncodedPart // parts whose put is due or has failed
	announced []string
	online    bool // as the audience was last told

	headStale                       bool
	savedAt, appraisedAt, thinnedAt time.Time
}

func track(a *account.Account, h *history.History) *tracked {
	return &tracked{account: a, history: h, digests: map[plugin.Part]string{}, unsaved: map[plugin.Part]store.EncodedPart{}}
}

// Open loads the stored accounts.
func Open(ctx context.Context, cfg Config) (*Tracker, error) {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	t := &Tracker{cfg: cfg, links: map[linkKey]linkState{}}
	if err := t.load(ctx); err != nil {
		return nil, err
	}
	return t, nil
}

// load replaces all that is remembered with what is stored.
func (t *Tracker) load(ctx context.Context) error {
	contents, err := t.cfg.Store.Load(ctx)
	if err != nil {
		return err
	}
	for _, key := range contents.Damaged {
		t.cfg.Logger.Warn("skipped a damaged record; the next observation replaces it", "key", key)
	}
	accounts := map[account.Key]*tracked{}
	for key, saved := range contents.Accounts {
		tr := track(saved.Account, saved.History)
		tr.announced = saved.Announced
		// After a crash, the parts may be up to a minute ahead of the history.
		tr.record(&account.Account{Checked: saved.Account.Checked}, saved.Account)
		accounts[key] = tr
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.accounts, t.plugins = accounts, contents.Plugins
	return nil
}

// Now returns the hub's time. It has no monotonic reading, which would stop while the machine sleeps.
func (t *Tracker) Now() time.Time { return t.cfg.Now().UTC().Truncate(time.Millisecond) }

// Find implements account.Finder.
func (t *Tracker) Find(owner, name string) (account.View, error) {
	view, _, err := t.FindWithHistory(owner, name)
	return view, err
}

// FindWithHistory is Find, and also returns the account's history for reading.
func (t *Tracker) FindWithHistory(owner, name string) (account.View, *history.History, error) {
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
}

// saveParts puts the parts that are waiting.
func (t *Tracker) saveParts(ctx context.Context, tr *tracked) error {
	for _, part := range slices.Sorted(maps.Keys(tr.unsaved)) {
		if err := t.cfg.Store.PutPart(ctx, tr.account.Key, part, tr.unsaved[part]); err != nil {
			return err
		}
		delete(tr.unsaved, part)
	}
	return nil
}

// saveRest puts the history and the head.
func (t *Tracker) saveRest(ctx context.Context, tr *tracked, a *account.Account) error {
	tr.savedAt = t.Now()
	if err := t.cfg.Store.PutHistory(ctx, a.Key, tr.history); err != nil || !tr.headStale {
		return err
	}
	head := store.Head{Name: a.Name, LastSeen: a.LastSeen, Checked: a.Checked, Sessions: tr.history.Sessions(), Announced: tr.announced}
	if err := t.cfg.Store.PutHead(ctx, a.Key, head); err != nil {
		return err
	}
	tr.headStale = false
	return nil
}
