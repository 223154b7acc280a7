package proto

// Kind says what sort of caller made a call.
type Kind string

// The kinds of caller.
const (
	// KindOperator is someone at Waygate's own machine, who needs no token.
	KindOperator Kind = "operator"
	// KindToken is a caller with a token that belongs to no owner.
	KindToken Kind = "token"
	// KindOwner is a caller with a token that reaches only one owner's data.
	KindOwner Kind = "owner"
	// KindChat is a player who asked in a game's chat, where others may read the answer.
	KindChat Kind = "chat"
	// KindService is a program on the hub that acts for itself.
	KindService Kind = "service"
)

// Principal says who makes a call. Decide what a caller may do from Kind, Role,
// Owner and Player, and never from the text of Caller, which is only a label.
// The zero value has no role, and so may do nothing.
type Principal struct {
	Kind Kind
	// Caller names the caller in the audit log: a token's name, "local", or
	// "<service>:<whom it acts for>".
	Caller string
	// Role is the highest role that the call may use without an approval.
	Role Role
	// Owner, if set, limits the call to that owner's data.
	Owner string
	// Player is set only when Kind is KindChat.
	Player Player
	// ApproveWrites marks a caller whose every write needs an admin's approval. Its Role
	// is Read, so a spoke that knows nothing of approvals refuses its writes.
	ApproveWrites bool
}

// MayRequest reports whether an admin can be asked to approve one call that needs a
// role. Readers and plain players may not ask, and an owner never gets Admin.
func (p Principal) MayRequest(role Role) bool {
	switch {
	case !p.Role.Allows(Write) && !p.ApproveWrites, p.Kind == KindChat && !p.Player.Operator:
		return false
	case p.Owner != "":
		return Write.Allows(role)
	default:
		return Admin.Allows(role)
	}
}

// Player is someone who spoke in a game's chat.
type Player struct {
	Name string
	// Verified is true when the server proved that the name is the speaker's own.
	Verified bool
	// Operator is true for a verified player whom the game's server lists as an operator.
	Operator bool
}
