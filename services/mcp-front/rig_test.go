package mcpfront_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/service/servicetest"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	mcpfront "github.com/waygate/waygate/services/mcp-front"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"
)

func TestMain(m *testing.M) {
	testenv.OverlapWaits()
	m.Run()
}

// rig is a front on a real hub, with the game "test" running. Its clients write
// raw HTTP, because these tests are about what SDKs hide.
type rig struct {
	t        testing.TB
	hub      *hubtest.Hub
	operator *nats.Conn
	game     *testgame.Game
	front    admin.Front
	stop     func()
}

func newRig(t testing.TB, settings config.Settings) *rig {
	t.Helper()
	hub := hubtest.Start(t)
	r := &rig{t: t, hub: hub, operator: hub.Operator()}
	r.startFront(settings)
	r.game = r.addGame("test", "test", "default")
	return r
}

// startFront starts a front, on the last one's address if there was one.
func (r *rig) startFront(settings config.Settings) {
	r.t.Helper()
	all := config.Settings{"WAYGATE_ADDR": cmp.Or(r.front.Addr, testenv.FreeAddr(r.t))}
	maps.Copy(all, settings)
	r.stop = servicetest.Start(r.t, r.hub, service.Definition{Name: "mcp-front", Run: mcpfront.Run}, bus.Identity{}, all).Stop
	previous := r.front.Token
	testenv.Eventually(r.t, "the front is up", func() bool {
		front, err := admin.Locate.Ask(r.t.Context(), r.operator, admin.None{})
		r.front = front
		return err == nil && front.Token != previous
	})
}

// frontEnv is for a test that calls mcpfront.Run itself.
func (r *rig) frontEnv() service.Env {
	conn := r.hub.Connect(bus.Identity{Service: "mcp-front"})
	return service.Definition{Name: "mcp-front"}.Env(config.Settings{"WAYGATE_ADDR": r.front.Addr}, conn, r.hub.Logger, prometheus.NewRegistry())
}

func (r *rig) addGame(game, service, instance string, moreResources ...string) *testgame.Game {
	r.t.Helper()
	conn := r.hub.Connect(bus.Identity{Service: service, Instance: instance})
	g := testgame.New(spoke.Config{Game: game, Service: service, Instance: instance, Conn: conn, Logger: r.hub.Logger})
	for _, name := range moreResources {
		spoke.HandleResource(g.Spoke, spoke.Resource{Name: name}, func(context.Context, *spoke.Call) (struct{}, error) { return struct{}{}, nil })
	}
	hubtest.Go(r.t, g.Run)
	testenv.Eventually(r.t, game+" is served", func() bool {
		c := r.client(modern, r.front.Token)
		_, ok := c.send(r.t.Context(), "resources/read", fmt.Sprintf(`"uri":"waygate://%s/%s/score"`, game, instance)).last()["result"]
		return ok
	})
	return g
}

func (r *rig) token(name string, role proto.Role, game, instance, owner string) string {
	r.t.Helper()
	made, err := admin.CreateToken.Ask(r.t.Context(), r.operator, admin.Token{Name: name, Role: role, Game: game, Instance: instance, Owner: owner})
	if err != nil {
		r.t.Fatal(err)
	}
	return made.Secret
}

type message map[string]json.RawMessage

// response holds an HTTP response's JSON-RPC messages as they arrive.
type response struct {
	status   int
	header   http.Header
	body     string // unless it is a stream
	messages chan message
}

// last waits for the end of the response.
func (r response) last() (last message) {
	for m := range r.messages {
		last = m
	}
	return last
}

// do makes a request. header is names and values, and may set Host.
func (r *rig) do(ctx context.Context, method, path string, body io.Reader, header ...string) response {
	request, _ := http.NewRequestWithContext(ctx, method, "http://"+r.front.Addr+path, body)
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		if header[i+1] != "" {
			request.Header.Set(header[i], header[i+1])
		}
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	result := response{messages: make(chan message, 1000)}
	answer, err := http.DefaultClient.Do(request) //nolint:bodyclose // the reader below closes it
	if err != nil {
		result.body = err.Error()
		close(result.messages)
		return result
	}
	result.status, result.header = answer.StatusCode, answer.Header
	var source io.Reader = answer.Body
	if answer.Header.Get("Content-Type") != "text/event-stream" {
		whole, _ := io.ReadAll(answer.Body)
		result.body, source = string(whole), bytes.NewReader(whole)
	}
	go func() {
		defer answer.Body.Close()
		defer close(result.messages)
		lines := bufio.NewScanner(source)
		for lines.Buffer(nil, 32<<20); lines.Scan(); {
			var m message
			if json.Unmarshal(bytes.TrimPrefix(lines.Bytes(), []byte("data:")), &m) == nil && string(m["method"]) != `"ping"` {
				result.messages <- m
			}
		}
	}()
	return result
}

func (r *rig) get(path, token string, header ...string) response {
	return r.do(r.t.Context(), http.MethodGet, path, nil, append(header, "Authorization", bearer(token))...)
}

func bearer(token string) string {
	if token == "" {
		return ""
	}
	return "Bearer " + token
}

type client struct {
	*rig
	path, revision, token, session string
}

func (r *rig) client(revision, token string) client { return r.clientAt("/mcp", revision, token) }

func (r *rig) clientAt(path, revision, token string) client {
	c := client{rig: r, path: path, revision: revision, token: token}
	if revision != modern {
		params := fmt.Sprintf(`"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"test","version":"1"}`, revision)
		c.session = c.send(r.t.Context(), "initialize", params).header.Get("Mcp-Session-Id")
	}
	return c
}

// send posts a message whose params have these members. Every request has the id 1.
func (c client) send(ctx context.Context, method, members string) response {
	meta := `"progressToken":"p"`
	header := []string{"Authorization", bearer(c.token), "Mcp-Session-Id", c.session, "Mcp-Protocol-Version", c.revision}
	if c.revision == modern {
		var named struct{ Name, URI string }
		_ = json.Unmarshal([]byte("{"+members+"}"), &named)
		meta += `,"io.modelcontextprotocol/protocolVersion":"` + modern + `","io.modelcontextprotocol/clientCapabilities":{}`
		header = append(header, "Mcp-Method", method, "Mcp-Name", named.Name+named.URI)
	}
	id := `"id":1,`
	if strings.HasPrefix(method, "notifications/") {
		id = ""
	}
	body := fmt.Sprintf(`{"jsonrpc":"2.0",%s"method":%q,"params":{%s}}`, id, method, strings.TrimSuffix(`"_meta":{`+meta+`},`+members, ","))
	return c.do(ctx, http.MethodPost, c.path, strings.NewReader(body), header...)
}

func (c client) startCall(ctx context.Context, tool, arguments string) response {
	return c.send(ctx, "tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, tool, arguments))
}

// call returns the text of a call's result, or of its JSON-RPC error.
func (c client) call(tool, arguments string) string {
	answer := c.startCall(c.t.Context(), tool, arguments)
	return cmp.Or(textOf(answer.last()), answer.body)
}

func textOf(m message) string {
	var result struct{ Content []struct{ Text string } }
	if json.Unmarshal(m["result"], &result) == nil && len(result.Content) > 0 {
		return result.Content[0].Text
	}
	var failure struct{ Message string }
	_ = json.Unmarshal(m["error"], &failure)
	return failure.Message
}

// list returns the names of the tools or resources, with spaces between.
func (c client) list(what string) string {
	var result map[string]json.RawMessage
	var items []struct{ Name string }
	_ = json.Unmarshal(c.send(c.t.Context(), what+"/list", "").last()["result"], &result)
	if err := json.Unmarshal(result[what], &items); err != nil {
		c.t.Fatalf("list %s: %v", what, err)
	}
	var names []string
	for _, item := range items {
		names = append(names, item.Name)
	}
	return strings.Join(names, " ")
}

// listen opens the client's notification stream, subscribed to uris.
func (c client) listen(uris ...string) response {
	c.t.Helper()
	if c.revision == modern {
		list, _ := json.Marshal(append([]string{}, uris...))
		stream := c.send(c.t.Context(), "subscriptions/listen", `"notifications":{"toolsListChanged":true,"resourceSubscriptions":`+string(list)+`}`)
		c.next(stream, "notifications/subscriptions/acknowledged")
		return stream
	}
	for _, uri := range uris {
		c.send(c.t.Context(), "resources/subscribe", fmt.Sprintf(`"uri":%q`, uri)).last()
	}
	return c.get(c.path, c.token, "Mcp-Session-Id", c.session)
}

// next returns the params of the stream's next notification of a method.
func (r *rig) next(stream response, method string) string {
	r.t.Helper()
	for {
		m := testenv.Receive(r.t, method, stream.messages)
		if m == nil {
			r.t.Fatalf("the stream ended before %s: %d %s", method, stream.status, stream.body)
		}
		if string(m["method"]) == `"`+method+`"` {
			return string(m["params"])
		}
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %.2000s", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
