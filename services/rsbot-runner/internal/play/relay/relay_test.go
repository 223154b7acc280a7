package relay

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// playAlder answers as a runner that plays the avatar alder.
func playAlder(_ context.Context, r Request) (Reply, error) {
	switch {
	case r.Avatar != "alder":
		return Reply{}, proto.Errorf(proto.NotFound, "not here")
	case r.Method == Sighting:
		return Reply{Sighting: avatar.Sighting{X: 3222}}, nil
	case r.Method == Screenshot:
		return Reply{Data: []byte("\x89PNG")}, nil
	}
	return Reply{ContentType: "video/mp4", Data: []byte(r.Avatar + r.File)}, nil
}

func twoRunners(t *testing.T) (Relay, Relay) {
	hub := hubtest.Start(t)
	return Relay{hub.Connect(bus.Identity{Service: "rsbot-runner"})}, Relay{hub.Connect(bus.Identity{Service: "rsbot-runner"})}
}

func TestOneRunnerAsksAnother(t *testing.T) {
	t.Parallel()
	here, there := twoRunners(t)
	ctx := t.Context()
	if err := errors.Join(there.Serve(ctx, "there", playAlder), there.Conn.FlushTimeout(time.Minute)); err != nil {
		t.Fatal(err)
	}

	if seen, err := here.Ask(ctx, "there", Request{Method: Sighting, Avatar: "alder"}); seen.Sighting.X != 3222 {
		t.Errorf("sighting: %+v, %v", seen, err)
	}
	if png, err := here.Ask(ctx, "there", Request{Method: Screenshot, Avatar: "alder"}); string(png.Data) != "\x89PNG" {
		t.Errorf("screenshot: %q, %v", png.Data, err)
	}
	if file, err := here.Ask(ctx, "there", Request{Method: Video, Avatar: "alder", File: "1.m4s"}); file.ContentType != "video/mp4" || string(file.Data) != "alder1.m4s" {
		t.Errorf("video: %+v, %v", file, err)
	}
	if _, err := here.Ask(ctx, "there", Request{Method: Sighting, Avatar: "birch"}); proto.CodeOf(err) != proto.NotFound {
		t.Errorf("a refusal: %v", err)
	}
	if _, err := here.Ask(ctx, "gone", Request{Method: Sighting, Avatar: "alder"}); proto.CodeOf(err) != proto.Unavailable {
		t.Errorf("a runner that is gone: %v", err)
	}
	if _, err := here.Ask(ctx, "there", Request{Method: "newer"}); !strings.Contains(fmt.Sprint(err), "upgrade it") {
		t.Errorf("a newer question: %v", err)
	}
}

// A runner whose machine has died keeps its subscription until the hub notices, which takes minutes.
func TestACallToADeadRunnerDoesNotWaitForItsDeadline(t *testing.T) {
	t.Parallel()
	here, there := twoRunners(t)
	_, err := there.Conn.Subscribe(requestSubject("dead"), func(*nats.Msg) {})
	if err := errors.Join(err, there.Conn.FlushTimeout(time.Minute)); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := here.Ask(ctx, "dead", Request{Method: Screenshot, Avatar: "alder"}); proto.CodeOf(err) != proto.Unavailable || ctx.Err() != nil {
		t.Errorf("got %v, and the context has %v", err, ctx.Err())
	}
}

func TestNewsReachesOtherRunnersUntilTheyStopListening(t *testing.T) {
	t.Parallel()
	here, there := twoRunners(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	before := there.Conn.NumSubscriptions()
	news, err := there.News(ctx, "alder")
	if err := errors.Join(err, there.Conn.FlushTimeout(time.Minute)); err != nil {
		t.Fatal(err)
	}
	here.Announce("alder")
	testenv.Receive(t, "the news", news)
	stop()
	testenv.Eventually(t, "the subscription ends", func() bool { return there.Conn.NumSubscriptions() == before })
}
