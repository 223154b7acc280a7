package fleet

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/modelproxy"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// SetCredential checks a credential, and stores it sealed. Running avatars use it from their next request.
//
// An OpenAI credential without a secret keeps the stored one, so that its prices can be changed alone. A new URL
// needs the secret again. Otherwise anyone with the owner's session could have the key sent to their own server.
func (f *Fleet) SetCredential(ctx context.Context, sc store.Scope, owner string, credential avatar.Credential) (err error) {
	var stored avatar.Credential
	keepsSecret := credential.Secret == "" && credential.Provider == avatar.OpenAI
	if keepsSecret {
		if stored, err = f.Store.CredentialSecret(ctx, sc, owner, credential.Provider); err != nil {
			return err
		}
		credential.Secret = stored.Secret
	}
	if credential, err = modelproxy.CheckCredential(credential); err != nil {
		return err
	}
	if keepsSecret && credential.BaseURL != stored.BaseURL {
		return proto.Errorf(proto.InvalidArguments, "a new URL needs the key again: the saved key is sent only to the URL that it was saved with")
	}
	return f.Store.SetCredential(ctx, sc, owner, credential)
}

// CreateToken makes an MCP token that reaches only an owner's avatars, and returns the only copy of its secret.
func (f *Fleet) CreateToken(ctx context.Context, sc store.Scope, owner, name string) (string, error) {
	made, err := askFront(ctx, f, sc, admin.CreateOwnerToken, admin.Token{Owner: owner, Name: name})
	return made.Secret, err
}

// Tokens lists the tokens that CreateToken made for an owner.
func (f *Fleet) Tokens(ctx context.Context, sc store.Scope, owner string) (admin.Tokens, error) {
	return askFront(ctx, f, sc, admin.ListOwnerTokens, admin.Token{Owner: owner})
}

// RevokeToken ends one of an owner's tokens.
func (f *Fleet) RevokeToken(ctx context.Context, sc store.Scope, owner, name string) error {
	_, err := askFront(ctx, f, sc, admin.RevokeOwnerToken, admin.Token{Owner: owner, Name: name})
	return err
}

// RevokeShutOut revokes every token of each owner who has been suspended or barred since the last
// call. If all is true, it also covers owners who were shut out earlier, since they may have gained
// a token from a login link or a restored backup.
func (f *Fleet) RevokeShutOut(ctx context.Context, all bool) error {
	owners, err := f.Store.OwnersToRevoke(ctx, all)
	for _, owner := range owners {
		if _, err := askFront(ctx, f, store.Everyone, admin.RevokeOwner, admin.Token{Owner: owner}); err != nil {
			return err
		}
		wasDue, err := f.Store.MarkRevoked(ctx, owner)
		if err != nil {
			return err
		}
		if wasDue {
			f.Relay.Wake()
			f.tellOwner(owner)
		}
	}
	return err
}

// ForwardAudit moves the records of operators' actions from the database to the hub's audit log.
func (f *Fleet) ForwardAudit(ctx context.Context) error {
	// New fails only for a bad option, and none is passed.
	js, _ := jetstream.New(f.Relay.Conn)
	subject := wire.Audits.Of(wire.Address{Game: setup.Game, Instance: wire.DefaultInstance, Service: "rsbot-runner"})
	return f.Store.ForwardAudit(ctx, func(record []byte) error {
		return hubstore.Store(ctx, js, subject, record, jetstream.WithMsgID(secret.Digest(string(record))))
	})
}

// askFront sends a request about an owner's tokens to the MCP front, which keeps them. It first checks that the
// scope covers that owner.
func askFront[Out any](ctx context.Context, f *Fleet, sc store.Scope, op admin.Op[admin.Token, Out], token admin.Token) (out Out, err error) {
	if _, err := f.Store.Owner(ctx, sc, token.Owner); err != nil {
		return out, err
	}
	out, err = op.Ask(ctx, f.Relay.Conn, token)
	_, answered := errors.AsType[*proto.Error](err)
	switch {
	case err == nil || answered:
		return out, err
	case errors.Is(err, admin.ErrNobody) || op.OnlyReads():
		return out, proto.Errorf(proto.Unavailable, "the MCP front, which keeps the tokens, does not answer: try again shortly")
	}
	return out, proto.Errorf(proto.OutcomeUnknown, "the MCP front, which keeps the tokens, did not answer in time: look at the list before you try again")
}

// ForOwner makes an error safe to show to an owner. It removes the host's paths and addresses, and
// replaces an unexpected internal error with a general message.
func ForOwner(err error) error {
	if err == nil {
		return nil
	}
	if _, coded := errors.AsType[*proto.Error](err); !coded && proto.CodeOf(err) == proto.Failed {
		return proto.Errorf(proto.Failed, "the runner has a fault: tell the operator")
	}
	if hidden := avatar.HidePaths(store.WithoutCause(err)); hidden != err.Error() {
		return proto.Errorf(proto.CodeOf(err), "%s", hidden)
	}
	return err
}
