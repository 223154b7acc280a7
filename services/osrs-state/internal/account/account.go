// Package account is what Waygate remembers of one player in one game mode.
//
// An Account is immutable: merging makes a new one that shares what did not
// change. So it may be read from any goroutine, and nothing reached through it
// may be modified.
package account

import (
	"strconv"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// Key identifies an account. The owner is part of it, so that no link can reach
// the account of another owner, even under the same name.
type Key struct {
	Owner string `json:"owner,omitzero"` // It is empty for the operator.
	Name  string `json:"name"`           // It is folded by plugin.FoldName.
	Mode  string `json:"mode"`
	// Index tells apart the characters that have had one name. The first has 0.
	Index int `json:"index,omitzero"`
}

// KeyOf returns the key of a valid identity.
func KeyOf(owner string, id plugin.Identity) Key {
	name, _ := plugin.FoldName(id.Name)
	return Key{Owner: owner, Name: name, Mode: id.Mode}
}

// Account holds the newest knowledge of each part. A nil part was never observed.
// All times are on the hub's clock.
type Account struct {
	Key      Key
	Name     string                    // It is the name as displayed.
	LastSeen time.Time                 // It is when the player was last known to be logged in.
	Checked  map[plugin.Part]time.Time // It has when each part was last read, changed or not.

	// Former is set when another character has played under the name since. Namesakes
	// has the IDs of the name's other characters. MarkNamesakes sets both.
	Former    bool
	Namesakes []string
	Loss      Loss

	State     *Known[plugin.State]
	Quests    *Known[plugin.Quests]
	Kills     *Known[plugin.Kills]
	Inventory *Known[plugin.Container]
	Equipment *Known[plugin.Container]
	Bank      *Known[plugin.Container]
	Combat    *Known[plugin.CombatTasks]
	Log       *Known[plugin.CollectionLog]
	Exchange  *Known[Exchange]       // Read it through ExchangeAt.
	Farming   *Known[plugin.Farming] // Read it through FarmingAt.
	Loot      *Known[Loot]
	Trades    *Known[plugin.Trades]
	SeedVault *Known[plugin.Container]
	Profile   *Known[plugin.Profile]
	Sections  map[plugin.Part]*Known[plugin.Section]
}

// ID returns the text that selects exactly this account in a tool's account
// argument: "Name", "Name/seasonal" or "owner:Name", and "Name#1" for a name's earlier holder.
func (a *Account) ID() string {
	id := a.Name
	if a.Former {
		id += "#" + strconv.Itoa(a.Key.Index+1)
	}
	if a.Key.Owner != "" {
		id = a.Key.Owner + ":" + id
	}
	return plugin.Identity{Name: id, Mode: a.Key.Mode}.Label()
}

// Character returns the id of the character, which survives a change of name. It is "" until
// RuneLite's profile file has been read.
func (a *Account) Character() string {
	if a.Profile == nil {
		return ""
	}
	return a.Profile.Value.Character
}

// Known is the value of a part, with the stamp of the observation that it came from.
type Known[T any] struct {
	Value T     `json:"value"`
	Stamp Stamp `json:"stamp"`
	// Rows has a stamp for each row (a quest, a patch) that is not as of Stamp.
	Rows map[string]Stamp `json:"rows,omitempty"`
}

// Stamp orders observations.
type Stamp struct {
	Run string    `json:"run"` // It identifies one run of one link, and is never reused.
	Seq uint64    `json:"seq"` // It counts the reads of that run.
	At  time.Time `json:"at"`  // It is zero if the value's age is unknown.
	// Found is when a value of unknown age was read. It is set instead of At.
	Found  time.Time     `json:"found,omitzero"`
	Source plugin.Source `json:"source,omitzero"`
	// Written is At on the clock of the player's PC, so it is free of any delay in transit. It is
	// set only for a dated file.
	Written time.Time `json:"written,omitzero"`
	// Visit is when that PC last saw a patch or bird house in game. It is set only for those.
	Visit time.Time `json:"visit,omitzero"`
}

// Time returns when the value was true or, if that is unknown, when it was found.
func (s Stamp) Time() time.Time {
	if s.At.IsZero() {
		return s.Found
	}
	return s.At
}

// After reports whether s is the later observation. Among one run's reads of the plugin, only the sequence counts.
// Otherwise (a file, a restart, a second PC) the later visit decides, and then the hub's clock. So a value of
// unknown age never comes after a dated one.
func (s Stamp) After(other Stamp) bool {
	switch {
	case s.Run == other.Run && s.Source == "" && other.Source == "":
		return s.Seq > other.Seq
	case !s.Visit.Equal(other.Visit):
		return s.Visit.After(other.Visit)
	case s.Run == other.Run && !s.Written.IsZero() && !other.Written.IsZero():
		return s.Written.After(other.Written) || s.Written.Equal(other.Written) && s.Seq > other.Seq
	case !s.At.Equal(other.At):
		return s.At.After(other.At)
	case !s.Found.Equal(other.Found):
		return s.Found.After(other.Found)
	case s.Run == other.Run:
		return s.Seq > other.Seq
	default:
		return s.Run > other.Run
	}
}

func (s Stamp) visited(at time.Time) Stamp {
	s.Visit = at
	return s
}

// seconds returns the whole seconds from one time to another.
func seconds(from, to time.Time) int64 { return int64(to.Sub(from) / time.Second) }
