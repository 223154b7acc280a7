// Package wire encodes the protocol that proto/README.md specifies: names,
// subjects, headers, manifests and stored records.
package wire

import (
	"fmt"
	"regexp"
	"slices"
)

// Fixed names.
const (
	DefaultInstance = "default"
	// HubGame is the game id of Waygate's own tools.
	HubGame = "hub"
	// FrontService is the only service that may serve HubGame.
	FrontService = "mcp-front"
	// NoOwner takes the place of the owner in a subject, for messages that have none.
	NoOwner = "_"
	// OperatorOwner is the owner of the operator's own things, in a game where everything must have one.
	OperatorOwner = "operator"
)

var (
	gamePattern  = regexp.MustCompile(`^[a-z][a-z0-9]{0,31}$`)
	namePattern  = regexp.MustCompile(`^[a-z0-9-]{1,32}$`)
	toolPattern  = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	topicPattern = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)

	frontRoutes = []string{"mcp", "healthz", "readyz", "metrics"}
)

// CheckGame checks a game id.
func CheckGame(id string) error {
	if !gamePattern.MatchString(id) {
		return fmt.Errorf("game id %.64q is not valid: use up to 32 lower-case letters and digits, starting with a letter", id)
	}
	if slices.Contains(frontRoutes, id) {
		return fmt.Errorf("game id %q is taken by one of the front's routes: choose another", id)
	}
	return nil
}

// CheckName checks the name of an instance, a service or an owner. what says which, for the error message.
func CheckName(what, name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%s name %.64q is not valid: use 1 to 32 lower-case letters, digits and hyphens", what, name)
	}
	return nil
}

// CheckTopic checks a resource name, an event kind or a state topic. what says which, for the error message.
func CheckTopic(what, name string) error {
	if !topicPattern.MatchString(name) {
		return fmt.Errorf("%s %.80q is not valid: use 1 to 64 lower-case letters, digits, hyphens and underscores", what, name)
	}
	return nil
}

// Address names one spoke. Several services can share a game and an instance.
type Address struct {
	Game     string `json:"game"`
	Instance string `json:"instance"`
	Service  string `json:"service"`
}

// Check checks each part of the address.
func (a Address) Check() error {
	if err := CheckGame(a.Game); err != nil {
		return err
	}
	if a.Game == HubGame && a.Service != FrontService {
		return fmt.Errorf("game id %q is taken by Waygate's own tools: choose another", a.Game)
	}
	if err := CheckName("instance", a.Instance); err != nil {
		return err
	}
	return CheckName("service", a.Service)
}

func (a Address) String() string {
	return fmt.Sprintf("%s (%s/%s)", a.Service, a.Game, a.Instance)
}

// Place names a game for people, with its instance unless that is the default.
func Place(game, instance string) string {
	if instance == DefaultInstance {
		return game
	}
	return game + "/" + instance
}
