package tracker

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
)

const (
	maxAlertsPerOwner = 50
	alertIDLength     = 6
)

// Alerts returns the price alerts of an owner, oldest first. Do not modify the list.
func (t *Tracker) Alerts(owner string) []account.Alert {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.alerts[owner]
}

// HasAlerts reports whether anyone has a price alert.
func (t *Tracker) HasAlerts() bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, alerts := range t.alerts {
		if len(alerts) > 0 {
			return true
		}
	}
	return false
}

// AddAlert stores an alert, and returns it with its id. If the owner has the same one already, it returns that.
func (t *Tracker) AddAlert(ctx context.Context, owner string, alert account.Alert) (account.Alert, error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	alerts := t.alerts[owner]
	for _, held := range alerts {
		if held.ItemID == alert.ItemID && held.Below == alert.Below && held.Above == alert.Above {
			return held, nil
		}
	}
	if len(alerts) >= maxAlertsPerOwner {
		return alert, proto.Errorf(proto.Conflict, "You have %d price alerts, which is the most. Remove one first.", maxAlertsPerOwner)
	}
	alert.ID, alert.SetAt = strings.ToLower(rand.Text()[:alertIDLength]), t.Now()
	return alert, t.replaceAlerts(ctx, owner, append(slices.Clip(alerts), alert))
}

// RemoveAlert deletes one of an owner's alerts, and returns it.
func (t *Tracker) RemoveAlert(ctx context.Context, owner, id string) (account.Alert, error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	alerts := t.alerts[owner]
	i := slices.IndexFunc(alerts, func(a account.Alert) bool { return strings.EqualFold(a.ID, id) })
	if i < 0 {
		return account.Alert{}, proto.Errorf(proto.NotFound, "You have no price alert with that id. It may have fired; call without arguments to list yours.")
	}
	return alerts[i], t.replaceAlerts(ctx, owner, slices.Concat(alerts[:i], alerts[i+1:]))
}

// replaceAlerts stores an owner's alerts, and then makes them visible.
func (t *Tracker) replaceAlerts(ctx context.Context, owner string, alerts []account.Alert) error {
	if err := t.cfg.Store.PutAlerts(ctx, owner, alerts); err != nil {
		return proto.Errorf(proto.Unavailable, "The alerts are unchanged; call again. Could not %v.", err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.alerts[owner] = alerts
	return nil
}

// FireAlerts announces and removes each alert for which check returns an event. One whose event could not be stored
// stays for the next call.
func (t *Tracker) FireAlerts(ctx context.Context, check func(account.Alert) (account.Event, bool)) {
	t.writing.Lock()
	defer t.writing.Unlock()
	for owner, alerts := range maps.Clone(t.alerts) {
		waiting := slices.DeleteFunc(slices.Clone(alerts), func(alert account.Alert) bool {
			event, due := check(alert)
			return due && t.cfg.Notifier.Announce(ctx, owner, event)
		})
		if len(waiting) < len(alerts) {
			t.mu.Lock()
			t.alerts[owner] = waiting
			t.mu.Unlock()
			t.unsavedAlerts[owner] = true
		}
	}
	_ = t.saveFiredAlerts(ctx) // The next tick tries again.
}

// saveFiredAlerts removes from the store the alerts that have fired, so that a restart does not fire them again.
func (t *Tracker) saveFiredAlerts(ctx context.Context) error {
	for owner := range t.unsavedAlerts {
		if err := t.cfg.Store.PutAlerts(ctx, owner, t.alerts[owner]); err != nil {
			return err
		}
		delete(t.unsavedAlerts, owner)
	}
	return nil
}
