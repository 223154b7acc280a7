package llm

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return New(&setup.Setup{BaseURL: server.URL, APIKey: "made-up", Timeout: time.Minute})
}

func TestOnlyAFailureThatMayPassIsRetried(t *testing.T) {
	for _, c := range []struct {
		status   int
		message  string
		requests int32
		want     Failure
	}{
		{529, "Overloaded", 3, Overloaded},
		{429, "Slow down", 3, Throttled},
		{429, "You have reached your API usage limits", 1, NoCredit},
		{429, "insufficient_quota", 1, NoCredit},
		{402, "Insufficient credits", 1, NoCredit},
		{500, "tools param requires --jinja flag", 1, NoTools},
		{404, "No endpoints found that support tool use.", 1, NoTools},
		{400, "gemma does not support tools", 1, NoTools},
		{401, "Invalid key", 1, BadKey},
		{307, "Moved", 1, Rejected}, // The key must not follow a redirect.
	} {
		var requests atomic.Int32
		client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Retry-After", "0")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"error":{"message":%q}}`, c.message)
		})
		_, err := client.Prepare(Request{Messages: []Message{FromPlayer("hi")}}).Send(t.Context())
		if Diagnose(err) != c.want || requests.Load() != c.requests || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s: got %v after %d requests", c.message, err, requests.Load())
		}
	}
}

func TestThinkingAloudIsNotPartOfTheAnswer(t *testing.T) {
	for content, want := range map[string]string{
		`<think>a\nb</think>\nHi`: "Hi", `the template opened it</think>Hi`: "Hi", `<think>cut off`: "", `Hi`: "Hi",
	} {
		reply, err := (&chatAPI{}).decode([]byte(`{"choices":[{"message":{"content":"` + content + `"}}]}`))
		if err != nil || reply.Text() != want {
			t.Errorf("%s gives %q, %v", content, reply.Text(), err)
		}
	}
}

func TestWhatIsCharged(t *testing.T) {
	for usage, want := range map[string]func(Usage) bool{
		`{"prompt_tokens":1000,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":900}}`: func(u Usage) bool { return u.Charge() == 195 },
		`null`: func(u Usage) bool { return u.Charge() > 20 },
	} {
		client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"choices":[{"message":{"content":null}}],"usage":%s}`, usage)
		})
		client.api = &chatAPI{}
		if reply, err := client.Prepare(Request{Messages: []Message{FromPlayer("hi")}}).Send(t.Context()); err != nil || !want(reply.Usage) {
			t.Errorf("%s gives %+v, %v", usage, reply.Usage, err)
		}
	}
}

func TestThinkingWithoutTextGoesBackUnchanged(t *testing.T) {
	const thinking = `{"type":"thinking","thinking":"","signature":"S1"}`
	bodies := make(chan []byte, 2)
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		fmt.Fprintf(w, `{"content":[%s],"stop_reason":"end_turn"}`, thinking)
	})
	first, err := client.Prepare(Request{Messages: []Message{FromPlayer("hi")}}).Send(t.Context())
	if err == nil {
		_, err = client.Prepare(Request{Messages: []Message{FromPlayer("hi"), first.Message, FromPlayer("and?")}}).Send(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	<-bodies
	if second := <-bodies; !strings.Contains(string(second), thinking) {
		t.Errorf("the second request was %s", second)
	}
}
