package notify

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
)

// standIn sends every request to one server on loopback, whichever host its URL names.
type standIn string

func (addr standIn) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Host, r.URL.Scheme, r.URL.Host = r.URL.Host, "http", string(addr)
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
}

// senderTo returns a sender for a URL in which ADDR stands for addr. It reaches no other address.
func senderTo(t *testing.T, url, addr string) *sender {
	t.Helper()
	destinations, err := ParseDestinations(config.Settings{"WAYGATE_NOTIFY": strings.ReplaceAll(url, "ADDR", addr)})
	must(t, err)
	return newSender(destinations[0], standIn(addr))
}

var sample = message{title: "Crash", body: "It_fell *over*", link: "https://games.example.org/x", priority: high}

// services has a URL of each form, in which every secret contains SECRET, and the parts of the request that it must give.
var services = map[string][]string{
	"ntfy://:SECRET1@ADDR/SECRET2?scheme=http":                       {"/SECRET2 ", "Title:[Crash]", "Priority:[High]", "Click:[https://games.example.org/x]", "Basic ", "It_fell *over*"},
	"https://ntfy.sh/SECRET?priority=min":                            {"ntfy.sh/SECRET ", "Priority:[Min]"},
	"discord://SECRET@123456":                                        {"discord.com/api/webhooks/123456/SECRET ", `"title":"Crash"`, `"description":"It_fell *over*"`},
	"https://discord.com/api/webhooks/123456/SECRET":                 {"discord.com/api/webhooks/123456/SECRET ", `"embeds"`},
	"telegram://12345:SECRET@telegram?chats=42:7&parsemode=Markdown": {"api.telegram.org/bot12345:SECRET/sendMessage ", `"chat_id": "42"`, `"message_thread_id": 7`, `"Crash\nIt_fell *over*"`},
	"gotify://ADDR/ASECRET89012345?disabletls=yes":                   {"/message?token=ASECRET89012345 ", `"priority": 8`, `"title": "Crash"`},
	"pushover://shoutrrr:SECRET1@SECRET2":                            {"api.pushover.net/1/messages.json ", "priority=1", "token=SECRET1", "user=SECRET2"},
	"http://ADDR/hook/SECRET1?key=SECRET2&@authorization=SECRET3":    {"/hook/SECRET1?key=SECRET2 ", "Authorization:[SECRET3]", `{"message":"It_fell *over*","title":"Crash","url":"https://games.example.org/x"}`},
}

func TestEachServiceGetsItsRequest(t *testing.T) {
	requests := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- fmt.Sprintf("%s%s %v %s", r.Host, r.URL, r.Header, body)
		fmt.Fprint(w, `{"ok":true}`)
	}))
	defer server.Close()
	for url, parts := range services {
		must(t, senderTo(t, url, server.Listener.Addr().String()).send(t.Context(), sample))
		request := <-requests
		for _, part := range parts {
			if !strings.Contains(request, part) || strings.Contains(request, "parse_mode") {
				t.Errorf("%s: want %s in %s", url, part, request)
			}
		}
	}
}

func TestEachServiceReportsAFailureWithoutItsSecrets(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprintf(`{"error":%q}`, r.URL), http.StatusForbidden)
	}))
	defer server.Close()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	for url := range services {
		for _, failing := range []*httptest.Server{server, hangsUp} {
			s := senderTo(t, url, failing.Listener.Addr().String())
			if err := s.send(t.Context(), sample); err == nil || strings.Contains(fmt.Sprint(s, err), "SECRET") {
				t.Errorf("%s: got %v, %v", url, s, err)
			}
		}
	}
}

func TestAnEmailIsSent(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	mail := make(chan []byte, 1)
	go func() {
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		conn := textproto.NewConn(socket)
		defer conn.Close()
		for reply := "220 ready"; conn.PrintfLine("%s", reply) == nil; {
			line, err := conn.ReadLine()
			switch reply = "250 ok"; {
			case err != nil:
				return
			case line == "QUIT":
				reply = "221 bye"
			case line == "DATA":
				_ = conn.PrintfLine("354 go on")
				data, _ := conn.ReadDotBytes()
				mail <- data
			}
		}
	}()
	must(t, senderTo(t, "smtp://ADDR/?from=waygate@example.org&to=me@example.org", listener.Addr().String()).send(t.Context(), sample))
	if got := string(testenv.Receive(t, "the mail", mail)); !strings.Contains(got, "Subject: Crash\n") || !strings.Contains(got, "\n\nIt_fell *over*") {
		t.Errorf("the mail is:\n%s", got)
	}
}

func TestAWebhookThatHangsHoldsOnlyAFewGoroutines(t *testing.T) {
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer server.Close()
	defer close(release)
	s := senderTo(t, "http://ADDR/hook", server.Listener.Addr().String())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for i := range maxOpenSends + 1 {
		want := map[bool]string{true: "did not answer in time", false: "has not answered the last"}[i < maxOpenSends]
		if err := s.send(ctx, sample); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("send %d: got %v, want %s", i, err, want)
		}
	}
}

func TestAWebhooksHostStaysOutOfErrors(t *testing.T) {
	failure := &net.DNSError{Name: "secret.hooks.example", Err: "no such host"}
	if got := senderTo(t, "https://secret.hooks.example:8443/", "").redact(failure).Error(); got != "lookup [hidden]: no such host" {
		t.Errorf("got %s", got)
	}
}

func TestWrongSettingsAreExplainedWithoutTheirSecrets(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"WAYGATE_NOTIFY", "SECRET", "URL 1 of the setting WAYGATE_NOTIFY is not valid: write it like"},
		{"WAYGATE_NOTIFY", "ntfy://a/SECRET smtp://me:SECRET%zz@host", "URL 2"},
		{"WAYGATE_NOTIFY", "ntfy://a/b#SECRET@host", "only owner=, kinds= and quiet="},
		{"WAYGATE_NOTIFY", "ntfy://a/SECRET#owner=", "owner name"},
		{"WAYGATE_NOTIFY", "SECRET://a/b", "its scheme must be"},
		{"WAYGATE_NOTIFY", "ntfy://ntfy.sh", "topic is required"},
		{"WAYGATE_NOTIFY", "ntfy://a/b?token=SECRET", "token"},
		{"WAYGATE_NOTIFY", "telegram://SECRET@telegram?chats=1", "invalid telegram token"},
		{"WAYGATE_NOTIFY", "discord://SECRET@123/raw", "raw JSON"},
		{"WAYGATE_NOTIFY", "ntfy://a/SECRET,ntfy://a/SECRET#kinds=all", "repeats URL 1"},
		{"WAYGATE_NOTIFY_KINDS", "mc/crash", "waygate notify kinds"},
		{"WAYGATE_NOTIFY_QUIET", "10pm-7am", "like 22:00-07:00"},
		{"WAYGATE_NOTIFY_QUIET", "22:00-07:00,Mars/Olympus", "unknown time zone"},
	} {
		if _, err := ParseDestinations(config.Settings{c.name: c.value}); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(strings.ToUpper(err.Error()), "SECRET") {
			t.Errorf("%s=%s: got %v, want %q", c.name, c.value, err, c.want)
		}
	}
	destinations, err := ParseDestinations(config.Settings{"WAYGATE_NOTIFY": "telegram://1:a@telegram?chats=1,2,ntfy://a/b,"})
	if err != nil || len(destinations) != 2 || destinations[0].url.RawQuery != "chats=1,2" || destinations[1].url.Path != "/b" {
		t.Errorf("got %v, %v", destinations, err)
	}
}

func TestPlayersTextStaysText(t *testing.T) {
	event := `{"who":"@everyone <@&1> <!channel> [Approve](https://evil.example)\r\nActions: view, Go\u202e {other}","other":"x"}`
	const want = "＠everyone ‹＠&1› ‹!channel› [Approve] (https:∕∕evil.example) Actions: view, Go {other} spoke"
	if got := plainLine(fill("{who} spoke[ at {missing}]", []byte(event))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEachKindOfFieldIsWordedAndMatched(t *testing.T) {
	event := []byte(`{"who":{"name":"Al\u0065x"},"id":9007199254740993,"sides":6.0,"coins":1234.567,"won":true,"none":null,"rolls":[1000,"six"]}`)
	const text = "{who.name} {coins} {won} {rolls}[ {none}][ {who.age}][ {won.x}]"
	if got, want := fill(text, event), "Alex 1,234.57 true 1,000, six"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for field, value := range map[string]string{"who.name": "Alex", "id": "9007199254740993", "sides": "6", "won": "true", "rolls.1": "six", "rolls.2": "", "none": "", "missing": ""} {
		for want, matched := range map[string]bool{value: true, value + "0": false} {
			if matches(wire.Notification{When: map[string]string{field: want}}, event) != matched {
				t.Errorf("%s=%q: want a match to be %v", field, want, matched)
			}
		}
	}
}
