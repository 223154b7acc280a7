// Package avatar defines the types that all of the runner's packages share: an avatar and its status, its feed,
// its owner's credentials, and money. It does no I/O.
package avatar

import (
	"regexp"
	"time"

	"github.com/waygate/waygate/proto"
)

// Avatar is a character in the world, and the agent that plays it.
type Avatar struct {
	Name     string   `json:"name"`
	Owner    string   `json:"owner"`
	Engine   Engine   `json:"engine"`
	Provider Provider `json:"provider"`
	Model    string   `json:"model"`
	// Enabled is true from being started until being stopped.
	Enabled bool `json:"enabled"`
	// Suspended is true while the operator keeps it, or its owner, from running.
	Suspended bool `json:"suspended"`
	Status
	Direction string    `json:"direction"`
	Goal      string    `json:"goal"`
	Created   time.Time `json:"created"`
}

// Status is what an avatar is doing, and why.
type Status struct {
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	// Resumes is when a waiting avatar will go on without anyone's help.
	Resumes time.Time `json:"resumes,omitzero"`
	// Remedy is what the owner can change to cure the reason. The portal links to it.
	Remedy Remedy `json:"-"`
}

// Remedy names the owner's setting that must change before an avatar can play on. It is empty if
// there is none.
type Remedy string

// These are the remedies.
const (
	FixCredential Remedy = "credential"
	FixBudget     Remedy = "budget"
	FixModel      Remedy = "model"
)

// State is the stage that an avatar has reached between being started and being stopped.
type State string

// These are the states.
const (
	Stopped State = "stopped"
	// Queued means enabled, and not yet taken by a runner.
	Queued   State = "queued"
	Starting State = "starting"
	Playing  State = "playing"
	// Waiting means held up: by a limit, a fault, the world or the model provider.
	Waiting  State = "waiting"
	Stopping State = "stopping"
	// Failed means stopped for a reason that only a person can remove.
	Failed State = "failed"
)

// Engine is the coding agent that plays an avatar.
type Engine string

// These are the engines.
const (
	OpenCode   Engine = "opencode"
	ClaudeCode Engine = "claude-code"
)

// Providers returns the providers that the engine can use, with the usual one first.
func (e Engine) Providers() []Provider {
	switch e {
	case OpenCode:
		return []Provider{Anthropic, OpenAI}
	case ClaudeCode:
		return []Provider{Anthropic, ClaudePlan}
	}
	return nil
}

// Goal is something that the agent chose to work on.
type Goal struct {
	Text    string    `json:"text"`
	Outcome Outcome   `json:"outcome"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
}

// Outcome says whether a goal is still active, or how it ended.
type Outcome string

// These are the outcomes.
const (
	Active  Outcome = "active"
	Done    Outcome = "done"
	Blocked Outcome = "blocked"
	// Replaced means given up for another goal.
	Replaced Outcome = "replaced"
)

// validName matches the names that mean the same to rs-sdk's engine and its gateway. The engine folds case and
// symbols, and the gateway does not.
var validName = regexp.MustCompile(`^[a-z][a-z0-9]{0,11}$`)

// CheckName returns an error if name is not a valid name for an avatar.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return proto.Errorf(proto.InvalidArguments, "%.40q cannot be an avatar's name: use 1 to 12 lower-case letters and digits, starting with a letter", name)
	}
	return nil
}

// Skill is a character's standing in one of the game's skills.
type Skill struct {
	Name  string `json:"name"`
	Level int    `json:"level"`
	XP    int64  `json:"xp"`
}

// Sighting is a snapshot of a character's place, health and skills, as its game client last showed them.
type Sighting struct {
	At          time.Time `json:"at"`
	X           int       `json:"x"`
	Z           int       `json:"z"`
	Floor       int       `json:"floor"`
	HP          int       `json:"hp"`
	MaxHP       int       `json:"max_hp"`
	CombatLevel int       `json:"combat_level"`
	// Skills leaves out the two that the game does not use.
	Skills []Skill `json:"skills"`
}

// ChatLine is something that another player said, already sanitised.
type ChatLine struct {
	From    string
	Text    string
	Private bool
}
