package approval_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
	"github.com/waygate/waygate/services/mcp-front/internal/audit"
	"github.com/waygate/waygate/services/mcp-front/internal/gateway/approval"
)

var (
	address = wire.Address{Game: "test", Instance: wire.DefaultInstance, Service: "test"}
	boss    = access.Principal{Token: admin.Token{Name: "boss", Role: proto.Admin}}
)

// rig is a real spoke on a real hub, with the stores of two fronts.
type rig struct {
	*approval.Store
	t      *testing.T
	game   *testgame.Game
	conn   *nats.Conn // the spoke's
	writer hubtest.Client
	asked  atomic.Int64
	ahead  atomic.Int64 // how far the stores' clock is ahead
}

func start(t *testing.T) *rig {
	t.Parallel()
	hub := hubtest.Start(t)
	r := &rig{t: t, conn: hub.Connect(bus.Identity{Service: "test"})}
	for range 2 {
		conn := hub.Connect(bus.Identity{Service: wire.FrontService})
		bucket, err := service.OpenBucket(t.Context(), conn, hubstore.FrontBucket.Name, hub.Logger)
		r.want(err, "")
		tokenBucket, err := service.OpenBucket(t.Context(), conn, hubstore.TokenBucket.Name, hub.Logger)
		r.want(err, "")
		tokens, err := access.NewTokenStore(t.Context(), conn, tokenBucket, nil, t.TempDir(), true, hub.Logger)
		r.want(err, "")
		r.Store = approval.New(approval.Config{
			Conn: conn, Bucket: bucket, Tokens: tokens, Audit: audit.New(conn, hub.Logger), Logger: hub.Logger, BaseURL: "https://games.example.org",
			Asked: func(context.Context, admin.Approval, string) { r.asked.Add(1) },
			Now:   func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) },
		})
		r.want(r.Serve(t.Context()), "")
	}
	r.game = testgame.New(spoke.Config{Game: "test", Conn: r.conn, Logger: hub.Logger})
	spoke.Handle(r.game.Spoke, testgame.Contract("rise", spoke.Write, false), func(ctx context.Context, call *spoke.Call, _ struct{}) (testgame.Answer, error) {
		return testgame.Answer{}, call.Require(ctx, spoke.Admin)
	})
	hubtest.Go(t, r.game.Run)
	r.writer = hub.Client(address).As(proto.Write)
	return r
}

func (r *rig) want(err error, code proto.Code) {
	r.t.Helper()
	if proto.CodeOf(err) != code {
		r.t.Fatalf("got %s: %v; want the code %q", proto.CodeOf(err), err, code)
	}
}

// call expects a code, and returns the id of the approval that the call waits for, if any.
func (r *rig) call(c hubtest.Client, tool, arguments string, code proto.Code) string {
	r.t.Helper()
	_, err := c.Call(r.t.Context(), tool, arguments)
	r.want(err, code)
	waiting := proto.ApprovalOf(err)
	if waiting == nil {
		return ""
	}
	if waiting.URL != "https://games.example.org/-/approvals/"+waiting.ID || !strings.Contains(err.Error(), waiting.URL) {
		r.t.Errorf("the link is %q, in: %v", waiting.URL, err)
	}
	return waiting.ID
}

func (r *rig) decide(id string, approve bool, code proto.Code) {
	r.t.Helper()
	_, err := r.Decide(r.t.Context(), boss, admin.Decision{ID: id, Approve: approve})
	r.want(err, code)
}

func (r *rig) count(what string, got *atomic.Int64, want int64) {
	r.t.Helper()
	if got.Load() != want {
		r.t.Fatalf("%s: %d, want %d", what, got.Load(), want)
	}
}

func TestAnApprovalCoversOneCallerAndItsExactArgumentsOnce(t *testing.T) {
	r := start(t)
	const arguments = `{"text":"Sam <&>","repeat":1}`
	id := r.call(r.writer, "purge", arguments, proto.ApprovalRequired)
	if again := r.call(r.writer, "purge", arguments, proto.ApprovalRequired); again != id {
		t.Errorf("asking again made the request %s beside %s", again, id)
	}
	r.count("notifications", &r.asked, 1)
	r.decide(strings.ToUpper(id), true, "")
	r.decide(id, true, "")

	other, namesake := r.writer, r.writer.InChat(proto.Player{Name: "Alex", Verified: true, Operator: true}).As(proto.Write)
	other.Caller, namesake.Caller = "other", r.writer.Caller
	r.call(other, "purge", arguments, proto.ApprovalRequired)
	r.call(namesake, "purge", arguments, proto.ApprovalRequired)
	r.call(r.writer, "purge", `{"text":"Kim","repeat":1}`, proto.ApprovalRequired)
	r.call(r.writer, "rise", arguments, proto.ApprovalRequired)
	r.call(r.writer.As(proto.Read), "purge", arguments, proto.Forbidden)
	r.count("calls that ran", &r.game.Pokes, 0)

	// The same arguments in another spelling race through both fronts.
	var racing sync.WaitGroup
	for range 8 {
		racing.Go(func() { _, _ = r.writer.Call(t.Context(), "purge", `{ "repeat": "1", "text": "Sam \u003c&>" }`) })
	}
	racing.Wait()
	r.count("calls that ran", &r.game.Pokes, 1)
	if next := r.call(r.writer, "purge", arguments, proto.ApprovalRequired); next == id {
		t.Error("the used request was offered again")
	}
	r.decide(id, false, proto.Conflict)

	want := map[string]int{
		"test purge approval_required": 2, "boss approvals approve started": 1, "boss approvals approve ok": 1, "test purge started": 1, "test purge ok": 1,
	}
	testenv.Eventually(t, fmt.Sprint("the audit log shows ", want), func() bool {
		got := map[string]int{}
		for _, record := range r.writer.Audit() {
			if record.Approval == id {
				got[record.Caller+" "+record.Tool+" "+record.Outcome]++
			}
		}
		return maps.Equal(got, want)
	})
}

func TestAnUnusedApprovalCanBeWithdrawn(t *testing.T) {
	r := start(t)
	id := r.call(r.writer, "purge", `{}`, proto.ApprovalRequired)
	r.decide(id, true, "")
	r.decide(id, false, "")
	r.decide(id, true, proto.Conflict)
	r.call(r.writer, "purge", `{}`, proto.Forbidden)
	r.count("calls that ran", &r.game.Pokes, 0)
}

func TestOnlyWritersAndOperatorsInChatMayAsk(t *testing.T) {
	r := start(t)
	r.call(r.writer.As(proto.Read), "purge", `{}`, proto.Forbidden)
	r.call(r.writer.As(proto.Read), "poke", `{}`, proto.Forbidden)
	r.call(r.writer.InChat(proto.Player{Name: "Sam", Verified: true}).As(proto.Write), "purge", `{}`, proto.Forbidden)
	r.call(r.writer.InChat(proto.Player{Name: "Alex", Verified: true, Operator: true}), "purge", `{}`, proto.Forbidden)
	r.call(r.writer.For("sam"), "purge", `{}`, proto.Forbidden)
	_, err := r.writer.Read(t.Context(), "secret")
	r.want(err, proto.Forbidden)
	r.call(r.writer, "purge", `{"wrong":1}`, proto.InvalidArguments)
	r.call(r.writer, "purge", `{"text":""}`, proto.InvalidArguments)
	r.call(r.writer, "purge", `{"text":"`+strings.Repeat("x", wire.MaxApprovalArgumentBytes)+`"}`, proto.TooLarge)
	r.count("notifications", &r.asked, 0)

	id := r.call(r.writer, "echo", `{"need":"admin"}`, proto.ApprovalRequired)
	for _, token := range []admin.Token{
		{Role: proto.Write}, {Role: proto.Admin, ApproveWrites: true}, {Role: proto.Admin, Game: "mc"}, {Role: proto.Admin, Game: "test", Instance: "other"},
	} {
		_, err := r.Decide(t.Context(), access.Principal{Token: token}, admin.Decision{ID: id, Approve: true})
		r.want(err, proto.NotFound)
		if list, _ := r.List(t.Context(), access.Principal{Token: token}); len(list) > 0 {
			t.Errorf("%+v is shown %+v", token, list)
		}
	}
	r.call(r.writer, "echo", `{"need":"admin"}`, proto.ApprovalRequired)
}

func TestRequestsExpireAndCannotFlood(t *testing.T) {
	r := start(t)
	denied := r.call(r.writer, "purge", `{"repeat":1}`, proto.ApprovalRequired)
	r.decide(denied, false, "")
	r.decide(denied, true, proto.Conflict)
	r.call(r.writer, "purge", `{"repeat":1}`, proto.Forbidden)

	r.decide(r.call(r.writer, "purge", `{"repeat":2}`, proto.ApprovalRequired), true, "")
	r.ahead.Add(int64(16 * time.Minute))
	ignored := r.call(r.writer, "purge", `{"repeat":2}`, proto.ApprovalRequired)
	r.ahead.Add(int64(31 * time.Minute))
	r.decide(ignored, true, proto.Conflict)

	for i := range 3 { // The denied and the ignored request count too.
		r.call(r.writer, "purge", fmt.Sprintf(`{"repeat":%d}`, i+1), proto.ApprovalRequired)
	}
	r.call(r.writer, "purge", `{"repeat":9}`, proto.Busy)
	many := r.writer
	for i := range 15 {
		many.Caller = fmt.Sprint("token-", i)
		r.call(many, "purge", `{}`, proto.ApprovalRequired)
	}
	many.Caller = "last"
	r.call(many, "purge", `{}`, proto.Busy)
	r.count("notifications", &r.asked, 21)
	r.count("calls that ran", &r.game.Pokes, 0)

	r.ahead.Add(int64(3 * time.Hour))
	r.call(r.writer, "purge", `{"repeat":9}`, proto.ApprovalRequired)
	if keys, err := r.Bucket.Keys(t.Context()); len(keys) != 1 {
		t.Errorf("old requests still take room: %v, %v", keys, err)
	}
}

func TestAnApprovalForAWriteDoesNotGiveAdmin(t *testing.T) {
	r := start(t)
	careful := r.writer.As(proto.Read)
	careful.ApproveWrites = true
	r.decide(r.call(careful, "rise", `{}`, proto.ApprovalRequired), true, "")
	r.decide(r.call(careful, "rise", `{}`, proto.ApprovalRequired), true, "")
	r.call(careful, "rise", `{}`, "")
}

func TestASpokeWhoseAnswerWasLostGetsItAgain(t *testing.T) {
	r := start(t)
	ask := func(attempt string, want wire.ApprovalState) string {
		t.Helper()
		call := &wire.ApprovalCall{Tool: "purge", Arguments: []byte(`{ "a": 1 }`), Caller: "test", Needed: proto.Admin}
		answer, err := rpc.AskApproval(t.Context(), r.conn, address, wire.ApprovalRequest{Call: call, Attempt: attempt})
		if err != nil || answer.State != want {
			t.Fatalf("attempt %s: got %+v, %v; want %s", attempt, answer, err, want)
		}
		return answer.ID
	}
	r.decide(ask("first", wire.ApprovalPending), true, "")
	ask("second", wire.ApprovalUsed)
	ask("second", wire.ApprovalUsed)
	ask("third", wire.ApprovalPending)
}
