package tracker

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	saveEvery  = time.Minute
	valueEvery = time.Minute
	thinEvery  = 6 * time.Hour
)

// Tick does what the passing of time calls for: players go offline, crops ripen,
// history is saved and thinned. Call it about once a second. It writes nothing
// unless something has changed.
func (t *Tracker) Tick(ctx context.Context) {
	t.writing.Lock()
	defer t.writing.Unlock()
	if t.cfg.Store.Stale() && !t.reload(ctx) {
		return
	}
	now := t.Now()
	t.dropSilentLinks(now)
	_ = t.saveFiredAlerts(ctx) // The next tick tries again.
	for _, tr := range t.accounts {
		if elapsed(tr.valuedAt, now, valueEvery) {
			t.recordBankValue(tr, tr.account, now)
		}
		if elapsed(tr.thinnedAt, now, thinEvery) {
			tr.history.Thin(now)
			tr.thinnedAt = now
		}
		t.maintain(ctx, tr, now)
	}
}

// reload reads all accounts from the store again, and reports whether that worked. It is tried at every tick until
// it does, so it logs each error only once.
func (t *Tracker) reload(ctx context.Context) (done bool) {
	contents, err := t.cfg.Store.Load(ctx)
	if err == nil {
		err = t.complete(ctx, contents)
	}
	switch {
	case err == nil:
		t.reloadFault = ""
		t.cfg.Logger.Warn("read the accounts again, as another osrs-state had stored some meanwhile")
	case err.Error() != t.reloadFault:
		t.reloadFault = err.Error()
		t.cfg.Logger.Warn("cannot read the accounts that another osrs-state has stored meanwhile", "error", err)
	}
	return err == nil
}

// elapsed reports whether period has passed since a time. It is also true after the clock was set back.
func elapsed(since, now time.Time, period time.Duration) bool {
	return since.IsZero() || now.Sub(since).Abs() >= period
}

// maintain announces ripe crops and changes of the online state for one account, and saves its history when that
// is due.
func (t *Tracker) maintain(ctx context.Context, tr *tracked, now time.Time) {
	a := tr.account
	save := t.announceRipe(ctx, tr, now)
	if online := t.isOnline(a.Key, now); online != tr.online {
		tr.online, save = online, save || !online
		t.cfg.Notifier.Changed(a.Key.Owner, slices.Collect(maps.Keys(a.Checked)))
		t.cfg.Notifier.ClientChanged(a.Key.Owner)
	}
	if save || elapsed(tr.savedAt, now, saveEvery) {
		if err := t.saveRest(ctx, tr, a); err != nil {
			t.cfg.Logger.Warn("cannot save history; trying again in a minute", "error", err)
		}
	}
}

// announceRipe tells of patches that have become ready, and reports whether the
// set of ready ones has changed. Those that are ready at first sight are no news.
func (t *Tracker) announceRipe(ctx context.Context, tr *tracked, now time.Time) bool {
	if tr.account.Farming == nil {
		return false
	}
	owner := tr.account.Key.Owner
	ripe := []string{}
	for _, event := range tr.account.Ripe(now) {
		// An event that was not stored is left off the list, so the next tick tries it again.
		if tr.announced == nil || slices.Contains(tr.announced, event.Subject) || t.cfg.Notifier.Announce(ctx, owner, event) {
			ripe = append(ripe, event.Subject)
		}
	}
	if tr.announced != nil && slices.Equal(ripe, tr.announced) {
		return false
	}
	tr.announced, tr.headStale = ripe, true
	t.cfg.Notifier.Changed(owner, []plugin.Part{plugin.PartFarming})
	return true
}

// Flush saves everything that is waiting. Call it before stopping.
func (t *Tracker) Flush(ctx context.Context) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	for _, tr := range t.accounts {
		if err := t.saveRest(ctx, tr, tr.account); err != nil {
			return err
		}
	}
	return t.saveFiredAlerts(ctx)
}
