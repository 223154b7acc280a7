package mcpfront_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
)

// These tests change nothing, so they share one front. Starting a hub is most of a test's cost.
func TestAnUnchangedFront(t *testing.T) {
	t.Parallel()
	shared := newRig(t, nil)
	for name, test := range map[string]func(*testing.T, *rig){
		"AContractIsServedAsWritten":                  testAContractIsServedAsWritten,
		"AForeignHostOrOriginIsRefusedOnEveryRoute":   testAForeignHostOrOriginIsRefusedOnEveryRoute,
		"AMessageWithTooManyValuesIsRefusedUndecoded": testAMessageWithTooManyValuesIsRefusedUndecoded,
		"AnOwnerCannotCloseAnOpenFront":               testAnOwnerCannotCloseAnOpenFront,
		"OrdinaryCallsTakeTheShortcut":                testOrdinaryCallsTakeTheShortcut,
		"ResultsOnTheWire":                            testResultsOnTheWire,
	} {
		t.Run(name, func(t *testing.T) {
			r := *shared
			r.t = t
			test(t, &r)
		})
	}
}

func testResultsOnTheWire(t *testing.T, r *rig) {
	c := r.client(legacy, "")
	const answer = `{"text":"hi","caller":"local","role":"admin","instance":"default"}`
	for arguments, want := range map[string]string{
		`{"text":"hi"}`: fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"structuredContent":%s}`, answer, answer),
		`{"text":"hi","picture":true,"instance":"default"}`: fmt.Sprintf(`{"content":[{"type":"text","text":%q},{"type":"image","data":%q,"mimeType":"image/png"}],"structuredContent":%s}`,
			answer, base64.StdEncoding.EncodeToString(testgame.PNG), answer),
		`{"text":"no","fail":"not_found"}`: `{"_meta":{"waygate/error":"not_found"},"content":[{"type":"text","text":"not_found: wrapped: no"}],"isError":true}`,
	} {
		equal(t, arguments, string(c.startCall(t.Context(), "test_echo", arguments).last()["result"]), want)
	}
}

func TestProgressStreamsBeforeTheResult(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	for _, revision := range []string{legacy, modern} {
		call := r.client(revision, "").startCall(t.Context(), "test_wait", "{}")
		equal(t, revision, r.next(call, "notifications/progress"), `{"message":"waiting","progress":1,"progressToken":"p","total":2}`)
		r.game.Release <- struct{}{}
		contains(t, r.next(call, "notifications/progress"), `"progress":2`)
		contains(t, textOf(call.last()), `"role":"admin"`)
	}
}

func TestBadRequestsNameTheCauseAndTheFix(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.addGame("test", "test", "second")
	for _, revision := range []string{legacy, modern} {
		c := r.client(revision, "")
		contains(t, c.call("poke", "{}"), `unknown tool "poke"`, "did you mean test_poke?")
		contains(t, c.call("fly", "{}"), "list the tools again")
		contains(t, r.clientAt("/mcp/test", revision, "").call("test_poke", "{}"), "did you mean poke?")
		contains(t, c.call("test_echo", `[]`), "invalid_arguments: ", "JSON object")
		contains(t, c.call("test_echo", `null`), "several instances", "default, second")
		contains(t, c.call("test_echo", `{"instance":[]}`), "instance must be a string")
		contains(t, c.call("test_echo", `{"instance":"third.>"}`), "not_found: ", "default, second")
	}

	huge := `{"text":"` + strings.Repeat("x", 16<<20) + `"}`
	for name, body := range map[string]io.Reader{"with a length": strings.NewReader(huge), "chunked": io.MultiReader(strings.NewReader(huge)), "a byte too long": strings.NewReader(huge[:1<<20+1])} {
		answer := r.do(t.Context(), http.MethodPost, "/mcp", body)
		equal(t, name, answer.status, http.StatusRequestEntityTooLarge)
		contains(t, answer.body, "1 MiB", "send smaller")
	}
	contains(t, r.do(t.Context(), http.MethodPost, "/mcp", strings.NewReader(` [{}]`)).body, "batches are not supported")
	contains(t, r.do(t.Context(), http.MethodPost, "/mcp", strings.NewReader(`{`)).body, "not valid json")
	early := r.do(t.Context(), http.MethodPost, "/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":4,"method":"tools/list"}`))
	contains(t, fmt.Sprint(early.status, " ", early.body), "400 ", `"id":4`, "send initialize first")

	for path, want := range map[string]string{
		"/test/score?instance=second": `200 {"text":"score"`,
		"/test/score":                 `400 {"error":{"code":"invalid_arguments"`,
		"/test/scroe":                 `404 {"error":{"code":"not_found","message":"test has no resource \"scroe\"; it has: score, secret"}}`,
		"/mcp/tset":                   `404 {"error":{"code":"not_found","message":"no game called \"tset\" has connected; use /mcp, or one of: /mcp/hub, /mcp/test"}}`,
		"/sse":                        `404 {"error":{"code":"not_found","message":"there is no such route; MCP clients connect to /mcp"}}`,
	} {
		answer := r.get(path, "")
		contains(t, fmt.Sprint(answer.status, " ", answer.body), want)
	}
	equal(t, "POST to a resource", r.do(t.Context(), http.MethodPost, "/test/score", nil).status, http.StatusMethodNotAllowed)
}

func TestASessionAndItsSubscriptionsOutliveTheFront(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	c := r.client(legacy, "")
	stream := c.listen("waygate://test/default/score")
	call := r.client(modern, "").startCall(t.Context(), "test_hold", "{}")
	testenv.Receive(t, "the call", r.game.Waiting)

	go r.stop()
	stream.last() // streams end at once, and calls are let finish
	r.game.Release <- struct{}{}
	contains(t, textOf(call.last()), `"role":"admin"`)
	r.stop()

	r.startFront(nil)
	contains(t, c.call("test_echo", `{"text":"again"}`), "again")
	stream = c.listen()
	r.next(stream, "notifications/tools/list_changed")
	r.game.ResourceChanged("score", "")
	contains(t, r.next(stream, "notifications/resources/updated"), "waygate://test/default/score")
}

func TestWithoutTheHubTheFrontIsAliveButNotReady(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	c := r.client(modern, r.token("laptop", "admin", "", "", ""))
	subscriber := r.client(legacy, c.token)
	subscriber.send(t.Context(), "resources/subscribe", `"uri":"waygate://test/default/score"`).last()
	r.hub.Stop()
	testenv.Eventually(t, "it is not ready", func() bool { return r.get("/readyz", "").status == http.StatusServiceUnavailable })
	equal(t, "liveness", r.get("/healthz", "").status, http.StatusOK)
	contains(t, c.list("tools"), "test_poke")
	contains(t, c.call("test_poke", "{}"), "unavailable: ", "hub cannot be reached")
	stream := subscriber.listen()
	r.hub.Resume()
	testenv.Eventually(t, "a stream opened meanwhile has its subscriptions", func() bool {
		r.game.ResourceChanged("score", "")
		return len(stream.messages) > 0
	})
	r.next(stream, "notifications/resources/updated")
	testenv.Eventually(t, "calls work again", func() bool { return strings.Contains(c.call("test_echo", `{"text":"back"}`), "back") })
	contains(t, r.get("/metrics", c.token).body,
		`waygate_front_calls_total{game="test",outcome="unavailable",tool="poke"} 1`, `waygate_spoke_up{game="test",game_instance="default",service="test"}`)
}

// result calls one of the hub's tools, and checks the result against its contract.
func (c client) result(tool, arguments string, into any) {
	c.t.Helper()
	text := c.call("hub_"+tool, arguments)
	var contract struct{ OutputSchema json.RawMessage }
	_ = json.Unmarshal(proto.Contract("hub", tool), &contract)
	schema, err := proto.CompileSchema(contract.OutputSchema)
	if err == nil {
		err = schema.Validate([]byte(text))
	}
	if err != nil || len(text) > 50_000 {
		c.t.Fatalf("%s gives %d bytes, %v: %.500s", tool, len(text), err, text)
	}
	_ = json.Unmarshal([]byte(text), into)
}

func TestRecentEventsPageBackwardsAndCutNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	c := r.client(modern, "")
	var want []int
	for n := range 60 {
		kind := "noise"
		if n%3 != 0 {
			kind, want = "chat", append(want, n)
		}
		if err := r.game.Emit(t.Context(), spoke.Event{Kind: kind, Data: map[string]any{"n": n, "pad": strings.Repeat("x", 4000)}}); err != nil {
			t.Fatal(err)
		}
	}
	for _, limit := range []int{7, 1000} {
		var got []int
		for cursor := ""; ; {
			var page struct {
				Events []struct{ Data struct{ N int } }
				Next   string `json:"next_cursor"`
			}
			c.result("recent_events", fmt.Sprintf(`{"game":"test","kind":"chat","limit":%d,"cursor":%q}`, limit, cursor), &page)
			for _, event := range slices.Backward(page.Events) {
				got = slices.Insert(got, 0, event.Data.N)
			}
			if cursor = page.Next; len(page.Events) > limit || cursor == "" {
				break
			}
		}
		equal(t, fmt.Sprint("limit ", limit), fmt.Sprint(got), fmt.Sprint(want))
	}
	contains(t, c.call("hub_recent_events", `{"game":"other"}`), "not_found: ")
	contains(t, c.call("hub_recent_events", `{"kind":">"}`), "invalid_arguments: ")
	contains(t, c.call("hub_recent_events", `{"cursor":"x"}`), "invalid_arguments: ", "next_cursor")
}

func TestStatusAndAuditLogShowWhatIsHappening(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	c := r.client(modern, "")
	r.game.SetStatus(spoke.Degraded, "the table wobbles")
	testenv.Eventually(t, "the status shows", func() bool {
		var status struct {
			Spokes []struct{ Game, State, Detail string }
		}
		c.result("status", "{}", &status)
		return fmt.Sprint(status.Spokes) == "[{hub ready } {test degraded the table wobbles}]"
	})

	call := c.startCall(t.Context(), "test_hold", `{"text":"`+strings.Repeat("x", 5000)+`"}`)
	testenv.Receive(t, "the call", r.game.Waiting)
	entries := func() string {
		var log struct {
			Entries []struct {
				Tool, Outcome string
				Cut           bool `json:"arguments_cut"`
			}
		}
		c.result("audit_log", `{"game":"test"}`, &log)
		return fmt.Sprint(log.Entries)
	}
	equal(t, "while it runs", entries(), "[{hold started true}]")
	r.game.Release <- struct{}{}
	call.last()
	testenv.Eventually(t, "the call is one finished entry", func() bool { return entries() == "[{hold ok true}]" })
}

// auditEntry returns a page of at most one entry of the test game.
func (c client) auditEntry(cursor string) (entries []string, next string) {
	var page struct {
		Entries []struct{ Tool, Outcome string }
		Next    string `json:"next_cursor"`
	}
	c.result("audit_log", fmt.Sprintf(`{"game":"test","limit":1,"cursor":%q}`, cursor), &page)
	for _, entry := range page.Entries {
		entries = append(entries, entry.Tool+" "+entry.Outcome)
	}
	return entries, page.Next
}

func TestACallThatEndsOnAnotherPageOfTheAuditLogIsListedOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	c := r.client(modern, "")
	hold := func() response {
		call := c.startCall(t.Context(), "test_hold", "{}")
		testenv.Receive(t, "the call", r.game.Waiting)
		return call
	}
	long := hold()
	c.call("test_poke", "{}")
	r.game.Release <- struct{}{}
	long.last()
	hold()
	c.call("test_poke", "{}")

	var got []string
	testenv.Eventually(t, "the three ends are recorded", func() bool {
		got = nil
		for cursor := ""; ; {
			entries, next := c.auditEntry(cursor)
			got = append(got, entries...)
			if cursor = next; cursor == "" {
				return strings.Count(fmt.Sprint(got), " ok") == 3
			}
		}
	})
	slices.Sort(got)
	equal(t, "the entries", strings.Join(got, ", "), "hold ok, hold started, poke ok, poke ok")
	r.game.Release <- struct{}{}
}

func TestACallThatEndsBetweenTwoPagesOfTheAuditLogIsListed(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	c := r.client(modern, "")
	held := c.startCall(t.Context(), "test_hold", "{}")
	testenv.Receive(t, "the call", r.game.Waiting)
	c.call("test_poke", "{}")

	var second string
	testenv.Eventually(t, "the poke's end is the newest entry", func() bool {
		entries, next := c.auditEntry("")
		second = next
		return slices.Equal(entries, []string{"poke ok"})
	})
	r.game.Release <- struct{}{}
	held.last()
	testenv.Eventually(t, "the held call's end is recorded", func() bool {
		entries, _ := c.auditEntry("")
		return slices.Equal(entries, []string{"hold ok"})
	})
	entries, _ := c.auditEntry(second)
	equal(t, "the second page", strings.Join(entries, ", "), "hold started")
}

func TestAFrontAnswersItsOwnClientsAboutTheHub(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	other := r.hub.Connect(bus.Identity{Service: "mcp-front"})
	for _, subject := range []string{"wg.call.hub.default.status.*", "wg.read.hub.default.status.*"} {
		_, err := other.QueueSubscribe(subject, wire.CallQueue, func(msg *nats.Msg) { _ = msg.Respond([]byte(`{"version":"the other front's"}`)) })
		if err != nil {
			t.Fatal(err)
		}
	}
	bus.AwaitSubscriptions(other)

	c := r.client(modern, "")
	for range 20 { // NATS picks from a queue at random
		contains(t, c.call("hub_status", "{}"), "spokes")
		contains(t, string(c.send(t.Context(), "resources/read", `"uri":"waygate://hub/default/status"`).last()["result"]), "spokes")
	}
}
