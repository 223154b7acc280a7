package account

import (
	"strings"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// Finder gives a tool's handler the account that a call is about.
type Finder interface {
	// Find returns the account that name selects among those that owner may see.
	// Pass the call's owner and its optional account argument. An empty name
	// means the caller's own account that was seen last. An error is fit to be
	// returned from the handler.
	Find(owner, name string) (View, error)
}

// View is an account at one moment.
type View struct {
	*Account
	Online bool
	Now    time.Time
}

// Observed holds the fields that every answer about an account carries. Embed
// it in the result.
type Observed struct {
	Account            string    `json:"account"`
	AccountNote        string    `json:"accountNote,omitzero"`
	Online             bool      `json:"online"`
	ObservedAt         time.Time `json:"observedAt,omitzero"`
	ObservedSecondsAgo *int64    `json:"observedSecondsAgo,omitzero"`
	// AgeUnknown means that some of the answer comes from a file that does not say how old it is.
	AgeUnknown bool                   `json:"ageUnknown,omitzero"`
	Sources    map[plugin.Part]Origin `json:"sources,omitempty"`
}

// Origin says where one part came from, and how old it is.
type Origin struct {
	Source     string `json:"source"`
	AgeSeconds *int64 `json:"ageSeconds,omitzero"` // It is nil if the age is unknown.
}

// Observed describes an answer made from the given parts, and dates it by the
// oldest of them that has a date. If none was ever seen, it is dated by the last sighting
// of the player.
func (v View) Observed(parts ...plugin.Part) Observed {
	o := Observed{Account: v.ID(), AccountNote: v.Note(), Online: v.Online, Sources: v.Origins(parts...)}
	var at time.Time
	for _, part := range parts {
		observed := v.ObservedAt(part)
		at = times.EarlierKnown(at, observed)
		if stamp, _ := v.StampOf(part); observed.IsZero() && !stamp.Found.IsZero() {
			o.AgeUnknown = true
		}
	}
	if at.IsZero() && !o.AgeUnknown {
		at = v.LastSeen
	}
	if at.IsZero() {
		o.AgeUnknown = true
		return o
	}
	o.ObservedAt, o.ObservedSecondsAgo = at.UTC().Truncate(time.Millisecond), new(max(0, seconds(at, v.Now)))
	return o
}

// Origins returns the origin of each of the parts that has been seen.
func (v View) Origins(parts ...plugin.Part) map[plugin.Part]Origin {
	origins := map[plugin.Part]Origin{}
	for _, part := range parts {
		stamp, seen := v.StampOf(part)
		if !seen {
			continue
		}
		origin := Origin{Source: stamp.Source.Label()}
		if at := v.ObservedAt(part); !at.IsZero() {
			origin.AgeSeconds = new(max(0, seconds(at, v.Now)))
		}
		origins[part] = origin
	}
	return origins
}

// Note returns what a reader of any answer about the account should know, if anything.
func (a *Account) Note() string { return strings.TrimSpace(a.namesakeNote() + " " + a.lossNote()) }

// ObservedAt returns when a part was last known to be true, or zero if that is unknown.
func (a *Account) ObservedAt(part plugin.Part) time.Time {
	if part == plugin.PartBank && a.Bank != nil {
		// The client sees the bank only while it is open, however often it is asked.
		return a.Bank.Value.CapturedAt
	}
	if part == plugin.PartState && a.State != nil && a.State.Stamp.Source == plugin.SourceHiscores {
		return a.State.Stamp.Found
	}
	return a.Checked[part]
}
