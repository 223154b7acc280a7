package mcpfront_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
)

// Each test here is for something that mcp-go does by default, and a front must not.

func TestOlderClientsDoNotShareASession(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	a, b := r.client(legacy, ""), r.client(legacy, "")
	streams := []response{a.listen(), b.listen()}
	r.addGame("other", "other", "default")
	for _, stream := range streams {
		r.next(stream, "notifications/tools/list_changed")
	}

	call := a.startCall(t.Context(), "test_wait", "{}")
	testenv.Receive(t, "the call", r.game.Waiting)
	b.send(t.Context(), "notifications/cancelled", `"requestId":1`).last()
	r.game.Release <- struct{}{}
	contains(t, textOf(call.last()), `"role":"admin"`)

	a.startCall(t.Context(), "test_wait", "{}")
	testenv.Receive(t, "the second call", r.game.Waiting)
	a.send(t.Context(), "notifications/cancelled", `"requestId":1`).last()
	equal(t, "its own client's cancellation", testenv.Receive(t, "the cancellation", r.game.Interrupted), context.Canceled)
}

func TestNobodyCanCancelAModernClientsCall(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	call := r.client(modern, "").startCall(t.Context(), "test_wait", "{}")
	testenv.Receive(t, "the call", r.game.Waiting)
	for _, other := range []client{r.client(modern, ""), {rig: r, path: "/mcp", revision: legacy}} {
		equal(t, "status", other.send(t.Context(), "notifications/cancelled", `"requestId":1`).status, http.StatusAccepted)
	}
	r.game.Release <- struct{}{}
	contains(t, textOf(call.last()), `"role":"admin"`)

	ctx, hangUp := context.WithCancel(t.Context())
	r.client(modern, "").startCall(ctx, "test_wait", "{}")
	testenv.Receive(t, "the second call", r.game.Waiting)
	hangUp()
	equal(t, "hanging up", testenv.Receive(t, "the cancellation", r.game.Interrupted), context.Canceled)
}

func testAForeignHostOrOriginIsRefusedOnEveryRoute(t *testing.T, r *rig) {
	const poke = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"test_poke"}}`
	session := r.client(legacy, "").session
	for _, header := range [][]string{{"Origin", "http://evil.example"}, {"Origin", "null"}, {"Origin", "http://localhost:1"}, {"Host", "evil.example"}} {
		answer := r.do(t.Context(), http.MethodPost, "/mcp", strings.NewReader(poke), append(header, "Mcp-Session-Id", session)...)
		equal(t, fmt.Sprint(header), answer.status, http.StatusForbidden)
		for _, path := range []string{"/", "/mcp/test", "/test/score", "/metrics", "/healthz"} {
			equal(t, fmt.Sprint(header, path), r.get(path, "", header...).status, http.StatusForbidden)
		}
	}
	equal(t, "calls that ran", r.game.Pokes.Load(), 0)
	own := r.get("/test/score", "", "Origin", "http://"+r.front.Addr)
	equal(t, "its own origin", own.status, http.StatusOK)
	equal(t, "CORS", own.header.Get("Access-Control-Allow-Origin"), "")
}

// announce plays a spoke that was not written with pkg/spoke.
func (r *rig) announce(game, contract string) {
	r.t.Helper()
	conn := r.hub.Connect(bus.Identity{Service: game})
	if _, err := conn.Request(wire.Catalog.Subject(game, "default", game), []byte(`{"v":1,"tools":[`+contract+`]}`), wire.DefaultTimeout); err != nil {
		r.t.Fatal(err)
	}
}

// answerRaw has that spoke answer each call with the next body sent to it.
func (r *rig) answerRaw(game string) chan<- string {
	r.t.Helper()
	conn, bodies := r.hub.Connect(bus.Identity{Service: game}), make(chan string, 1)
	_, err := conn.Subscribe(wire.Calls.Subject(game, "default", "echo", "*"), func(msg *nats.Msg) { _ = msg.Respond([]byte(<-bodies)) })
	if err := errors.Join(err, conn.Flush()); err != nil {
		r.t.Fatal(err)
	}
	hubtest.Go(r.t, func(ctx context.Context) error {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			_ = conn.Publish(wire.Beats.Subject(game, "default", game), []byte(`{"process":"P","state":"ready"}`))
		}
		return nil
	})
	return bodies
}

func TestABadManifestHarmsNoOtherGame(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	c := r.client(modern, "")
	before := c.list("tools")
	good := string(testgame.Contract("echo", spoke.Read, true))
	const text = `"text":{"type":"string"}`
	for game, bad := range map[string]struct{ old, new, reason string }{
		"uncompilable": {text, `"text":{"type":"text"}`, "does not compile"},
		"fileref":      {text, `"text":{"$ref":"file:///nowhere.json"}`, "$ref is not allowed"},
		"malformed":    {text, `"text":{`, "not a JSON object"},
		"badname":      {`"echo"`, `"two words"`, "lower-case letters"},
		"header":       {text, `"text":{"type":"string","x-mcp-header":"a b"}`, "x-mcp-header"},
	} {
		r.announce(game, strings.Replace(good, bad.old, bad.new, 1))
		testenv.Eventually(t, game+" is rejected", func() bool {
			_, status, _ := strings.Cut(c.call("hub_status", "{}"), `"game":"`+game+`"`)
			status, _, _ = strings.Cut(status, `"tools"`)
			return strings.Contains(status, `"state":"rejected"`) && strings.Contains(status, bad.reason)
		})
	}
	equal(t, "tools", c.list("tools"), before)
	contains(t, c.call("test_echo", `{"text":[7]}`), "invalid_arguments: ", "want string")
	r.stop()
	r.startFront(nil)
	equal(t, "tools after a restart", c.list("tools"), before)
}

// rawEcho serves the tool raw_echo, which answers with what is sent to replies.
func (r *rig) rawEcho() (_ client, replies chan<- string) {
	r.announce("raw", string(testgame.Contract("echo", spoke.Read, true)))
	replies = r.answerRaw("raw")
	c := r.client(modern, "")
	testenv.Eventually(r.t, "it is listed", func() bool {
		return strings.Contains(c.list("tools"), "raw_echo") && !strings.Contains(c.call("hub_status", "{}"), "offline")
	})
	return c, replies
}

func TestAMalformedResultIsAnErrorNotAnEmptyResponse(t *testing.T) {
	t.Parallel()
	c, replies := newRig(t, nil).rawEcho()
	for _, body := range []string{`{"text":`, `[1]`, ``, "{\"text\":\"\xff\"}"} {
		replies <- body
		contains(t, c.call("raw_echo", "{}"), "internal: ", "not a JSON object")
	}
	replies <- "{\n  \"text\": \"pretty\"\n}"
	contains(t, c.call("raw_echo", "{}"), "pretty")
}

func testAContractIsServedAsWritten(t *testing.T, r *rig) {
	var list struct{ Tools []json.RawMessage }
	if err := json.Unmarshal(r.clientAt("/mcp/test", modern, "").send(t.Context(), "tools/list", "").last()["result"], &list); err != nil {
		t.Fatal(err)
	}
	equal(t, "the tool", string(list.Tools[len(list.Tools)-1]), `{"annotations":{"readOnlyHint":true},"description":"A test tool.",`+
		`"inputSchema":{"type":"object","additionalProperties":false,"properties":{"text":{"type":"string"},"repeat":{"type":"integer"},"picture":{"type":"boolean"},`+
		`"need":{"type":"string"},"fail":{"type":"string"},"instance":{"type":"string","description":"Which server, if there are several."}}},`+
		`"name":"wait","outputSchema":{"type":"object","required":["text"]}}`)
}

func TestResourceUpdatesReachOnlyThoseWhoAskedAndMayKnow(t *testing.T) {
	t.Parallel()
	const score, secret, updated = "waygate://osrs/default/score", "waygate://osrs/default/secret", "notifications/resources/updated"
	const marker = "waygate://osrs/default/marker"
	for _, revision := range []string{legacy, modern} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nil)
			osrs := r.addGame("osrs", "osrs-state", "default", "marker")
			operator, sam := r.token("operator", "admin", "", "", ""), r.token("sam", "read", "", "", "sam")
			streams := map[string]response{
				"score score secret marker": r.client(revision, operator).listen(score, secret, marker),
				"score marker":              r.client(revision, sam).listen(score, secret, marker),
				"marker":                    r.client(revision, operator).listen(marker),
			}
			if revision == legacy {
				left := r.client(revision, operator)
				streams["secret marker"] = left.listen(score, secret, marker)
				left.send(t.Context(), "resources/unsubscribe", `"uri":"`+score+`"`).last()
			}
			osrs.ResourceChanged("score", "kim")
			osrs.ResourceChanged("score", "sam")
			osrs.ResourceChanged("secret", "sam")
			osrs.ResourceChanged("marker", "sam")

			for want, stream := range streams {
				var got []string
				for len(got) == 0 || got[len(got)-1] != "marker" {
					var params struct{ URI string }
					_ = json.Unmarshal([]byte(r.next(stream, updated)), &params)
					got = append(got, strings.TrimPrefix(params.URI, "waygate://osrs/default/"))
				}
				equal(t, "notices", strings.Join(got, " "), want)
			}
		})
	}
}
