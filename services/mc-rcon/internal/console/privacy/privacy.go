// Package privacy stops players in chat from learning what the game hides from them, such as
// the seed, other players' positions and the contents of chests. Every command and script
// passes Guard.Check before it runs.
//
// The checks depend only on who calls and what is asked, so they hold whatever a model is
// talked into. Anything that is not known to be harmless counts as hidden.
package privacy

import (
	"regexp"
	"strings"

	"github.com/waygate/waygate/internal/mcname"
	"github.com/waygate/waygate/proto"
)

// Scope says to whom the game would show something.
type Scope int

// The scopes. The zero value is the strictest.
const (
	// Hidden is what the game shows only to operators.
	Hidden Scope = iota
	// Own is the asking player's own state.
	Own
	// Common is what every player can see, such as the time and who is online.
	Common
)

// Call is the part of a call that the guard needs.
type Call interface {
	// Who returns the caller.
	Who() proto.Principal
	// MarkPrivate says that only the caller may be shown the answer.
	MarkPrivate()
}

// Guard decides what a caller may learn. The zero value is the default.
type Guard struct {
	// SearchForEveryone lets every player in chat learn what is hidden, as operators may.
	SearchForEveryone bool
}

// ErrHidden is the refusal of something that the game hides from the caller.
var ErrHidden = proto.Errorf(proto.Forbidden, "The game hides this from players, so only operators may ask it in chat. Nothing was run. "+
	"A player may ask about their own state and past (the scripts player_info, player_stats and history, or `data get entity THEIR_NAME Pos`), "+
	"rankings (player_stats with only a stat), the tick rate (server_health), who is online, the time and the weather (server_status), and the rules (`gamerule NAME`, `difficulty`, `worldborder get`).")

// Limits reports whether a caller is barred from what is Hidden. That is so for a player in chat who
// is not an operator, unless SearchForEveryone is set.
func (g Guard) Limits(who proto.Principal) bool {
	return who.Kind == proto.KindChat && !who.Player.Operator && !g.SearchForEveryone
}

// Check returns ErrHidden if the caller may not learn something of that scope, and marks the
// answer as private unless it is Common. role is the role that the request needs. Only reads
// are refused here, because roles alone decide who may change the world.
func (g Guard) Check(call Call, role proto.Role, scope Scope) error {
	if scope == Hidden && role == proto.Read && g.Limits(call.Who()) {
		return ErrHidden
	}
	if scope != Common {
		call.MarkPrivate()
	}
	return nil
}

// ownTags lists the tags of a player's own data that they may read. The rest holds secrets,
// such as the seed of their enchanting table and the contents of what they ride.
const ownTags = `Pos|Rotation|Dimension|Health|AbsorptionAmount|Air|foodLevel|XpLevel|XpP|XpTotal|Score|playerGameType|UUID|` +
	`Inventory|EnderItems|equipment|SelectedItem|SelectedItemSlot|active_effects|ActiveEffects|attributes|Attributes|` +
	`LastDeathLocation|respawn|SpawnX|SpawnY|SpawnZ|SpawnDimension`

const (
	id     = `[\w:./-]+`
	target = `(?:([\w.]+)|"([\w.*]+)")` // This matches a name, never a selector.
)

// These patterns match whole commands. None allows "execute" or a selector,
// because even a test that only passes or fails can find a block or a player.
var (
	commonCommands = wholeCommand(
		`list( uuids)?`, `version`, `difficulty`, `gamerule `+id, `worldborder get`,
		`time( of `+id+`)? query `+id+`( repetition)?`, `tick query`, `tps`, `mspt`,
	)
	ownCommands = wholeCommand(
		`data get entity `+target+` (?:`+ownTags+`)(?:[.\[][^ ]*)?`,
		`(?:xp|experience) query `+target+` (?:levels|points)`,
		`attribute `+target+` `+id+` (?:base )?get`,
	)
)

func wholeCommand(forms ...string) *regexp.Regexp {
	return regexp.MustCompile(`^/?(?:minecraft:)?(?:` + strings.Join(forms, "|") + `)$`)
}

// OfCommand returns the scope of a command's output for a caller.
func OfCommand(who proto.Principal, command string) Scope {
	if commonCommands.MatchString(command) {
		return Common
	}
	if groups := ownCommands.FindStringSubmatch(command); groups != nil {
		return OfPlayer(who, strings.Join(groups[1:], "")) // Only the target's group is not empty.
	}
	return Hidden
}

// OfPlayer returns the scope of a player's state for a caller. The name need not
// be verified, because a private answer is sent only to the account of that name.
func OfPlayer(who proto.Principal, player string) Scope {
	if who.Kind == proto.KindChat && mcname.IsAccount(player) && mcname.IsAccount(who.Player.Name) && strings.EqualFold(player, who.Player.Name) {
		return Own
	}
	return Hidden
}
