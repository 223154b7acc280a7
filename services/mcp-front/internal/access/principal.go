// Package access decides who is calling the front, and what they may reach.
package access

import (
	"context"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// LocalName is the caller's name for someone at the machine itself.
const LocalName = "local"

// Principal is a caller. The zero value may do nothing.
type Principal struct {
	admin.Token
	// valid is a context that ends when the access is withdrawn.
	valid context.Context
	// games decides which games an owner reaches. Without it, only built-in games count.
	games Games
	// digest is that of the stored token, and empty for someone at the machine itself.
	// The other two are set for a connected app, as storedToken describes.
	digest, signerDigest, clientDigest string
}

// Games tells which games keep each owner's data apart. The catalog of spokes implements it.
type Games interface {
	HasOwners(game string) bool
}

func (p Principal) gameHasOwners(game string) bool {
	if p.games == nil {
		return wire.HasOwners(game)
	}
	return p.games.HasOwners(game)
}

type principalKey struct{}

// Bind returns a context that carries p, and ends when p's access is withdrawn,
// so that a revoked token's open streams close.
func (p Principal) Bind(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.WithValue(ctx, principalKey{}, p))
	stop := context.AfterFunc(p.valid, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// From returns the caller that Bind put in ctx.
func From(ctx context.Context) Principal {
	p, _ := ctx.Value(principalKey{}).(Principal)
	return p
}

// Check returns a Forbidden error unless p may use something that needs a role
// in a game. An empty instance means whichever p may use.
func (p Principal) Check(game, instance string, needed proto.Role) error {
	switch {
	case p.Owner != "" && !p.gameHasOwners(game):
		return proto.Errorf(proto.Forbidden, "an owner's token does not reach %s; ask the operator", game)
	case p.Game != "" && p.Game != game:
		return proto.Errorf(proto.Forbidden, "the token %q reaches only the game %s; ask the operator for one that reaches %s", p.Name, p.Game, game)
	case p.App != nil && len(p.App.Games) > 0 && !slices.Contains(p.App.Games, game):
		return proto.Errorf(proto.Forbidden, "the app %q reaches only the games %s; connect it again to add %s", p.Name, strings.Join(p.App.Games, ", "), game)
	case p.Instance != "" && instance != "" && p.Instance != instance:
		return proto.Errorf(proto.Forbidden, "the token %q reaches only the instance %s; leave out %q", p.Name, p.Instance, wire.InstanceArgument)
	case !p.Role.Allows(needed) && p.App != nil:
		return proto.Errorf(proto.Forbidden, "this needs the %s role, and the app %q has %s; connect it again, and choose that role", needed, p.Name, p.Role)
	case !p.Role.Allows(needed):
		return proto.Errorf(proto.Forbidden, "this needs the %s role, and the token %q has %s; ask the operator for another", needed, p.Name, p.Role)
	}
	return nil
}

// ForSpokes returns what a spoke is told of the caller.
func (p Principal) ForSpokes() proto.Principal {
	kind := proto.KindToken
	switch {
	case p.Owner != "":
		kind = proto.KindOwner
	case p.Name == LocalName: // No token may have this name.
		kind = proto.KindOperator
	}
	return proto.Principal{Kind: kind, Caller: p.Name, Role: p.Role, Owner: p.Owner}
}

// Sees reports whether p may know of something that belongs to owner.
func (p Principal) Sees(owner string) bool { return p.Owner == "" || p.Owner == owner }
