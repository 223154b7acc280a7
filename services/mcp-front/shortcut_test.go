package mcpfront_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/waygate/waygate/internal/testenv"
)

// toLibrary is a member that the library ignores, and the shortcut does not take.
const toLibrary = `"unknown":0,`

const modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"` + modern + `","io.modelcontextprotocol/clientCapabilities":{}}`

func callBody(id, params string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{` + params + `}}`
}

// post sends a body as it is. header adds to the usual ones, or replaces them.
func (c client) post(body string, header ...string) response {
	usual := []string{"Mcp-Session-Id", c.session, "Mcp-Protocol-Version", c.revision, "Mcp-Method", "tools/call", "Mcp-Name", "test_echo"}
	return c.do(c.t.Context(), http.MethodPost, c.path, strings.NewReader(body), append(usual, header...)...)
}

// postQuietly is post, repeated if news of the rig's start came with the answer.
func (c client) postQuietly(body string, header ...string) outcome {
	for {
		if o := outcomeOf(c.post(body, header...)); !strings.Contains(fmt.Sprint(o.Messages), "list_changed") {
			return o
		}
	}
}

// Only the library escapes HTML, which shows who wrote an answer.
func testOrdinaryCallsTakeTheShortcut(t *testing.T, r *rig) {
	for revision, meta := range map[string]string{legacy: `"_meta":{"progressToken":7}`, "2024-11-05": `"_meta":{}`, modern: modernMeta} {
		c := r.client(revision, "")
		body := callBody(`"a"`, meta+`,"name":"test_echo","arguments":{"text":"<"}`)
		contains(t, c.postQuietly(body).body, `{"text":"<"`)
		contains(t, c.postQuietly("{"+toLibrary+body[1:]).body, `{"text":"\u003c"`)
	}
}

// unfit matches a request that waits, or whose answer differs each time.
var unfit = regexp.MustCompile(`wait|hold|hub_|panic|listen|initialize|repeat|list_changed`)

func FuzzTheShortcutAnswersAsTheLibraryDoes(f *testing.F) {
	r := newRig(f, nil)
	older := r.client(legacy, "")
	headers := [][]string{
		nil, {"Content-Type", "text/plain"}, {"Content-Type", "Application/JSON; charset=utf-8"}, {"Last-Event-Id", "1"},
		{"Mcp-Method", "ping"}, {"Mcp-Name", "test_poke"}, {"Mcp-Session-Id", "wrong"}, {"Authorization", bearer(r.token("reader", "read", "", "", ""))},
	}
	// The first token closes the front.
	token := bearer(r.front.Token)
	revisions := []string{legacy, modern, "", "2024-11-05", "2020-01-01", "2099-01-01"}
	addSeeds(f, len(revisions), len(headers))

	f.Fuzz(func(t *testing.T, body string, revision, header uint8) {
		if !strings.HasPrefix(body, `{"`) || unfit.MatchString(body) {
			return
		}
		c := older
		c.rig = &rig{t: t, front: r.front}
		c.revision = revisions[int(revision)%len(revisions)]
		extra := append([]string{"Authorization", token}, headers[int(header)%len(headers)]...)
		want, got := c.postQuietly("{"+toLibrary+body[1:], extra...), c.postQuietly(body, extra...)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(outcome{})); diff != "" || want.Status == 0 || want.Status == http.StatusUnauthorized {
			t.Errorf("%s got %d (-library +shortcut):\n%s", body, want.Status, diff)
		}
	})
}

func addSeeds(f *testing.F, revisions, headers int) {
	const echo = `"name":"test_echo","arguments":{"text":"\"\\ é😀 <&> \n \u2028"}`
	for _, meta := range []string{"", modernMeta + ","} {
		for revision := range revisions {
			for header := range headers {
				f.Add(callBody("1", meta+echo), uint8(revision), uint8(header))
			}
		}
	}
	for revision, meta := range []string{"", modernMeta + ","} {
		add := func(body string) { f.Add(body, uint8(revision), uint8(0)) }
		for _, id := range []string{`0`, `-1`, `1.5`, `1e2`, `9007199254740991`, `9007199254740993`, `""`, `"\u0041\""`, `null`, `{}`, `true`} {
			add(callBody(id, meta+echo))
		}
		for _, arguments := range []string{
			`null`, `[]`, `7`, `{}`, `{"text":1}`, `{"text":1e400}`, `{"text":"a","text":"b"}`, `{"text":"\ud800"}`, `{"picture":true}`,
			`{"fail":"not_found"}`, `{"instance":"default"}`, `{"instance":"none"}`, `{"instance":1}`, `{"need":"admin"}`,
		} {
			add(callBody("1", meta+`"name":"test_echo","arguments":`+arguments))
		}
		for _, params := range []string{`"name":"test_echo"`, `"name":"test_poke"`, `"name":"none"`, `"Name":"test_echo"`, `"name":"test_poke",` + echo, echo + `,"task":{}`} {
			add(callBody("1", meta+params))
		}
		for _, other := range []string{`null`, `1`, `{"progressToken":{}}`, `{"io.modelcontextprotocol/protocolVersion":"` + modern + `"}`, `{"io.modelcontextprotocol/protocolVersion":"` + legacy + `"}`} {
			add(callBody("1", `"_meta":`+other+","+echo))
		}
		add(strings.Replace(callBody("1", meta+echo), "2.0", "1.0", 1))
		add(strings.Replace(callBody("1", meta+echo), "tools/call", "prompts/get", 1))
		add(callBody("1", meta+echo) + "{}")
	}
}

// outcome is what a client can make of a response.
type outcome struct {
	Status      int
	ContentType string
	Messages    []any
	Other       string
	body        string
}

func outcomeOf(r response) outcome {
	o := outcome{Status: r.status, ContentType: r.header.Get("Content-Type"), body: r.body}
	for m := range r.messages {
		var decoded any
		encoded, _ := json.Marshal(m)
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.UseNumber()
		_ = decoder.Decode(&decoded)
		o.Messages = append(o.Messages, decoded)
	}
	if o.Messages == nil {
		o.Other = r.body
	}
	return o
}

func TestBothWaysStreamProgressAndShareASessionsIDs(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	body := callBody("1", `"_meta":{"progressToken":"p"},"name":"test_wait"`)
	ways := []string{body, "{" + toLibrary + body[1:]}
	for _, first := range ways {
		c := r.client(legacy, "")
		call := c.post(first)
		equal(t, "progress", r.next(call, "notifications/progress"), `{"message":"waiting","progress":1,"progressToken":"p","total":2}`)
		testenv.Receive(t, "the call", r.game.Waiting)
		for _, second := range ways {
			refusal := c.post(second).last()
			equal(t, "the refusal", string(refusal["id"])+" "+textOf(refusal), "null Request ID is already in use")
		}
		c.send(t.Context(), "notifications/cancelled", `"requestId":1`).last()
		equal(t, "the cancellation", testenv.Receive(t, "the cancellation", r.game.Interrupted), context.Canceled)
		contains(t, textOf(call.last()), "canceled: ")
		contains(t, c.call("test_echo", "{}"), `"role":"admin"`)
	}
}

func TestAClientWithoutAStreamHearsOfNewToolsInACall(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	c := r.client(legacy, "")
	r.addGame("other", "other", "default")
	testenv.Eventually(t, "a call brings the news", func() bool {
		return strings.Contains(fmt.Sprint(outcomeOf(c.startCall(t.Context(), "test_echo", "{}"))), "notifications/tools/list_changed")
	})
}

func TestAResultWithLineBreaksStaysOnOneLine(t *testing.T) {
	t.Parallel()
	c, replies := newRig(t, nil).rawEcho()
	for _, body := range []string{"{\n\"a\":1}", "{\r\"a\":1}", "{\t\"a\":1}", "{\"a\":\"\u2028\"}", "{\"a\":\"\u2029\"}", ` {"a": "\"\\"} `} {
		replies <- body
		answer := c.startCall(t.Context(), "raw_echo", "{}")
		equal(t, "the text", textOf(answer.last()), body)
		if strings.ContainsAny(strings.TrimSpace(answer.body), "\n\r\u2028\u2029") {
			t.Errorf("%q came as %q", body, answer.body)
		}
	}
}
