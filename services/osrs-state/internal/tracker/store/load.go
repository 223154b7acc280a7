package store

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// Contents is everything in a store.
type Contents struct {
	Accounts map[account.Key]*Saved
	Plugins  map[string]Plugin          // The key is the owner.
	Alerts   map[string][]account.Alert // The key is the owner.
	Damaged  []string                   // These are the keys whose values could not be read.
}

// Saved is one stored account.
type Saved struct {
	Account   *account.Account
	History   *history.History
	Announced []string
	// HeadDamaged means that the play sessions are lost.
	HeadDamaged bool

	stamps       map[plugin.Part]time.Time // These are the parts' times as the head has them.
	missingParts []plugin.Part
	// These count the days of history: those that the head says are stored, those that were read,
	// and those with a damaged record.
	daysStored, daysRead, daysDamaged int
}

func isDay(key string) bool {
	_, kind, _, _ := parseKey(key)
	return kind == "day"
}

// Load reads all of the store but the days of history. It refuses one that a newer Waygate has written to.
func (s *Store) Load(ctx context.Context) (*Contents, error) {
	c := &Contents{Accounts: map[account.Key]*Saved{}, Plugins: map[string]Plugin{}, Alerts: map[string][]account.Alert{}}
	clear(s.revisions)
	clear(s.damaged)
	patterns := []string{"plugin.*", "alerts.*", "account.*.*.*.head", "account.*.*.*.part.*"}
	if err := s.read(ctx, c, func(key string) bool { return !isDay(key) }, patterns); err != nil {
		return nil, err
	}
	for _, saved := range c.Accounts {
		saved.findMissingParts()
		saved.catchUp()
	}
	return c, nil
}

// LoadHistory adds the days of history to what Load returned. It may be called again after it fails.
func (s *Store) LoadHistory(ctx context.Context, c *Contents) error {
	unread := func(key string) bool { return isDay(key) && s.revisions[key] == 0 && !s.damaged[key] }
	err := s.read(ctx, c, unread, []string{"account.*.*.*.day.*"})
	s.stale = s.stale && err != nil
	return err
}

// read adds the wanted keys to c, and notes those that are damaged.
func (s *Store) read(ctx context.Context, c *Contents, wanted func(key string) bool, patterns []string) error {
	var unreadable []string
	err := s.each(ctx, wanted, patterns, func(r record) error {
		if r.revision == 0 {
			unreadable = append(unreadable, r.key)
			return nil
		}
		stored, err := decode(r.value)
		if errors.Is(err, errNewer) {
			return err
		}
		if err != nil {
			stored.Data = nil // This makes add count the record as damaged.
		}
		s.revisions[r.key] = r.revision
		if c.add(r.key, stored.Data) != nil {
			c.Damaged, s.damaged[r.key] = append(c.Damaged, r.key), true
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, key := range unreadable {
		s.damaged[key] = true
		// It is no loss if it has been replaced, or its account forgotten.
		if k, _, _, ok := parseKey(key); s.revisions[key+substitute] == 0 && (!ok || c.Accounts[k] != nil) && c.add(key, nil) != nil {
			c.Damaged = append(c.Damaged, key)
		}
	}
	return nil
}

// parseKey returns the account of a key, the kind of record, and the name of the part or day.
func parseKey(key string) (k account.Key, kind, name string, ofAccount bool) {
	tokens := strings.Split(strings.TrimRight(key, substitute), ".")
	if len(tokens) < 5 || tokens[0] != "account" {
		return k, "", "", false
	}
	player, index, _ := strings.Cut(tokens[2], "=")
	k = account.Key{Owner: ownerOf(tokens[1]), Name: strings.ReplaceAll(player, "_", " "), Mode: tokens[3]}
	k.Index, _ = strconv.Atoi(index) // The first character with a name has no index.
	return k, tokens[4], tokens[len(tokens)-1], true
}

// add decodes one stored value into c. Nil data stands for a value that could not be read.
func (c *Contents) add(key string, data []byte) error {
	if k, kind, name, ok := parseKey(key); ok {
		if c.Accounts[k] == nil {
			c.Accounts[k] = &Saved{Account: &account.Account{Key: k, Name: k.Name}, History: history.New()}
		}
		return c.Accounts[k].add(kind, name, data)
	}
	if owner, ok := strings.CutPrefix(strings.TrimRight(key, substitute), "plugin."); ok {
		var p Plugin
		if err := json.Unmarshal(data, &p); err != nil {
			return err
		}
		c.Plugins[ownerOf(owner)] = p
	}
	if owner, ok := strings.CutPrefix(strings.TrimRight(key, substitute), "alerts."); ok {
		var alerts []account.Alert
		if err := json.Unmarshal(data, &alerts); err != nil {
			return err
		}
		c.Alerts[ownerOf(owner)] = alerts
	}
	return nil
}

func ownerOf(token string) string {
	if token == noOwner {
		return ""
	}
	return token
}

func (s *Saved) add(kind, name string, data []byte) error {
	switch kind {
	case "head":
		var head Head
		if err := json.Unmarshal(data, &head); err != nil {
			s.HeadDamaged = true
			return err
		}
		s.Account.Name, s.Account.LastSeen, s.Account.Checked = head.Name, head.LastSeen, head.Checked
		s.History.RestoreSessions(head.Sessions)
		s.Announced, s.Account.Loss, s.stamps, s.daysStored = head.Announced, head.Loss, head.Stamps, head.Days
	case "part":
		if err := s.Account.Restore(plugin.Part(name), data); err != nil {
			s.missingParts = append(s.missingParts, plugin.Part(name))
			return err
		}
	case "day":
		var changes history.Changes
		if err := changes.UnmarshalJSON(data); err != nil {
			s.daysDamaged++
			return err
		}
		s.History.Restore(changes)
		s.daysRead++
	}
	return nil
}

// catchUp brings the head's times up to the parts, which may have been saved after it.
func (s *Saved) catchUp() {
	a := s.Account
	if a.Checked == nil {
		a.Checked = map[plugin.Part]time.Time{}
	}
	if s.HeadDamaged && a.State != nil {
		if id, ok := a.State.Value.Identity(); ok && account.KeyOf(a.Key.Owner, id).IsNamesake(a.Key) {
			a.Name = id.Name
		}
	}
	for part, record := range a.Records() {
		at := record.Stamped().At
		a.Checked[part], a.LastSeen = times.Later(a.Checked[part], at), times.Later(a.LastSeen, at)
	}
}
