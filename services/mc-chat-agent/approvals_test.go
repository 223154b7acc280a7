package mcchatagent_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
)

// approvals takes the front's place, as services may not import each other; e2e has the
// real one. The id of a request is the name in its command, such as Sam in "kick Sam".
type approvals struct {
	mu     sync.Mutex
	states map[string]wire.ApprovalState
}

func (r *rig) serveApprovals() *approvals {
	a := &approvals{states: map[string]wire.ApprovalState{}}
	conn := r.hub.Connect(bus.Identity{Service: wire.FrontService})
	_, err := conn.Subscribe(wire.Approvals.All(), func(msg *nats.Msg) {
		a.mu.Lock()
		defer a.mu.Unlock()
		var request wire.ApprovalRequest
		_ = json.Unmarshal(msg.Data, &request)
		if request.Call != nil {
			request.ID = strings.TrimPrefix(request.Call.ArgumentLines()[0], "command: kick ")
			if a.states[request.ID] == wire.ApprovalApproved {
				a.states[request.ID] = wire.ApprovalUsed
			} else {
				a.states[request.ID] = wire.ApprovalPending
			}
		}
		answer := wire.ApprovalAnswer{State: a.states[request.ID], Role: "admin"}
		answer.ID, answer.URL = request.ID, "https://games.example.org/-/approvals/"+request.ID
		body, _ := json.Marshal(answer)
		_ = msg.Respond(body)
	})
	must(r.t, err)
	bus.AwaitSubscriptions(conn)
	return a
}

func TestTheAgentCarriesOnAfterAnApprovalAndARestart(t *testing.T) {
	// After the approval, this model first repeats the call and then does the rest.
	r := start(t, func(ctx context.Context, request model.Request) model.Reply {
		if strings.HasPrefix(request.Question(), "[Waygate]") && len(request.Results()) == 0 {
			return model.Reply{Calls: slices.Concat(model.Use("run_command", `{"command": "kick Sam"}`).Calls, model.Use("run_command", `{"command":"list"}`).Calls)}
		}
		return model.Obedient(ctx, request)
	}, nil)
	front := r.serveApprovals()
	has(t, r.ask(sam, `call run_command {"command":"kick Alex"}`), "forbidden")
	for _, name := range []string{"Sam", "Sam", "Kim", "Lee", "Max"} {
		answer := r.ask(alex, `call run_command {"command":"kick `+name+`"}`)
		has(t, answer, "approval_required", "waiting for an admin")
		lacks(t, answer, "games.example.org")
	}
	equal(t, len(r.ran()), 0)
	has(t, r.lastRequest().System.Text(), "an admin is then asked to approve it")

	r.Stop()
	front.mu.Lock()
	front.states = map[string]wire.ApprovalState{"Sam": wire.ApprovalApproved, "Kim": wire.ApprovalDenied, "Lee": wire.ApprovalExpired, "Max": wire.ApprovalUsed}
	front.mu.Unlock()
	before := len(r.sent())
	r.startAgent()
	testenv.Eventually(t, "Alex has heard of each call", func() bool { return strings.Contains(strings.Join(r.chat(), "\n"), "kick Max), and it was started") })
	has(t, strings.Join(r.chat(), "\n"),
		"An admin approved run_command (command: kick Sam), and I ran it.", "already been run", "ran list",
		"An admin denied run_command (command: kick Kim)", "Nobody approved run_command (command: kick Lee) in time")
	has(t, r.lastRequest().Question(), "ran kick Sam")
	for _, message := range r.sent()[before:] {
		equal(t, message.Player, "Alex")
	}

	r.restart()
	has(t, r.ask(alex, "hello"), "You said")
	equal(t, strings.Count(strings.Join(r.chat(), "\n"), "kick Sam), and"), 1)
	equal(t, r.ran(), []string{"kick Sam by mc-chat-agent:Alex with write", "list by mc-chat-agent:Alex with write"})
}
