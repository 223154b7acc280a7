package mcpfront_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/pkg/spoke"
)

// addGameWithEvents starts a game that declares kinds of event, and emits one of the first kind.
func (r *rig) addGameWithEvents(game, service, instance string, kinds ...string) {
	r.t.Helper()
	conn := r.hub.Connect(bus.Identity{Service: service, Instance: instance})
	g := testgame.New(spoke.Config{Game: game, Service: service, Instance: instance, Conn: conn, Logger: r.hub.Logger})
	g.DeclareEvents(kinds...)
	hubtest.Go(r.t, g.Run)
	testenv.Eventually(r.t, game+" is served", func() bool {
		echo := r.clientAt("/mcp/"+game, modern, r.front.Token).call("echo", fmt.Sprintf(`{"instance":%q}`, instance))
		return strings.Contains(echo, `"text"`)
	})
	if err := g.Emit(r.t.Context(), spoke.Event{Kind: kinds[0]}); err != nil {
		r.t.Fatal(err)
	}
}

// eventSources returns the game and instance of each event that a call gives, or else its error.
func (c client) eventSources(arguments string) string {
	text := c.call("hub_recent_events", arguments)
	if !gjson.Valid(text) {
		return text
	}
	var sources []string
	for _, event := range gjson.Get(text, "events").Array() {
		sources = append(sources, event.Get("game").Str+"/"+event.Get("instance").Str)
	}
	return strings.Join(sources, " ")
}

func TestAnUnknownKindOfEventIsAnErrorThatListsTheKinds(t *testing.T) {
	t.Parallel()
	r := &rig{t: t, hub: hubtest.Start(t)}
	r.operator = r.hub.Operator()
	r.startFront(nil)
	r.addGameWithEvents("mc", "mc-rcon", "survival", "chat", "join")
	r.addGameWithEvents("osrs", "osrs-state", "default", "level_up")
	c := r.client(modern, r.front.Token)

	contains(t, c.eventSources(`{"game":"mc","kind":"nonsense"}`), "invalid_arguments: ", `"nonsense"`, "mc has chat, dropped, join")
	contains(t, c.eventSources(`{"game":"mc","kind":"level_up"}`), "invalid_arguments: ")
	contains(t, c.eventSources(`{"kind":"nonsense"}`), "invalid_arguments: ", "mc has chat, dropped, join; osrs has dropped, level_up")
	contains(t, c.eventSources(`{"game":"minecraft"}`), "not_found: ", "one of: mc, osrs")
	contains(t, c.eventSources(`{"game":"mc","game_instance":"creative"}`), "not_found: ", "one of: survival")
	for _, quiet := range []string{`{"game":"mc","kind":"join"}`, `{"kind":"join"}`, `{"game":"mc","kind":"dropped"}`} {
		equal(t, quiet, c.call("hub_recent_events", quiet), `{"events":[]}`)
	}

	// A game that declares no kinds may have any.
	undeclared := r.addGame("test", "test", "default")
	for _, quiet := range []string{`{"game":"test","kind":"rolled"}`, `{"kind":"rolled"}`} {
		equal(t, quiet, c.call("hub_recent_events", quiet), `{"events":[]}`)
	}
	if err := undeclared.Emit(t.Context(), spoke.Event{Kind: "rolled"}); err != nil {
		t.Fatal(err)
	}
	equal(t, "an undeclared kind", c.eventSources(`{"kind":"rolled"}`), "test/default")
	contains(t, c.eventSources(`{"game":"mc","kind":"rolled"}`), "invalid_arguments: ")
}

func TestStoredEventsOfAKindThatIsNoLongerDeclaredCanBeRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	older := spoke.New(spoke.Config{Game: "mc", Service: "mc-rcon", Conn: r.hub.Connect(bus.Identity{Service: "mc-rcon"})})
	if err := older.Emit(t.Context(), spoke.Event{Kind: "retired"}); err != nil {
		t.Fatal(err)
	}
	c := r.client(modern, r.front.Token)
	equal(t, "without the game", c.eventSources(`{"game":"mc"}`), "mc/default")
	r.addGameWithEvents("mc", "mc-rcon", "default", "chat")
	equal(t, "without the kind", c.eventSources(`{"game":"mc","kind":"retired"}`), "mc/default")
}

func TestATokenForOneGameReadsItsEventsAndNoOthers(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.addGameWithEvents("mc", "mc-rcon", "survival", "chat")
	r.addGameWithEvents("mc", "mc-rcon", "creative", "chat")
	r.addGameWithEvents("osrs", "osrs-state", "default", "level_up")
	game, instance := r.token("game", "read", "mc", "", ""), r.token("instance", "read", "mc", "creative", "")

	for _, revision := range []string{legacy, modern} {
		for _, path := range []string{"/mcp", "/mcp/mc"} {
			c := r.clientAt(path, revision, game)
			contains(t, c.list("tools"), "hub_recent_events")
			for arguments, want := range map[string]string{
				`null`:                         "mc/survival mc/creative",
				`{"game":"mc","kind":"chat"}`:  "mc/survival mc/creative",
				`{"game":"","instance":null}`:  "mc/survival mc/creative",
				`{"cursor":"9-9"}`:             "mc/survival mc/creative",
				`{"instance":"survival"}`:      "mc/survival",
				`{"game_instance":"survival"}`: "mc/survival",
			} {
				equal(t, path+" "+arguments, c.eventSources(arguments), want)
			}
			for arguments, want := range map[string]string{
				`{"game":"osrs"}`:             "forbidden: ",
				`{"game":"mc","game":"osrs"}`: "forbidden: ",
				`{"game":"hub"}`:              "forbidden: ",
				`{"game":["osrs"]}`:           "invalid_arguments: ",
				`{"Game":"osrs"}`:             "invalid_arguments: ",
				`{"instance":"survival","game_instance":"creative"}`: "invalid_arguments: ",
			} {
				contains(t, c.eventSources(arguments), want)
			}
			equal(t, "another game's kind", c.eventSources(`{"kind":"level_up"}`), `invalid_arguments: there is no kind of event "level_up"; mc has chat, dropped`)

			c = r.clientAt(path, revision, instance)
			equal(t, "one instance", c.eventSources(`{}`), "mc/creative")
			contains(t, c.eventSources(`{"instance":"survival"}`), "forbidden: ")
			contains(t, c.eventSources(`{"game_instance":"survival"}`), "forbidden: ")
		}
	}

	all := r.clientAt("/mcp/mc", modern, r.front.Token)
	equal(t, "a game's endpoint", all.eventSources(`{}`), "mc/survival mc/creative")
	contains(t, all.eventSources(`{"game":"osrs"}`), "invalid_arguments: ", "use /mcp")
	equal(t, "the game hub", r.client(modern, r.token("hub", "read", "hub", "", "")).eventSources(`{}`), "mc/survival mc/creative osrs/default")
	equal(t, "a game that is not there", r.client(modern, r.token("early", "read", "dice", "", "")).eventSources(`{}`), `not_found: no game called "dice" has connected`)

	// Events are not filtered by owner, so no owner reads any.
	owner := r.token("owner", "read", "osrs", "", "sam")
	for _, path := range []string{"/mcp", "/mcp/osrs"} {
		c := r.clientAt(path, modern, owner)
		contains(t, c.eventSources(`{}`), "forbidden: ")
		equal(t, "an owner is offered events", strings.Contains(c.list("tools"), "events"), false)
	}
}
