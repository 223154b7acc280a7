package mcpfront_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/pkg/spoke"
)

// addOther runs a game called "other", after register has added to it.
func (r *rig) addOther(instance string, register func(*spoke.Spoke)) (stop func()) {
	conn := r.hub.Connect(bus.Identity{Service: "other", Instance: instance})
	g := testgame.New(spoke.Config{Game: "other", Conn: conn, Logger: r.hub.Logger})
	register(g.Spoke)
	stop = hubtest.Go(r.t, g.Run)
	testenv.Eventually(r.t, "it is served", func() bool { return r.get("/other/score?instance="+instance, "").status == http.StatusOK })
	return stop
}

func TestTheArgumentsAndTheInstanceAreConverted(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	c := r.client(modern, "")
	for _, arguments := range []string{`{"text":"hi","instance":null}`, `{"text":"hi","instance":""}`, `"{\"text\":\"hi\",\"instance\":\"default\"}"`, `"{\"text\":\"hi\"}"`} {
		contains(t, c.call("test_poke", arguments), `"text":"hi"`)
	}
	contains(t, c.call("test_poke", `{"instnace":"default"}`), "did you mean 'instance'?")
	r.addGame("test", "test", "7")
	contains(t, c.call("test_poke", `{"instance":7}`), `"instance":"7"`)
}

func TestAnEmptyInstanceCannotRedirectAWrite(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.addOther("first", func(*spoke.Spoke) {})
	r.addOther("second", func(s *spoke.Spoke) {
		spoke.Handle(s, testgame.Contract("wipe", spoke.Write, false), func(context.Context, *spoke.Call, struct{}) (testgame.Answer, error) {
			return testgame.Answer{Text: "wiped"}, nil
		})
	})
	c := r.client(modern, "")
	contains(t, c.call("other_wipe", `{"instance":""}`), "invalid_arguments: instance is empty", "second")
	contains(t, c.call("other_wipe", `{"instance":"second"}`), "wiped")
}

func TestAListedSchemaHasNoObjectWithoutProperties(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.addOther("default", func(s *spoke.Spoke) {
		contract := `{"name":"free","description":"Takes anything.","role":"read","outputSchema":{"type":"object"},"inputSchema":{"type":"object","properties":{
			"z":{"type":"object"},"x-empty":{"type":"string","x-empty":"unset"},"a":{"type":"array","items":{"type":"object","properties":{}}}}}}`
		spoke.Handle(s, []byte(contract), func(_ context.Context, _ *spoke.Call, in map[string]any) (any, error) { return in, nil })
	})
	c := r.client(modern, "")
	listed := gjson.GetBytes(c.send(t.Context(), "tools/list", "").last()["result"], `tools.#(name=="other_free").inputSchema.properties`)
	equal(t, "the order", listed.Get("@keys").Raw, `["z","x-empty","a","instance"]`)
	equal(t, "Waygate's own keyword", listed.Get("x-empty").Raw, `{"type":"string"}`)
	equal(t, "placeholders", listed.Get(`[z.properties._.type,a.items.properties._.type]`).Raw, `["string","string"]`)
	equal(t, "a call", c.call("other_free", `{"z":{"any":1}}`), `{"z":{"any":1}}`)
}

func TestARouteTakesOnlyTheParametersOfItsResource(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	type query struct {
		Account string `json:"account"`
	}
	r.addOther("default", func(s *spoke.Spoke) {
		spoke.HandleResourceQuery(s, spoke.Resource{Name: "bank"}, []string{"account"}, func(_ context.Context, _ *spoke.Call, in query) (query, error) { return in, nil })
	})
	for path, want := range map[string]string{
		"/other/bank":          `200 {"account":""}`,
		"/other/bank?account=": `200 {"account":""}`,
		"/other/bank?instance=default&account=A%20b": `200 {"account":"A b"}`,
		"/other/bank?acount=A":                       "did you mean account?",
		"/other/bank?account=A&account=B":            "given 2 times",
		"/other/bank?account=100%":                   "cannot read the query",
		"/other/score?account=A":                     `400 {"error":{"code":"invalid_arguments","message":"score has no parameter \"account\"; it takes: instance"}}`,
		"/hub/status?game=mc":                        "400 ",
	} {
		answer := r.get(path, "")
		contains(t, fmt.Sprint(answer.status, " ", answer.body), want)
	}
}

func TestAForgottenGameLosesItsEndpointAndItsMetrics(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	stop := r.addOther("default", func(*spoke.Spoke) {})
	contains(t, r.get("/metrics", "").body, `waygate_front_calls_total{game="other",outcome="busy",tool="poke"} 0`)
	stream := r.clientAt("/mcp/other", modern, "").listen()
	stop()
	testenv.Eventually(t, "it is forgotten", func() bool {
		_, err := admin.Forget.Ask(t.Context(), r.operator, admin.Instance{Game: "other", Instance: "default"})
		return err == nil
	})
	testenv.Eventually(t, "its endpoint is gone", func() bool {
		return r.do(t.Context(), http.MethodPost, "/mcp/other", nil).status == http.StatusNotFound
	})
	stream.last()
	if left := r.get("/mcp/none", "").body + r.get("/metrics", "").body; strings.Contains(left, "/mcp/other") || strings.Contains(left, `game="other"`) {
		t.Error("the front still names the game")
	}
	r.addOther("default", func(*spoke.Spoke) {})
	contains(t, r.clientAt("/mcp/other", modern, "").list("tools"), "echo")
}

func testAMessageWithTooManyValuesIsRefusedUndecoded(t *testing.T, r *rig) {
	values := 400_000
	if testing.Short() {
		values = 40_000
	}
	list := "[" + strings.Repeat("0,", values) + "0]"
	for _, revision := range []string{legacy, modern} {
		c := r.client(revision, "")
		for _, arguments := range []string{`{"text":` + list + `}`, `"{\"text\":` + list + `}"`, `{"text":` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + `}`} {
			contains(t, c.call("test_echo", arguments), "too_large: ", "nothing was done")
		}
		answer := c.send(t.Context(), "tools/list", `"cursor":`+list)
		contains(t, fmt.Sprint(answer.status, " ", answer.body), "400 ", `"id":1`, "more than 10000 values")
	}
}

func TestACallerMayHaveOnlySoManyLargeRequestsUnderWay(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	hog, other := r.client(modern, r.token("hog", "read", "", "", "")), r.client(modern, r.token("other", "read", "", "", ""))
	large := `{"text":"` + strings.Repeat("x", 70_000) + `"}`
	answers := make(chan string, 21)
	for range cap(answers) {
		go func() { answers <- hog.call("test_wait", large) }()
	}
	contains(t, testenv.Receive(t, "the refusal", answers), "too many requests over 64 KiB")
	contains(t, other.call("test_echo", large), "xxx")
	contains(t, hog.call("test_echo", `{"text":"small"}`), "small")
	close(r.game.Release)
	for range cap(answers) - 1 {
		contains(t, testenv.Receive(t, "an answer", answers), "xxx")
	}
	contains(t, hog.call("test_echo", large), "xxx")
}

func TestTheAuditLogPagesThroughRecordsThatShareAMessage(t *testing.T) {
	t.Parallel()
	const calls = 60
	r := newRig(t, nil)
	c := r.client(modern, "")
	var writers sync.WaitGroup
	for i := range calls {
		writers.Go(func() { c.call("test_poke", fmt.Sprintf(`{"repeat":%d}`, i)) })
	}
	writers.Wait()
	testenv.Eventually(t, "every outcome is stored", func() bool {
		return len(gjson.Get(c.call("hub_audit_log", `{"game":"test","limit":1000}`), `entries.#(outcome=="ok")#`).Array()) == calls
	})
	seen := map[string]int{}
	for cursor, more := "", true; more; {
		page := gjson.Parse(c.call("hub_audit_log", fmt.Sprintf(`{"game":"test","limit":7,"cursor":%q}`, cursor)))
		for _, entry := range page.Get("entries").Array() {
			seen[entry.Get("arguments").Str]++
		}
		cursor, more = page.Get("next_cursor").Str, page.Get("next_cursor").Exists()
	}
	for i := range calls {
		equal(t, fmt.Sprint("entries of call ", i), seen[fmt.Sprintf(`{"repeat":%d}`, i)], 1)
	}
}
