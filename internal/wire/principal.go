package wire

import (
	"cmp"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/proto"
)

const (
	maxCallerBytes = 128

	// These are the values of HeaderPlayerTrust. An operator is always verified.
	trustVerified = "verified"
	trustOperator = "operator"
)

// encodePrincipal adds a caller to a header. The role is left out, because it
// travels in the subject, where the hub's permissions can cap it.
func encodePrincipal(header nats.Header, p proto.Principal) {
	set := func(name, value string) {
		if value != "" {
			header.Set(name, value)
		}
	}
	set(HeaderCaller, p.Caller)
	set(HeaderCallerKind, string(p.Kind))
	set(HeaderOwner, p.Owner)
	set(HeaderPlayer, p.Player.Name)
	if p.ApproveWrites {
		set(HeaderApproveWrites, "true")
	}
	switch {
	case p.Player.Verified && p.Player.Operator:
		set(HeaderPlayerTrust, trustOperator)
	case p.Player.Verified:
		set(HeaderPlayerTrust, trustVerified)
	}
}

// decodePrincipal reads a caller, without its role. It refuses a kind that it
// does not know, because that kind may come with limits that it cannot enforce.
func decodePrincipal(header nats.Header) (proto.Principal, error) {
	p := proto.Principal{
		Kind:   cmp.Or(proto.Kind(header.Get(HeaderCallerKind)), proto.KindService),
		Caller: plaintext.Clip(header.Get(HeaderCaller), maxCallerBytes),
		Owner:  header.Get(HeaderOwner),

		ApproveWrites: header.Get(HeaderApproveWrites) == "true",
	}
	if (p.Owner != "" || p.Kind == proto.KindOwner) && CheckName("owner", p.Owner) != nil {
		return proto.Principal{}, badHeader(HeaderOwner, "1 to 32 lower-case letters, digits and hyphens")
	}
	switch p.Kind {
	case proto.KindOperator, proto.KindToken, proto.KindOwner, proto.KindService:
	case proto.KindChat:
		trust := header.Get(HeaderPlayerTrust)
		p.Player = proto.Player{
			Name:     plaintext.Clip(header.Get(HeaderPlayer), maxCallerBytes),
			Verified: trust == trustVerified || trust == trustOperator,
			Operator: trust == trustOperator,
		}
	default:
		return proto.Principal{}, badHeader(HeaderCallerKind, "operator, token, owner, chat or service")
	}
	return p, nil
}
