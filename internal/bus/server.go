package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/wire"
)

// EmbeddedHubName is the server name of the hub that Waygate runs itself.
const EmbeddedHubName = "waygate-embedded-hub"

// OnEmbeddedHub reports whether conn is connected to such a hub, and not to a server of the operator's.
func OnEmbeddedHub(conn *nats.Conn) bool { return conn.ConnectedServerName() == EmbeddedHubName }

// minPayload is nats-server's default max_payload. All but the largest results fit in it.
const minPayload = 1 << 20

// CheckPayload refuses a server whose messages are too small, and warns of one
// that only limits large results. A connection that is still down passes.
func CheckPayload(conn *nats.Conn, logger *slog.Logger) error {
	limit := conn.MaxPayload()
	if !conn.IsConnected() || limit >= wire.MaxPayload {
		return nil
	}
	fix := fmt.Sprintf("set `max_payload: %dMB` in its configuration", wire.MaxPayload>>20)
	if limit < minPayload {
		return fmt.Errorf("the NATS server's max_payload of %d bytes is too small for Waygate: %s", limit, fix)
	}
	logger.Warn("the NATS server's max_payload will refuse large results, such as maps", "bytes", limit, "fix", fix)
	return nil
}

// CheckJetStream returns an error unless the server has JetStream enabled for this user.
func CheckJetStream(ctx context.Context, js jetstream.JetStream) error {
	_, err := js.AccountInfo(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return errors.New("the NATS server has no JetStream for this user: add `jetstream {}` to its configuration, " +
			"and `jetstream: enabled` to the account, as `waygate permissions` shows")
	default:
		return Explain(js.Conn(), fmt.Errorf("ask the NATS server about JetStream: %w", err))
	}
}

// Explain adds the cause to the error of a request that the server did not
// permit, which otherwise looks like a time-out.
func Explain(conn *nats.Conn, err error) error {
	if denied := conn.LastError(); err != nil && errors.Is(denied, nats.ErrPermissionViolation) {
		return fmt.Errorf("%w (%w): NATS_URL needs the user \"waygate\", with what `waygate permissions` prints for every service and instance", err, denied)
	}
	return err
}
