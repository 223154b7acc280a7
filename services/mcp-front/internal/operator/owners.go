package operator

import (
	"context"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
)

// An owner's own tokens are called LABEL@OWNER, and all have the same narrow grant.
const (
	ownTokenGame = "rsbot"
	maxOwnTokens = 10
)

// ownToken returns the owner's token for a request. It uses only the request's name and owner, and
// ignores any role or game that was asked for.
func ownToken(asked admin.Token) (admin.Token, error) {
	if err := wire.CheckName("owner", asked.Owner); err != nil {
		return admin.Token{}, proto.Errorf(proto.InvalidArguments, "%w", err)
	}
	return admin.Token{Name: asked.Name + "@" + asked.Owner, Role: proto.Write, Game: ownTokenGame, Owner: asked.Owner}, nil
}

func (h Handler) listOwnerTokens(ctx context.Context, asked admin.Token) (own admin.Tokens, err error) {
	suffix, err := ownToken(admin.Token{Owner: asked.Owner})
	if err != nil {
		return own, err
	}
	own.Unused = h.Tokens.Open()
	tokens, err := h.Tokens.List(ctx)
	for _, token := range tokens {
		label, isOwn := strings.CutSuffix(token.Name, suffix.Name)
		if isOwn && token.IsBearer() && token.Owner == asked.Owner && token.Game == ownTokenGame {
			token.Name = label
			own.Tokens = append(own.Tokens, token)
		}
	}
	return own, err
}

func (h Handler) createOwnerToken(ctx context.Context, asked admin.Token) (made admin.NewToken, err error) {
	token, err := ownToken(asked)
	if err != nil {
		return made, err
	}
	if err := wire.CheckName("token", asked.Name); err != nil || len(asked.Name) > 24 {
		return made, proto.Errorf(proto.InvalidArguments, "name the token with 1 to 24 lower-case letters, digits and hyphens")
	}
	// Only the operator may make the first token, because it locks out the operator's own clients
	// that have none.
	if h.Tokens.Open() {
		return made, proto.Errorf(proto.NotConfigured, "this Waygate does not use tokens yet: ask the operator to make the first")
	}
	own, err := h.listOwnerTokens(ctx, asked)
	if err != nil {
		return made, err
	}
	if len(own.Tokens) >= maxOwnTokens {
		return made, proto.Errorf(proto.TooLarge, "you have %d tokens, which is the limit: revoke one", maxOwnTokens)
	}
	return audit.Do(ctx, h.Audit, ownerEntry("token create", token), func() (admin.NewToken, error) { return h.Tokens.Create(ctx, token) })
}

func (h Handler) revokeOwnerToken(ctx context.Context, asked admin.Token) (admin.None, error) {
	own, err := h.listOwnerTokens(ctx, asked)
	if err != nil {
		return admin.None{}, err
	}
	if !slices.ContainsFunc(own.Tokens, func(t admin.Token) bool { return t.Name == asked.Name }) {
		return admin.None{}, proto.Errorf(proto.NotFound, "you have no token called %.40q", asked.Name)
	}
	token, _ := ownToken(asked) // listOwnerTokens has checked the owner.
	_, err = h.Tokens.Revoke(ctx, token.Name)
	h.Audit.Done(ctx, ownerEntry("token revoke", token), err)
	return admin.None{}, err
}

// revokeOwner ends every token, sign-in and connected app that names an owner. Runners repeat the request for as
// long as the owner is shut out, so it is audited only if it finds something.
func (h Handler) revokeOwner(ctx context.Context, asked admin.Token) (admin.None, error) {
	if _, err := ownToken(asked); err != nil {
		return admin.None{}, err
	}
	found, err := h.Tokens.RevokeOwner(ctx, asked.Owner)
	if found {
		h.Audit.Done(ctx, audit.Change(proto.Principal{Caller: "portal", Role: proto.Admin}, "token revoke", admin.Token{Name: "*", Owner: asked.Owner}), err)
	}
	return admin.None{}, err
}

func ownerEntry(command string, token admin.Token) audit.Entry {
	return audit.Change(proto.Principal{Caller: "portal:" + token.Owner, Owner: token.Owner, Role: proto.Write}, command, token)
}
