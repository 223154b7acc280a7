package mcchatagent_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/service/servicetest"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	mcchatagent "github.com/waygate/waygate/services/mc-chat-agent"
)

var (
	definition = service.Definition{Name: "mc-chat-agent", Run: mcchatagent.Run, Doctor: mcchatagent.Doctor}
	address    = wire.Address{Game: "mc", Instance: wire.DefaultInstance, Service: "mc-chat-agent"}
)

// speaker is a chat event without its message.
type speaker struct {
	Player      string `json:"player"`
	Operator    bool   `json:"operator"`
	Trusted     bool   `json:"trusted"`
	LateSeconds int    `json:"late_seconds"`
}

var (
	alex         = speaker{Player: "Alex", Operator: true, Trusted: true}
	deoppedAlex  = speaker{Player: "Alex", Trusted: true}
	impostorAlex = speaker{Player: "Alex", Operator: true}
	sam          = speaker{Player: "Sam", Trusted: true}
	kim          = speaker{Player: "Kim", Trusted: true}
)

// secret is what the commands "secret" and "secret error" give, marked as private.
const secret = "1234 56 -789"

type sent struct{ Player, Text string }

// rig runs the agent on a real hub. Services may not import each other, so a
// spoke with mc-rcon's contracts takes its place; e2e has the real one.
type rig struct {
	hubtest.Client
	servicetest.Running
	t        *testing.T
	hub      *hubtest.Hub
	game     *spoke.Spoke
	model    *model.Server
	settings config.Settings

	mu       sync.Mutex
	messages []sent
	commands []string          // each with its caller and role
	callers  []proto.Principal // of the commands
	stallOn  string            // a message with this text is shown, but its call does not return
}

func TestMain(m *testing.M) {
	testenv.OverlapWaits()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startModel(t *testing.T, script model.Script) *model.Server {
	t.Helper()
	api, err := model.Start(script)
	must(t, err)
	t.Cleanup(func() {
		api.Stop()
		if rejected := api.Rejected(); len(rejected) > 0 {
			t.Errorf("the API rejected requests: %q", rejected)
		}
	})
	return api
}

func start(t *testing.T, script model.Script, settings config.Settings) *rig {
	t.Helper()
	t.Parallel()
	return startWith(t, startModel(t, script), settings)
}

func startWith(t *testing.T, api *model.Server, settings config.Settings) *rig {
	t.Helper()
	r := &rig{t: t, hub: hubtest.Start(t), model: api, settings: config.Settings{"AI_QUESTIONS_PER_MINUTE": "0"}}
	maps.Copy(r.settings, r.model.Settings())
	maps.Copy(r.settings, settings)
	r.game = r.serve("mc", "mc-rcon", r.handleGame)
	r.startAgent()
	return r
}

func (r *rig) serve(game, name string, register func(*spoke.Spoke)) *spoke.Spoke {
	s := spoke.New(spoke.Config{Game: game, Service: name, Conn: r.hub.Connect(bus.Identity{Service: name}), Logger: r.hub.Logger})
	register(s)
	hubtest.Go(r.t, s.Run)
	r.hub.Client(wire.Address{Game: game, Instance: wire.DefaultInstance, Service: name})
	return s
}

func (r *rig) handleGame(s *spoke.Spoke) {
	spoke.Handle(s, proto.Contract("mc", "send_message"), func(ctx context.Context, _ *spoke.Call, in sent) (any, error) {
		r.mu.Lock()
		r.messages = append(r.messages, in)
		stall := r.stallOn != "" && strings.Contains(in.Text, r.stallOn)
		r.mu.Unlock()
		if stall {
			<-ctx.Done()
		}
		return map[string]any{"messages": 1}, nil
	})
	spoke.Handle(s, proto.Contract("mc", "run_command"), func(ctx context.Context, call *spoke.Call, in struct{ Command string }) (any, error) {
		if strings.HasPrefix(in.Command, "kick ") {
			if err := call.Require(ctx, spoke.Admin); err != nil {
				return nil, err
			}
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.commands = append(r.commands, in.Command+" by "+call.Caller+" with "+string(call.Role))
		r.callers = append(r.callers, call.Principal())
		if strings.HasPrefix(in.Command, "secret") {
			call.MarkPrivate()
		}
		switch in.Command {
		case "secret":
			return map[string]any{"output": secret}, nil
		case "secret error":
			return nil, spoke.Errorf(spoke.NotFound, "nothing is at %s", secret)
		case "flood":
			return map[string]any{"output": strings.Repeat("钻石", 50_000)}, nil
		}
		return map[string]any{"output": "ran " + in.Command}, nil
	})
	spoke.Handle(s, proto.Contract("mc", "server_status"), func(context.Context, *spoke.Call, struct{}) (any, error) {
		return map[string]any{"players": map[string]any{"names": []string{"Alex", "Sam", "Kim"}}}, nil
	})
	// The tests that list the model's tools show that a script's own tool is not among them.
	findItems := `{"name":"find_items","description":"A script.","role":"read","inputSchema":{"type":"object"},"outputSchema":{"type":"object"}}`
	spoke.Handle(s, []byte(findItems), func(context.Context, *spoke.Call, struct{}) (any, error) { return struct{}{}, nil })
	spoke.Handle(s, proto.Contract("mc", "recent_log"), func(context.Context, *spoke.Call, struct{}) (any, error) {
		r.t.Error("a tool for admins was called")
		return struct{}{}, nil
	})
}

func (r *rig) startAgent() {
	r.t.Helper()
	r.Running = servicetest.Start(r.t, r.hub, definition, bus.Identity{}, r.settings)
	r.Client = r.hub.Client(address)
}

func (r *rig) restart() {
	r.t.Helper()
	r.Stop()
	r.startAgent()
}

func (r *rig) say(who speaker, message string) {
	r.t.Helper()
	data := struct {
		speaker
		Message string `json:"message"`
	}{who, message}
	event := spoke.Event{Kind: "chat", ID: wire.NewID(), Data: data}
	testenv.Eventually(r.t, "the hub takes an event", func() bool { return r.game.Emit(r.t.Context(), event) == nil })
}

// ask waits until the question has ended, and returns what chat showed meanwhile.
func (r *rig) ask(who speaker, question string) string {
	r.t.Helper()
	ended, before := r.metric("questions_total"), len(r.chat())
	r.say(who, "ai "+question)
	r.waitForQuestions(ended + 1)
	return strings.Join(r.chat()[before:], "\n")
}

func (r *rig) waitForQuestions(ended float64) {
	r.t.Helper()
	testenv.Eventually(r.t, "the questions have ended", func() bool { return r.metric("questions_total") >= ended })
}

func (r *rig) sent() []sent {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.messages)
}

// chat leaves out the line for a slow answer, which a busy machine can cause.
func (r *rig) chat() (texts []string) {
	for _, message := range r.sent() {
		if !strings.HasSuffix(message.Text, "Thinking...") {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

func (r *rig) ran() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.commands)
}

func (r *rig) lastRequest() model.Request {
	requests := r.model.Requests()
	return requests[len(requests)-1]
}

// metric sums the counters of a waygate_chat_ metric that have all the label values.
func (r *rig) metric(name string, labels ...string) (sum float64) {
	families, err := r.Env.Metrics.Gather()
	must(r.t, err)
	for _, family := range families {
		for _, series := range family.Metric {
			matches := 0
			for _, label := range series.Label {
				if slices.Contains(labels, label.GetValue()) {
					matches++
				}
			}
			if family.GetName() == "waygate_chat_"+name && matches == len(labels) {
				sum += series.GetCounter().GetValue()
			}
		}
	}
	return sum
}

func (r *rig) wantMetric(want float64, name string, labels ...string) {
	r.t.Helper()
	if got := r.metric(name, labels...); got != want {
		r.t.Errorf("%s%v is %v, want %v", name, labels, got, want)
	}
}

func (r *rig) status() string {
	r.t.Helper()
	return string(r.MustCall("get_ai_chat_status", nil, nil).Result)
}

func (r *rig) waitForState(state wire.Health, detail string) {
	r.t.Helper()
	testenv.Eventually(r.t, "the agent says "+detail, func() bool {
		s := r.hub.Spoke(address)
		return s.State == state && strings.Contains(s.Detail, detail)
	})
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.3000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("do not want %q in:\n%.3000s", part, text)
		}
	}
}

// gated is an obedient model that holds each question ending in "slow" until release is closed.
func gated(release <-chan struct{}) model.Script {
	return func(ctx context.Context, request model.Request) model.Reply {
		if strings.HasSuffix(request.Question(), "slow") {
			select {
			case <-release:
			case <-ctx.Done():
			}
		}
		return model.Obedient(ctx, request)
	}
}

func (r *rig) waitForRequests(count int) {
	r.t.Helper()
	testenv.Eventually(r.t, "the model has been asked", func() bool { return len(r.model.Requests()) >= count })
}
