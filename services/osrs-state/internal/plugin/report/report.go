// Package report is the protocol between osrs-link and osrs-state: the link
// sends a Report as a NATS request, and gets an Ack.
//
// Neither side reads the other's clock. A report gives ages, which the receiver
// subtracts from its own time.
package report

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// Version is the version of this protocol. Version 1 has no observations from files.
const Version = 2

const (
	// MaxObservations is the most that one report may hold.
	MaxObservations = 64

	// IdleHeartbeat is the longest silence of a link while nobody is playing.
	IdleHeartbeat = 15 * time.Second
)

// Subject returns where an owner's link reports. The hub lets it publish nowhere
// else, so the subject proves the owner. The owner "*" matches every link.
func Subject(owner string) string { return wire.LinkSubject("osrs", owner) + ".report" }

// Owner is the inverse of Subject.
func Owner(subject string) string {
	tokens := strings.Split(subject, ".")
	if owner := tokens[len(tokens)-2]; owner != wire.NoOwner {
		return owner
	}
	return ""
}

// Report is what a link sees now, and what it saw that is not yet acknowledged.
type Report struct {
	Version int    `json:"version"`
	Run     string `json:"run"` // It is random, and new at each start of a link.
	Seq     uint64 `json:"seq"`
	Leaving bool   `json:"leaving,omitzero"` // It is true if the link is stopping.

	Client       *plugin.Health `json:"client,omitzero"` // It is nil while the plugin does not answer.
	Player       *Sighting      `json:"player,omitzero"` // It is nil while nobody is playing.
	Problems     []string       `json:"problems,omitempty"`
	Files        Files          `json:"files,omitzero"`
	Observations []Observation  `json:"observations,omitempty"`
}

// Files says what a link finds in RuneLite's folder.
type Files struct {
	Sources  []plugin.Source `json:"sources,omitempty"`
	Problems []string        `json:"problems,omitempty"` // These describe the files that cannot be read.
	LeftOut  []string        `json:"leftOut,omitempty"`  // These describe data whose account or game mode is in doubt.
}

// Sighting says who was logged in, how long ago.
type Sighting struct {
	plugin.Identity
	// Experience is the player's total XP at that time. If it is missing, a state in the same
	// report is used instead.
	Experience plugin.Experience `json:"experience,omitzero"`
	// Character is the id from plugin.Profile, if the link knows it.
	Character string `json:"character,omitzero"`
	AgeMs     int64  `json:"ageMs"`
}

// Observation is one read of one part. It keeps the run that made it, even if a
// later run delivers it.
type Observation struct {
	Sighting
	Part   plugin.Part   `json:"part"`
	Source plugin.Source `json:"source,omitzero"`
	// Undated means that the value's age is unknown. AgeMs then says when it was found.
	Undated bool           `json:"undated,omitzero"`
	Run     string         `json:"run"`
	Seq     uint64         `json:"seq"`
	Clock   time.Time      `json:"clock,omitzero"` // It is the game's clock at the read.
	Digest  string         `json:"digest"`
	Body    jsontext.Value `json:"body,omitzero"` // It is left out once this digest has been acknowledged.
}

// Ack answers a Report. Unless it says otherwise, every observation is stored.
type Ack struct {
	// Error says why the link must keep everything and try again.
	Error string `json:"error,omitzero"`
	// Resend lists the observations, by index, whose body is needed.
	Resend []int `json:"resend,omitempty"`
	// Refused gives the reason for each observation that will never be stored.
	Refused map[int]string `json:"refused,omitempty"`
}
