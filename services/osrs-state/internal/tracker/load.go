package tracker

import (
	"context"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker/store"
)

// Damage is what was found lost when the accounts were last read.
type Damage struct {
	At                    time.Time
	Accounts, Parts, Days int
}

// Open reads the stored accounts, which can then be served. Their histories are
// most of what is stored, so those wait for LoadHistory.
func Open(ctx context.Context, cfg Config) (*Tracker, error) {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	contents, err := cfg.Store.Load(ctx)
	if err != nil {
		return nil, err
	}
	t := &Tracker{cfg: cfg, links: map[linkKey]linkState{}, unsavedAlerts: map[string]bool{}, opened: contents, historyLoaded: make(chan struct{})}
	t.replaceAll(contents, Damage{})
	return t, nil
}

// LoadHistory reads the histories. It must succeed once before Receive, Tick or Flush is called.
func (t *Tracker) LoadHistory(ctx context.Context) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	if err := t.complete(ctx, t.opened); err != nil {
		return err
	}
	t.opened = nil
	close(t.historyLoaded)
	return nil
}

func (t *Tracker) awaitHistory(ctx context.Context) error {
	select {
	case <-t.historyLoaded:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// complete adds the histories to contents, and reports what is lost.
func (t *Tracker) complete(ctx context.Context, contents *store.Contents) error {
	if err := t.cfg.Store.LoadHistory(ctx, contents); err != nil {
		return err
	}
	for _, key := range contents.Damaged {
		t.cfg.Logger.Warn("skipped a damaged record", "key", key)
	}
	damage := Damage{At: t.Now()}
	var damaged []account.Key
	for key, saved := range contents.Accounts {
		lost, found := saved.TakeLoss(damage.At)
		if !found {
			continue
		}
		damaged = append(damaged, key)
		damage.Accounts, damage.Parts, damage.Days = damage.Accounts+1, damage.Parts+len(lost.Parts), damage.Days+lost.Days
		t.cfg.Logger.Error("damage to the hub's storage has lost some of an account; the rest is served",
			"account", saved.Account.ID(), "parts", lost.Parts, "days_of_history", lost.Days, "sessions", saved.HeadDamaged,
			"fix", "log in to have the parts read again; only `waygate restore` of a backup brings history back")
	}
	t.replaceAll(contents, damage)
	for _, key := range damaged {
		t.accounts[key].headStale = true // Saving the head records the loss.
	}
	for _, tr := range t.accounts {
		// After a crash, the parts may be up to a minute ahead of the history.
		tr.record(&account.Account{Checked: tr.account.Checked}, tr.account)
	}
	return nil
}

func (t *Tracker) replaceAll(contents *store.Contents, damage Damage) {
	accounts := map[account.Key]*tracked{}
	for key, saved := range contents.Accounts {
		accounts[key] = track(saved.Account, saved.History)
		accounts[key].announced = saved.Announced
		markNamesakes(accounts, key)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.accounts, t.plugins, t.alerts, t.damage = accounts, contents.Plugins, contents.Alerts, damage
}

// Damage returns what was newly found lost when the accounts were last read.
func (t *Tracker) Damage() Damage {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.damage
}
