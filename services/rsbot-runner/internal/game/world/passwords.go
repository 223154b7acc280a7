package world

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

// reservedName is a name that the login server is told never to register.
const reservedName = "waygateprobe"

// checkPasswords checks that the gateway refuses a wrong password. Logging in with an unknown name would register
// it, so it uses an account that exists, or else reservedName.
func (w *World) checkPasswords(ctx context.Context) error {
	account, err := w.config.Checkout.AnyAccount(ctx, w.config.Bun)
	if err != nil {
		return err
	}
	// Try twice. An rs-sdk version that bans no names registers the account with the first
	// password, but must then refuse the second.
	for range 2 {
		refused, err := refusesWrongPassword(ctx, Supervised.Gateway, cmp.Or(account, reservedName))
		if refused || err != nil {
			return err
		}
	}
	return proto.Errorf(proto.Failed, "%w: its gateway accepted a wrong password, although LOGIN_SERVER is true. "+
		"Undo any change to rs-sdk, or go back to a revision that works", errUnsafe)
}

// refusesWrongPassword logs in with a random password, and reports whether the login server refused it.
func refusesWrongPassword(ctx context.Context, gateway, name string) (bool, error) {
	err := worldapi.CheckLogin(ctx, gateway, name, rand.Text()[:20])
	refusal, refused := errors.AsType[worldapi.RefusedError](err)
	if !refused {
		return false, err
	}
	// The gateway also refuses a login when the login server does not answer, which proves nothing.
	reason := string(refusal)
	if !strings.HasPrefix(reason, "Authentication failed") || strings.Contains(reason, "not available") || strings.Contains(reason, "timeout") {
		return false, fmt.Errorf("it cannot check passwords: %s", reason)
	}
	return true, nil
}
