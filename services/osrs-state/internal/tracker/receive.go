package tracker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker/store"
)

const (
	maxAccounts         = 100
	maxAccountsPerOwner = 20
	maxAge              = 10 * 365 * 24 * time.Hour
	maxToken            = 64 // It is the longest that a run's id or a digest may be.
)

// errNeedBody means that an observation came without a body, and its digest is not the stored one.
var errNeedBody = errors.New("the body is needed")

// change is what one report does to one account.
type change struct {
	*tracked
	next     *account.Account
	exported time.Time // It is the time of an exporter's newest write.
	parts    []plugin.Part
	linked   bool // It is true if the link was connected before this report, and so has no backlog.
}

// Receive applies a report from a link of owner. What it acknowledges is on disk.
func (t *Tracker) Receive(ctx context.Context, owner string, data []byte) report.Ack {
	now := t.Now()
	var r report.Report
	err := json.Unmarshal(data, &r)
	switch {
	case r.Version > report.Version:
		return report.Ack{Error: "this osrs-link is newer than osrs-state; upgrade Waygate"}
	case err != nil || r.Version < 1 || r.Run == "" || len(r.Run) > maxToken || len(r.Observations) > report.MaxObservations:
		return report.Ack{Error: "the report is malformed"}
	}

	fillExperience(&r)

	t.writing.Lock()
	defer t.writing.Unlock()
	if err := t.followRenames(ctx, owner, r.Observations, now); err != nil {
		return report.Ack{Error: "osrs-state could not " + err.Error()}
	}
	ack := report.Ack{Refused: map[int]string{}}
	changes := map[account.Key]*change{}
	for i, o := range r.Observations {
		if err := t.fold(changes, owner, o, now); errors.Is(err, errNeedBody) {
			ack.Resend = append(ack.Resend, i)
		} else if err != nil {
			ack.Refused[i] = err.Error()
		}
	}
	var failure error
	for _, c := range changes {
		failure = cmp.Or(t.save(ctx, c), failure)
	}

	// What could not be saved is served all the same, while the link keeps its copy.
	var player account.Key
	if r.Player != nil && r.Player.Valid() {
		player = t.keyFor(changes, owner, *r.Player, now)
	}
	t.noteLink(ctx, owner, r, player, now)
	for _, c := range changes {
		t.commit(ctx, c, now)
	}
	if failure != nil {
		return report.Ack{Error: "osrs-state could not " + failure.Error()}
	}
	return ack
}

// fold merges one observation into the change of its account.
func (t *Tracker) fold(changes map[account.Key]*change, owner string, o report.Observation, now time.Time) error {
	if !wellFormed(o) {
		return errors.New("it has no valid player or part")
	}
	key := t.keyFor(changes, owner, o.Sighting, now)
	c := changes[key]
	if c == nil {
		tr := t.accounts[key]
		if tr == nil {
			if err := t.roomFor(owner, changes); err != nil {
				return err
			}
			tr = track(&account.Account{Key: key, Name: o.Name}, history.New())
		}
		c = &change{tracked: tr, next: tr.account, linked: t.links[linkKey{owner, o.Run}].connected(now)}
	}
	// The link that sent this may not know the XP that another PC or the plugin has seen.
	if o.Source.IsExporter() && account.FarLess(o.Experience, experienceAt(c.next, c.history, ago(now, o.AgeMs)), key.Mode) {
		return errors.New("it has far less XP than the stored account, so it is taken for another game mode; if it is not, use forget_account")
	}
	var value any
	if o.Body != nil {
		var err error
		if value, err = decode(o, t.twins(key, changes)); err != nil {
			return err
		}
	}
	if err := c.fold(o, value, now); err != nil {
		return err
	}
	changes[key] = c
	return nil
}

// wellFormed reports whether an observation has a valid player, part and source.
func wellFormed(o report.Observation) bool {
	return o.Valid() && o.Part.Valid() && (o.Source == "" || o.Source.IsFile()) && max(len(o.Run), len(o.Digest), len(o.Character)) <= maxToken
}

// twins returns the same player in other game modes, with what this report has
// said of them so far: a spool can deliver both sides of a hop at once.
func (t *Tracker) twins(key account.Key, changes map[account.Key]*change) []*account.Account {
	all := t.all()
	for _, c := range changes {
		all = append(all, c.next)
	}
	return slices.DeleteFunc(all, func(a *account.Account) bool { return !a.Key.IsTwin(key) })
}

// decode reads the body of an observation, and keeps only what is this account's.
func decode(o report.Observation, twins []*account.Account) (any, error) {
	value, _, err := plugin.Decode(o.Part, o.Body)
	if err != nil {
		return nil, err
	}
	if state, ok := value.(plugin.State); ok {
		if id, _ := state.Identity(); id != o.Identity {
			return nil, errors.New("it is about another player")
		}
	}
	if profile, ok := value.(plugin.Profile); ok && profile != (plugin.Profile{Character: o.Character, Name: o.Name}) {
		return nil, errors.New("it is about another player")
	}
	if o.Source.IsFile() { // The link keeps the files' game modes apart.
		return value, nil
	}
	for _, twin := range twins {
		if value, err = account.WithoutTwins(value, twin); err != nil {
			return nil, err
		}
	}
	return value, nil
}

// roomFor returns an error if one more account would pass the owner's limit or the total one.
func (t *Tracker) roomFor(owner string, changes map[account.Key]*change) error {
	accounts := t.withChanges(changes)
	total := len(accounts)
	owned := len(slices.DeleteFunc(accounts, func(a *account.Account) bool { return a.Key.Owner != owner }))
	if total >= maxAccounts || owned >= maxAccountsPerOwner {
		return fmt.Errorf("Waygate keeps %d accounts for each owner and %d in all; make room with forget_account", maxAccountsPerOwner, maxAccounts)
	}
	return nil
}

// fold checks a link's observation, and merges it into the account's next version.
func (c *change) fold(o report.Observation, value any, now time.Time) error {
	stamp := stampOf(o, now)
	if o.Source.IsExporter() && o.Part == plugin.PartState {
		c.exported = times.Later(c.exported, stamp.At)
	}
	observation := account.Observation{Part: o.Part, Stamp: stamp, Clock: o.Clock, Value: value}
	if o.Body == nil {
		if digest, ok := c.digests[o.Part]; !ok || digest != o.Digest {
			return errNeedBody
		}
		c.next = account.Merge(c.next, observation, now)
		return nil
	}
	if err := c.bind(o, now); err != nil {
		return err
	}
	c.keepBehind(&observation)
	if o.Part == plugin.PartLoot {
		observation.Watched, c.lootRun = c.linked && c.lootRun == o.Run, o.Run
	}

	if !hasRoomFor(c.next, o.Part) {
		return fmt.Errorf("the account already has %d sections that Waygate does not know", plugin.MaxAdded)
	}
	if err := c.merge(observation, now); err != nil {
		return err
	}
	if newest, _ := c.next.StampOf(o.Part); newest.Run == o.Run && newest.Seq == o.Seq {
		c.digests[o.Part] = o.Digest
		if o.Part == plugin.PartState && account.KeyOf(c.next.Key.Owner, o.Identity).IsNamesake(c.next.Key) {
			c.next.Name = o.Name
		}
	}
	return nil
}

// merge makes a new next version of the account, and queues the part for saving if it has changed.
func (c *change) merge(o account.Observation, now time.Time) error {
	next := account.Merge(c.next, o, now)
	if record := next.Records()[o.Part]; record != c.next.Records()[o.Part] {
		encoded, err := store.EncodePart(o.Part, record)
		if err != nil {
			return err
		}
		c.unsaved[o.Part], c.parts = encoded, append(c.parts, o.Part)
	}
	c.next = next
	return nil
}

// hasRoomFor reports whether an account may hold a part. Only sections that a later plugin adds are limited.
func hasRoomFor(a *account.Account, part plugin.Part) bool {
	added := 0
	for held := range a.Sections {
		if held.Added() {
			added++
		}
	}
	return !part.Added() || a.Sections[part] != nil || added < plugin.MaxAdded
}

// ago converts an age in a report to a time on the hub's clock.
func ago(now time.Time, ageMs int64) time.Time {
	return now.Add(-time.Duration(min(max(ageMs, 0), maxAge.Milliseconds())) * time.Millisecond)
}

// save stores the changed parts. The history and the head usually wait, because they can be rebuilt
// from the parts. They are stored at once for a session's starting values, and for a new account
// that has a profile.
func (t *Tracker) save(ctx context.Context, c *change) error {
	c.headStale = true
	if c.account.Bank != c.next.Bank {
		if c.history.Span(history.BankValue).Last.IsZero() { // Prices may have arrived just now.
			t.recordBankValue(c.tracked, c.account, c.account.ObservedAt(plugin.PartBank))
		}
		t.recordBankValue(c.tracked, c.next, c.next.ObservedAt(plugin.PartBank))
	}
	baseline := c.record(c.account, c.next)
	isNew := t.accounts[c.next.Key] == nil // Only the head has the name's spelling.
	if err := t.saveParts(ctx, c.tracked); err != nil || !baseline && (!isNew || c.next.Profile == nil) {
		return err
	}
	return t.saveRest(ctx, c.tracked, c.next)
}

// commit makes a change visible to readers, and announces its events.
func (t *Tracker) commit(ctx context.Context, c *change, now time.Time) {
	before, isNew := c.account, t.accounts[c.next.Key] == nil
	t.publish(c.tracked, c.next)
	if c.exported.After(c.exportedAt) {
		t.mu.Lock()
		c.exportedAt = c.exported
		t.mu.Unlock()
	}
	owner := c.next.Key.Owner
	if isNew && len(c.account.Namesakes) > 0 {
		t.cfg.Logger.Info("a known name is on another character, or has far less XP, and is kept as a separate account", "account", c.account.ID(), "earlier", c.account.Namesakes)
	}
	for _, event := range account.Events(before, c.account) {
		t.cfg.Notifier.Announce(ctx, owner, event)
	}
	if len(c.parts) > 0 {
		t.cfg.Notifier.Changed(owner, c.parts)
	}
	t.maintain(ctx, c.tracked, now)
}
