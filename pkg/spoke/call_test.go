package spoke_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
)

func TestConcurrentCallersEachGetTheirOwnAnswer(t *testing.T) {
	g := start(t, spoke.Config{})
	var callers sync.WaitGroup
	for i := range 100 {
		callers.Go(func() {
			reply, err := g.Call(t.Context(), "echo", fmt.Sprintf(`{"text":"<%d>","picture":%t}`, i, i%2 == 0))
			want := fmt.Sprintf(`{"text":"<%d>","caller":"test","role":"admin"}`, i)
			if err != nil || string(reply.Result) != want || bytes.Equal(reply.PNG, testgame.PNG) != (i%2 == 0) {
				t.Errorf("got %s, %q, %v; want %s", reply.Result, reply.PNG, err, want)
			}
		})
	}
	callers.Wait()
}

func TestFailuresHaveACodeAndLeaveTheSpokeRunning(t *testing.T) {
	t.Parallel()
	g := start(t, spoke.Config{})
	for _, c := range []struct {
		arguments string
		code      proto.Code
		message   string
	}{
		{`{"text":[]}`, proto.InvalidArguments, "text: got array, want string"},
		{`{"txet":""}`, proto.InvalidArguments, "it takes fail, need, picture, repeat, text"},
		{`{"repeat":1e30}`, proto.InvalidArguments, "repeat: number 1e30 is not a plain int"},
		{`{"text":`, proto.InvalidArguments, "not valid JSON"},
		{`[]`, proto.InvalidArguments, "want object"},
		{`{"fail":"not_found","text":"no such player"}`, proto.NotFound, "wrapped: no such player"},
		{`{"fail":"plain","text":"trouble"}`, proto.Failed, "plain trouble"},
		{`{"fail":"panic","text":"a secret"}`, proto.Internal, "the log of test has the detail"},
		{`{"text":"12345678","repeat":1048576}`, proto.TooLarge, "the limit is 8388608"},
		{`{"text":"` + strings.Repeat("x", 9<<20) + `"}`, proto.TooLarge, "the hub's limit"},
	} {
		_, err := g.Call(t.Context(), "echo", c.arguments)
		wantError(t, err, c.code, c.message)
		if strings.Contains(err.Error(), "a secret") {
			t.Errorf("a panic's value reached the caller: %v", err)
		}
	}
	g.MustCall("echo", `{"text":"12345678","repeat":1e6}`, nil)
}

func TestRolesAreCheckedAndAudited(t *testing.T) {
	g := start(t, spoke.Config{})
	g.As(spoke.Read).MustCall("echo", nil, nil)
	g.As(spoke.Write).MustCall("poke", `{"text":"a"}`, nil)
	g.As(spoke.Write).MustCall("echo", `{"need":"write"}`, nil)
	_, err := g.As(spoke.Write).Call(t.Context(), "purge", nil)
	wantError(t, err, proto.Forbidden, "needs the admin role", "has write")
	_, err = g.As(spoke.Read).Call(t.Context(), "echo", `{"need":"write"}`)
	wantError(t, err, proto.Forbidden, "needs the write role")
	_, err = g.As("root").Call(t.Context(), "poke", nil)
	wantError(t, err, proto.Forbidden)
	_, err = g.For("sam").Call(t.Context(), "poke", nil)
	wantError(t, err, proto.Forbidden, "an owner cannot")
	_, err = g.As(spoke.Write).Read(t.Context(), "secret")
	wantError(t, err, proto.Forbidden)

	want := []string{
		`poke write>write started {"text":"a"}`, `poke write>write ok {"text":"a"}`,
		`echo write>write started {"need":"write"}`, `echo write>write ok {"need":"write"}`,
		`purge write>admin forbidden {}`, `echo read>write forbidden {"need":"write"}`,
		`poke root>write forbidden `, `poke write>write forbidden `, `secret write>admin forbidden `,
	}
	testenv.Eventually(t, "the audit log is complete", func() bool { return len(g.Audit()) >= len(want) })
	var got []string
	for _, r := range g.Audit() {
		got = append(got, fmt.Sprintf("%s %s>%s %s %s", r.Tool, r.Role, r.Needed, r.Outcome, r.Arguments))
	}
	if diff := cmp.Diff(want, got); diff != "" || g.Pokes.Load() != 1 {
		t.Errorf("%d pokes; audit log (-want +got):\n%s", g.Pokes.Load(), diff)
	}
}

func TestProgressArrivesBeforeTheResult(t *testing.T) {
	g := start(t, spoke.Config{})
	var reports []wire.ProgressReport
	g.Progress = func(report wire.ProgressReport) { reports = append(reports, report) }
	result := g.later(t.Context(), "wait")
	g.Release <- struct{}{}
	if err := <-result; err != nil {
		t.Fatal(err)
	}
	if want := []wire.ProgressReport{{Done: 1, Total: 2, Message: "waiting"}, {Done: 2, Total: 2, Message: "released"}}; !slices.Equal(reports, want) {
		t.Errorf("got %v, want %v", reports, want)
	}
}

func TestCancellingReachesTheHandler(t *testing.T) {
	g := start(t, spoke.Config{})
	for tool, code := range map[string]proto.Code{"wait": proto.Canceled, "hold": proto.OutcomeUnknown} {
		ctx, cancel := context.WithCancel(t.Context())
		result := g.later(ctx, tool)
		testenv.Receive(t, "the call", g.Waiting)
		cancel()
		if err := testenv.Receive(t, "the cancellation", g.Interrupted); !errors.Is(err, context.Canceled) {
			t.Errorf("the handler saw %v", err)
		}
		wantError(t, <-result, code)
	}
}

// send makes a call with a header of the test's own.
func send(t *testing.T, conn *nats.Conn, tool string, header wire.CallHeader) <-chan error {
	t.Helper()
	inbox := conn.NewInbox()
	result := make(chan error, 1)
	if _, err := conn.Subscribe(inbox, func(msg *nats.Msg) {
		_, err := wire.DecodeReply(msg)
		result <- err
	}); err != nil {
		t.Fatal(err)
	}
	if header.ID == "" {
		header.ID = wire.NewID()
	}
	if header.Role == "" {
		header.Role = spoke.Admin
	}
	if err := conn.PublishMsg(&nats.Msg{Subject: wire.Calls.Subject("test", "default", tool, string(header.Role)), Reply: inbox, Header: header.Encode()}); err != nil {
		t.Fatal(err)
	}
	return result
}

func (g table) front() *nats.Conn { return g.hub.Connect(bus.Identity{Service: wire.FrontService}) }

func TestDeadlines(t *testing.T) {
	g := start(t, spoke.Config{MaxConcurrent: 1})
	front := g.front()

	t.Run("a handler is stopped", func(t *testing.T) {
		err := testenv.Receive(t, "the reply", send(t, front, "wait", wire.CallHeader{Timeout: 50 * time.Millisecond}))
		wantError(t, err, proto.DeadlineExceeded)
		for len(g.Waiting) > 0 {
			<-g.Waiting
		}
	})
	t.Run("a call that waited too long for a slot never starts", func(t *testing.T) {
		blocker := g.later(t.Context(), "wait")
		testenv.Receive(t, "the first call", g.Waiting)
		err := testenv.Receive(t, "the reply", send(t, front, "poke", wire.CallHeader{Timeout: 50 * time.Millisecond}))
		wantError(t, err, proto.DeadlineExceeded, "nothing was done")
		g.Release <- struct{}{}
		if err := testenv.Receive(t, "the first result", blocker); err != nil {
			t.Error(err)
		}
	})
	t.Run("a call that was held up on the way never starts", func(t *testing.T) {
		beat := nextBeat(t, front)
		header := wire.CallHeader{Timeout: time.Minute, Deadlines: map[string]time.Duration{beat.Process: time.Duration(beat.UptimeMS) * time.Millisecond}}
		wantError(t, testenv.Receive(t, "the reply", send(t, front, "poke", header)), proto.DeadlineExceeded, "nothing was done")
	})
	if pokes := g.Pokes.Load(); pokes != 0 {
		t.Errorf("%d writes ran after their deadline", pokes)
	}
}

func TestConcurrencyIsBoundedAndTheExcessIsRefused(t *testing.T) {
	g := start(t, spoke.Config{MaxConcurrent: 2})
	front := g.front()
	var results []<-chan error
	for range 2 + 256 {
		results = append(results, send(t, front, "wait", wire.CallHeader{}))
	}
	wantError(t, testenv.Receive(t, "the refusal", send(t, front, "poke", wire.CallHeader{})), proto.Busy)
	testenv.Eventually(t, "two calls run", func() bool { return len(g.Waiting) >= 2 })
	if running := len(g.Waiting); running != 2 {
		t.Errorf("%d handlers run at once", running)
	}
	close(g.Release)
	for _, result := range results {
		if err := testenv.Receive(t, "a reply", result); err != nil {
			t.Fatal(err)
		}
	}
}

func TestACallWhoseReplyWouldGoOutsideAnInboxIsIgnored(t *testing.T) {
	g := start(t, spoke.Config{})
	front := g.front()
	for _, reply := range []string{"", "wg.event.test.default.forged"} {
		if err := front.PublishMsg(&nats.Msg{Subject: "wg.call.test.default.poke.admin", Reply: reply}); err != nil {
			t.Fatal(err)
		}
	}
	if err := testenv.Receive(t, "a later reply", send(t, front, "poke", wire.CallHeader{})); err != nil {
		t.Fatal(err)
	}
	g.stop()
	if pokes := g.Pokes.Load(); pokes != 1 {
		t.Errorf("%d calls ran, want 1", pokes)
	}
}

func TestCallsAreCounted(t *testing.T) {
	registry := prometheus.NewRegistry()
	g := start(t, spoke.Config{Metrics: registry})
	g.MustCall("echo", nil, nil)
	_, _ = g.As(spoke.Read).Call(t.Context(), "poke", nil)
	const want = `
# HELP waygate_spoke_calls_total Calls answered, by outcome: ok or an error code.
# TYPE waygate_spoke_calls_total counter
waygate_spoke_calls_total{game="test",game_instance="default",outcome="forbidden",service="test",tool="poke"} 1
waygate_spoke_calls_total{game="test",game_instance="default",outcome="ok",service="test",tool="echo"} 1
`
	if err := testutil.GatherAndCompare(registry, strings.NewReader(want), "waygate_spoke_calls_total"); err != nil {
		t.Error(err)
	}
}
