// Package operator answers the waygate command's requests to the front.
package operator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
)

// Handler serves the requests that manage tokens, retire instances and locate the front.
// They come from the waygate command, and from services that make tokens for owners.
type Handler struct {
	Conn     *nats.Conn
	Catalog  *rpc.Catalog
	Tokens   *access.TokenStore
	Sessions access.SessionStore
	Apps     *access.AppStore
	Audit    *audit.Log
	// Addr is where the front listens.
	Addr string
	// PublicURL is the front's WAYGATE_PUBLIC_URL, if it has one.
	PublicURL string
	// Located is called whenever a local client asks for the front.
	Located func()
}

// Serve answers requests until ctx ends. It returns once it is listening.
func (h Handler) Serve(ctx context.Context) error {
	return errors.Join(
		admin.CreateToken.Serve(ctx, h.Conn, h.createToken),
		admin.ListTokens.Serve(ctx, h.Conn, h.listTokens),
		admin.RevokeToken.Serve(ctx, h.Conn, h.revokeToken),
		admin.CreateLoginLink.Serve(ctx, h.Conn, h.createLoginLink),
		admin.Forget.Serve(ctx, h.Conn, h.forget),
		admin.CreateOwnerToken.Serve(ctx, h.Conn, h.createOwnerToken),
		admin.ListOwnerTokens.Serve(ctx, h.Conn, h.listOwnerTokens),
		admin.RevokeOwnerToken.Serve(ctx, h.Conn, h.revokeOwnerToken),
		admin.RevokeOwner.Serve(ctx, h.Conn, h.revokeOwner),
		admin.Locate.Serve(ctx, h.Conn, h.locate), // This is last, so that a client that has located the front can use the rest.
	)
}

func (h Handler) locate(context.Context, admin.None) (admin.Front, error) {
	h.Located()
	hostname, err := os.Hostname()
	return admin.Front{Addr: h.Addr, Hostname: hostname, Token: h.Tokens.LocalSecret(), Open: h.Tokens.Open(), PublicURL: h.PublicURL}, err
}

func (h Handler) createToken(ctx context.Context, token admin.Token) (admin.NewToken, error) {
	made, err := audit.Do(ctx, h.Audit, newEntry("token create", token), func() (admin.NewToken, error) { return h.Tokens.Create(ctx, token) })
	made.ReachesNothing = h.reachesNothing(token)
	return made, err
}

// reachesNothing reports whether a token is limited to a game or an instance that has never connected.
func (h Handler) reachesNothing(token admin.Token) bool {
	return token.Game != "" && !slices.ContainsFunc(h.Catalog.Spokes(), func(s rpc.Spoke) bool {
		return s.Game == token.Game && (token.Instance == "" || s.Instance == token.Instance)
	})
}

func (h Handler) createLoginLink(ctx context.Context, token admin.Token) (admin.LoginLink, error) {
	link, err := audit.Do(ctx, h.Audit, newEntry("login", token), func() (admin.LoginLink, error) { return h.Sessions.CreateLink(ctx, token) })
	link.ReachesNothing = h.reachesNothing(token)
	return link, err
}

func (h Handler) listTokens(ctx context.Context, _ admin.None) (admin.Tokens, error) {
	tokens, err := h.Apps.ListTokens(ctx)
	return admin.Tokens{Tokens: tokens}, err
}

// revokeToken revokes a token, and writes the audit record afterwards, so that a full audit log
// cannot prevent it.
func (h Handler) revokeToken(ctx context.Context, token admin.Name) (admin.Revoked, error) {
	revoked, err := h.Tokens.Revoke(ctx, token.Name)
	h.Audit.Done(ctx, newEntry("token revoke", token), err)
	return revoked, err
}

func (h Handler) forget(ctx context.Context, retired admin.Instance) (admin.None, error) {
	var known []string
	for _, spoke := range h.Catalog.Spokes() {
		known = append(known, spoke.Game+" "+spoke.Instance)
		if spoke.Game == retired.Game && spoke.Instance == retired.Instance && spoke.Online() {
			return admin.None{}, proto.Errorf(proto.Conflict, "%s is running: stop it first. `waygate up` runs each built-in game, unless WAYGATE_GAMES leaves it out", spoke.Address)
		}
	}
	if !slices.Contains(known, retired.Game+" "+retired.Instance) {
		return admin.None{}, proto.Errorf(proto.NotFound, "there is no such instance; the hub knows: %s", strings.Join(slices.Compact(known), ", "))
	}
	return audit.Do(ctx, h.Audit, newEntry("forget", retired), func() (admin.None, error) { return admin.None{}, h.purge(ctx, retired) })
}

func (h Handler) purge(ctx context.Context, retired admin.Instance) error {
	js, _ := jetstream.New(h.Conn) // It fails only for bad options.
	for name, family := range map[string]wire.Family{hubstore.StateStream: wire.States, hubstore.CatalogStream: wire.Catalog} {
		stream, err := hubstore.OpenStream(ctx, js, name)
		if err == nil {
			err = stream.Purge(ctx, jetstream.WithPurgeSubject(family.Subject(retired.Game, retired.Instance, "*")))
		}
		if err != nil {
			return fmt.Errorf("purge %s: %w", name, err)
		}
	}
	return h.Conn.Publish(wire.CatalogPruned, nil)
}

func newEntry(command string, arguments any) audit.Entry {
	return audit.Change(proto.Principal{Caller: access.LocalName, Role: proto.Admin}, command, arguments)
}
