package tracker

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker/store"
)

// Forget deletes the named account with its history, and returns it.
func (t *Tracker) Forget(ctx context.Context, owner, name string) (*account.Account, error) {
	if err := t.awaitHistory(ctx); err != nil {
		return nil, err
	}
	t.writing.Lock()
	defer t.writing.Unlock()
	tr, err := t.offline(owner, name)
	if err != nil {
		return nil, err
	}
	return tr.account, t.remove(ctx, tr.account)
}

// offline returns the named account. It refuses one that is logged in, because its link would create it again at
// once.
func (t *Tracker) offline(owner, name string) (*tracked, error) {
	if strings.TrimSpace(name) == "" {
		return nil, proto.Errorf(proto.InvalidArguments, "Name the account. list_accounts shows them all.")
	}
	a, err := account.Choose(t.all(), owner, name)
	if err != nil {
		return nil, err
	}
	if t.isOnline(a.Key, t.Now()) {
		return nil, proto.Errorf(proto.Conflict, "%s is logged in and would reappear at once. Log out first.", a.ID())
	}
	return t.accounts[a.Key], nil
}

// remove deletes an account from the store and from memory.
func (t *Tracker) remove(ctx context.Context, a *account.Account) error {
	if err := t.cfg.Store.Delete(ctx, a.Key); err != nil {
		return proto.Errorf(proto.Unavailable, "%s is not yet removed in full; call again. Could not %v.", a.ID(), err)
	}
	t.mu.Lock()
	delete(t.accounts, a.Key)
	markNamesakes(t.accounts, a.Key)
	t.mu.Unlock()
	t.cfg.Notifier.Changed(a.Key.Owner, slices.Collect(maps.Keys(a.Checked)))
	return nil
}

// Renamed is the outcome of Rename.
type Renamed struct {
	From, To *account.Account
	Merged   bool // It is true if the new name had been seen already.
}

// Rename moves an account and its history to a new name, and joins them with what
// has been seen under that name since. Without force it refuses if the two names
// were in use at the same time, because then they are probably two players.
func (t *Tracker) Rename(ctx context.Context, owner, name, newName string, force bool) (Renamed, error) {
	if err := t.awaitHistory(ctx); err != nil {
		return Renamed{}, err
	}
	t.writing.Lock()
	defer t.writing.Unlock()
	old, err := t.offline(owner, name)
	if err != nil {
		return Renamed{}, err
	}
	id := plugin.Identity{Name: strings.TrimSpace(newName), Mode: old.account.Key.Mode}
	key := account.KeyOf(old.account.Key.Owner, id)
	target := t.holder(key)
	switch {
	case !id.Valid():
		return Renamed{}, proto.Errorf(proto.InvalidArguments, "newName must be a display name: 1 to 12 letters, digits, spaces, hyphens or underscores.")
	case target == old:
		return Renamed{}, proto.Errorf(proto.InvalidArguments, "The game counts those as the same name. Its spelling is updated at the next login.")
	}

	merged := target != nil
	if !merged {
		target = track(&account.Account{Key: key, Name: id.Name}, history.New())
	}
	if began, _ := target.history.Began(); merged && !force && began.Before(old.account.LastSeen) {
		return Renamed{}, proto.Errorf(proto.Conflict, "%s was seen before %s was last played, so they look like two accounts, "+
			"and merging cannot be undone. Set force if they are one.", target.account.ID(), old.account.ID())
	}
	if merged && !force && account.FarLess(target.account.Experience(), old.account.Experience(), key.Mode) {
		return Renamed{}, proto.Errorf(proto.Conflict, "%s has far less XP than %s had, so they look like two accounts, "+
			"and merging cannot be undone. Set force if they are one.", target.account.ID(), old.account.ID())
	}

	from := old.account
	joined, err := t.join(ctx, old, target)
	if err != nil {
		return Renamed{}, proto.Errorf(proto.Unavailable, "Nothing is lost; call again with force. Could not %v.", err)
	}
	err = t.remove(ctx, from)
	return Renamed{From: from, To: joined.account, Merged: merged}, err
}

// join stores and publishes target with all that old knows. The caller removes old afterwards, so that an
// interruption loses nothing.
func (t *Tracker) join(ctx context.Context, old, target *tracked) (*tracked, error) {
	joined := track(account.Join(target.account, old.account, t.Now()), history.Combine(old.history, target.history))
	joined.announced, joined.online, joined.exportedAt = target.announced, target.online, target.exportedAt
	if joined.announced == nil {
		joined.announced = old.announced
	}
	if err := t.saveWhole(ctx, joined); err != nil {
		return nil, err
	}
	t.publish(joined, joined.account)
	return joined, nil
}

// saveWhole stores every part of an account, its history and its head.
func (t *Tracker) saveWhole(ctx context.Context, tr *tracked) (err error) {
	for part, record := range tr.account.Records() {
		if tr.unsaved[part], err = store.EncodePart(part, record); err != nil {
			return err
		}
	}
	if err := t.saveParts(ctx, tr); err != nil {
		return err
	}
	tr.headStale = true
	return t.saveRest(ctx, tr, tr.account)
}
