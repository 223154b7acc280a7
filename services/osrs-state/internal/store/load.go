package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// Contents is everything in a store.
type Contents struct {
	Accounts map[account.Key]*Saved
	Plugins  map[string]Plugin // by owner
	Damaged  []string          // keys whose values could not be read
}

// Saved is one stored account.
type Saved struct {
	Account   *account.Account
	History   *history.History
	Announced []string
}

// Load reads the whole store. It refuses one that a newer Waygate has written to.
func (s *Store) Load(ctx context.Context) (*Contents, error) {
	c := &Contents{Accounts: map[account.Key]*Saved{}, Plugins: map[string]Plugin{}}
	clear(s.revisions)
	err := s.each(ctx, ">", func(entry jetstream.KeyValueEntry) error {
		stored, err := decode(entry)
		if errors.Is(err, errNewer) {
			return err
		}
		s.revisions[entry.Key()] = entry.Revision()
		if err != nil || c.add(strings.Split(entry.Key(), "."), stored.Data) != nil {
			c.Damaged = append(c.Damaged, entry.Key())
		}
		return nil
	})
	for _, saved := range c.Accounts {
		saved.catchUp()
	}
	s.stale = s.stale && err != nil
	return c, err
}

func (c *Contents) add(key []string, data []byte) error {
	switch {
	case len(key) == 2 && key[0] == "plugin":
		var p Plugin
		if err := json.Unmarshal(data, &p); err != nil {
			return err
		}
		c.Plugins[ownerOf(key[1])] = p
	case len(key) >= 5 && key[0] == "account":
		k := account.Key{Owner: ownerOf(key[1]), Name: strings.ReplaceAll(key[2], "_", " "), Mode: key[3]}
		if c.Accounts[k] == nil {
			c.Accounts[k] = &Saved{Account: &account.Account{Key: k, Name: k.Name}, History: history.New()}
		}
		return c.Accounts[k].add(key[4], key[len(key)-1], data)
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
			return err
		}
		s.Account.Name, s.Account.LastSeen, s.Account.Checked = head.Name, head.LastSeen, head.Checked
		s.History.RestoreSessions(head.Sessions)
		s.Announced = head.Announced
	case "part":
		return s.Account.Restore(plugin.Part(name), data)
	case "day":
		var changes history.Changes
		if err := json.Unmarshal(data, &changes); err != nil {
			return err
		}
		s.History.Restore(changes)
	}
	return nil
}

// catchUp brings the head's times up to the parts, which may have been saved after it.
func (s *Saved) catchUp() {
	a := s.Account
	if a.Checked == nil {
		a.Checked = map[plugin.Part]time.Time{}
	}
	for part, record := range a.Records() {
		at := record.Stamped().At
		if at.After(a.Checked[part]) {
			a.Checked[part] = at
		}
		if at.After(a.LastSeen) {
			a.LastSeen = at
		}
	}
}
