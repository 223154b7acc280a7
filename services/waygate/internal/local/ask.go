package local

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/proto"
)

const (
	startTimeout = time.Minute
	pollInterval = 25 * time.Millisecond
)

// errHubLeft is wrapped when the hub went away, and no change had been sent to it.
var errHubLeft = errors.New("the hub went away")

// Ask makes one of the operator's requests. It waits for a Waygate that is
// starting or stopping, and never repeats a change that may have been received.
func Ask[In, Out any](ctx context.Context, w Waygate, op admin.Op[In, Out], in In) (out Out, err error) {
	var child *background
	var unanswered time.Duration
	for giveUp := time.Now().Add(startTimeout); ; {
		var conn *nats.Conn
		switch conn, err = w.Dial(); {
		case err == nil:
			withFront := child.running() || mayHaveFront(ctx, conn)
			out, err = askOnce(ctx, conn, op, in, withFront)
			conn.Close()
			if errors.Is(err, errHubLeft) {
				break // The next attempt to connect finds out why.
			}
			if !errors.Is(err, admin.ErrNobody) {
				return out, err
			}
			if w.External() && isForHub(op) {
				return out, errors.New("NATS_URL names a NATS server of your own, whose users are in its configuration: `waygate permissions SERVICE` prints one")
			}
			if unanswered += pollInterval; unanswered > w.answerTimeout && !withFront {
				return out, fmt.Errorf("the hub is running, but %w: start mcp-front, or run `waygate up` instead of `waygate hub`", err)
			}
		case errors.Is(err, ErrNotRunning) && !w.NoStart:
			if child, err = child.ensure(w.settings); err != nil {
				return out, err
			}
			unanswered, err = 0, errors.New("Waygate was started in the background, and did not come up")
		case !errors.Is(err, ErrStarting):
			return out, err
		}
		if time.Now().After(giveUp) {
			return out, err
		}
		if pause.For(ctx, pollInterval) != nil {
			return out, errors.Join(ctx.Err(), err)
		}
	}
}

// askOnce sends one request. Before a request that changes something, it checks that the front
// answers, since that is the last step of a start. A start that fails then cannot leave the
// change half made. A hub that runs without a front gets its own requests at once.
func askOnce[In, Out any](ctx context.Context, conn *nats.Conn, op admin.Op[In, Out], in In, withFront bool) (out Out, err error) {
	if op.OnlyReads() {
		return read(ctx, conn, op, in)
	}
	if withFront || !isForHub(op) {
		if _, err := read(ctx, conn, admin.Locate, admin.None{}); err != nil {
			return out, err
		}
	}
	out, err = op.Ask(ctx, conn, in)
	if wasCutOff(conn, err) {
		err = proto.Errorf(proto.OutcomeUnknown, "Waygate stopped before it answered, so the change may or may not have been made: "+
			"look before you repeat it. Its log says why it stopped (%w)", err)
	}
	return out, err
}

// read sends a request that changes nothing, and so may be repeated after errHubLeft.
func read[In, Out any](ctx context.Context, conn *nats.Conn, op admin.Op[In, Out], in In) (Out, error) {
	out, err := op.Ask(ctx, conn, in)
	if wasCutOff(conn, err) {
		err = fmt.Errorf("%w: %w", errHubLeft, err)
	}
	return out, err
}

// wasCutOff reports whether a request failed because the connection ended before its answer came.
func wasCutOff(conn *nats.Conn, err error) bool {
	_, refused := errors.AsType[*proto.Error](err)
	return err != nil && !refused && !errors.Is(err, admin.ErrNobody) && !conn.IsConnected()
}

// mayHaveFront reports whether the hub's process runs a front too. It returns true if it cannot tell.
func mayHaveFront(ctx context.Context, conn *nats.Conn) bool {
	_, err := admin.ExpectsFront.Ask(ctx, conn, admin.None{})
	return !errors.Is(err, admin.ErrNobody)
}

func isForHub[In, Out any](op admin.Op[In, Out]) bool {
	return strings.HasPrefix(string(op), strings.TrimSuffix(admin.HubSubjects, "*"))
}
