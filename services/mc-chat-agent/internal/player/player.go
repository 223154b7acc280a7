// Package player says who is asking, in the forms that history, notes and the
// audit log need.
package player

import (
	"strings"
	"unicode"

	"github.com/waygate/waygate/internal/mcname"
	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
)

const (
	callerPrefix = "mc-chat-agent:"
	unverified   = " (unverified)"
	// maxName caps a name's bytes, so that the caller fits in its header without losing the
	// "(unverified)" at its end.
	maxName = 48
)

// Player is someone who spoke in chat. One who is not verified may be anybody,
// and so shares nothing with the verified player of that name.
type Player struct {
	Name     string `json:"name"`
	Verified bool   `json:"verified"`
}

// New returns the player behind a name from a chat event. A name that cannot be an account's is
// never verified, and keeps only characters that are safe anywhere.
func New(name string, trusted bool) Player {
	if mcname.IsAccount(name) {
		return Player{name, trusted}
	}
	safe := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, name)
	return Player{Name: "~" + plaintext.Clip(safe, maxName)}
}

// FromCaller is the reverse of Caller. It reports false for a caller who is not in chat.
func FromCaller(caller proto.Principal) (Player, bool) {
	return Player{caller.Player.Name, caller.Player.Verified}, caller.Kind == proto.KindChat
}

// HasAccount reports whether a message can be addressed to the name.
func (p Player) HasAccount() bool { return mcname.IsAccount(p.Name) }

// String returns the name, marked if it is not verified.
func (p Player) String() string {
	if p.Verified {
		return p.Name
	}
	return p.Name + unverified
}

// Caller returns the player as the caller of a tool, in a role.
func (p Player) Caller(role proto.Role) proto.Principal {
	return proto.Principal{
		Kind: proto.KindChat, Caller: callerPrefix + p.String(), Role: role,
		Player: proto.Player{Name: p.Name, Verified: p.Verified},
	}
}

// Key is what the player's history and notes are kept under. As in the game,
// letter case does not count.
func (p Player) Key() string {
	if p.Verified {
		return "player-" + strings.ToLower(p.Name)
	}
	return "unverified-" + strings.ToLower(p.Name)
}
