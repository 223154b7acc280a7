// Package mcname checks the names on which mc-rcon and mc-chat-agent must agree: a player's and a server's.
package mcname

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/waygate/waygate/internal/wire"
)

// Floodgate starts the account names of Bedrock players with a dot or a star.
var account = regexp.MustCompile(`^[.*]?\w{1,16}$`)

// IsAccount reports whether text has the form of a player's account name.
func IsAccount(text string) bool { return account.MatchString(text) }

// Instance returns a server's instance name: the value of MC_NAME, or else the instance that the hub user
// was made for, or else the default. Both arguments may be empty.
func Instance(setting, joinedAs string) (string, error) {
	name := cmp.Or(setting, joinedAs, wire.DefaultInstance)
	if err := wire.CheckName("instance", name); err != nil {
		return "", fmt.Errorf("setting MC_NAME: %w", err)
	}
	return name, nil
}
