package osrsstate_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/service/servicetest"
	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/internal/sim/osrsweb"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	osrsstate "github.com/waygate/waygate/services/osrs-state"
)

var (
	stateService = service.Definition{Name: "osrs-state", Run: osrsstate.Run, Doctor: osrsstate.Doctor}
	linkService  = service.Definition{Name: "osrs-link", Run: osrsstate.RunLink, Doctor: osrsstate.DoctorLink}
	address      = wire.Address{Game: "osrs", Instance: "default", Service: "osrs-state"}
)

// TestMain runs more tests at once than there are cores, because they mostly wait for the link's next poll.
func TestMain(m *testing.M) {
	testenv.OverlapWaits()
	m.Run()
}

// world is a hub, osrs-state and the public services.
type world struct {
	caller
	hub   *hubtest.Hub
	web   *osrsweb.Server
	state servicetest.Running
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	web, err := osrsweb.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(web.Close)
	w := &world{hub: hubtest.Start(t), web: web, caller: caller{t: t}}
	w.startState()
	return w
}

func (w *world) startState() {
	w.t.Helper()
	w.state = servicetest.Start(w.t, w.hub, stateService, bus.Identity{}, w.web.Settings())
	w.client = w.hub.Client(address)
	w.await("client_status", nil, "status", "ok")
}

// as returns a caller that is an owner, or for "" the operator.
func (w *world) as(owner string) caller {
	if owner == "" {
		return w.caller
	}
	return caller{w.t, w.client.For(owner)}
}

// pc is a gaming PC: RuneLite, and a link with a data folder of its own.
type pc struct {
	*osrs.Plugin
	w     *world
	owner string
	data  string
	link  servicetest.Running
}

func startPlugin(t *testing.T) *osrs.Plugin {
	t.Helper()
	game, err := osrs.Start(testenv.FreePort(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(game.Close)
	return game
}

func (w *world) newPC(owner string) *pc {
	w.t.Helper()
	p := &pc{Plugin: startPlugin(w.t), w: w, owner: owner, data: testenv.TempDir(w.t)}
	p.startLink()
	return p
}

func linkSettings(game *osrs.Plugin, more config.Settings) config.Settings {
	settings := config.Settings{"RUNELITE_BRIDGE_PORT": strconv.Itoa(int(game.Port())), "OSRS_POLL_INTERVAL": "100ms"}
	maps.Copy(settings, more)
	return settings
}

func (p *pc) startLink() {
	settings := linkSettings(p.Plugin, config.Settings{"WAYGATE_DATA": p.data})
	p.link = servicetest.Start(p.w.t, p.w.hub, linkService, bus.Identity{Owner: p.owner}, settings)
}

// reads waits until the link has asked for a route n more times.
func (p *pc) reads(route string, n int) {
	p.w.t.Helper()
	goal := p.Requests(route) + n
	testenv.Eventually(p.w.t, "the link reads "+route, func() bool { return p.Requests(route) >= goal })
}

// play logs in, and waits until every part of the account has arrived.
func (p *pc) play(player *osrs.Player) {
	p.w.t.Helper()
	p.Login(player)
	c := p.w.as(p.owner)
	c.await("client_status", nil, "username", player.Name)
	for _, tool := range []string{"grand_exchange", "combat_achievements"} {
		c.await(tool, nil, "online", "true")
	}
	c.await("collection_log", `{"page":"Zulrah"}`, "online", "true")
	c.await("game_state", nil, "unknownSections", "")
}

func (p *pc) logout() {
	p.w.t.Helper()
	p.Logout()
	p.w.as(p.owner).await("client_status", nil, "online", "false")
}

// caller calls tools, and looks into results by gjson paths.
type caller struct {
	t      *testing.T
	client hubtest.Client
}

func (c caller) call(tool string, arguments any) result {
	c.t.Helper()
	return result{c.t, c.client.MustCall(tool, arguments, nil).Result}
}

func (c caller) read(resource string) result {
	c.t.Helper()
	body, err := c.client.Read(c.t.Context(), resource)
	if err != nil {
		c.t.Fatalf("read %s: %v", resource, err)
	}
	return result{c.t, body}
}

func (c caller) refused(tool string, arguments any, code proto.Code) {
	c.t.Helper()
	if _, err := c.client.Call(c.t.Context(), tool, arguments); err == nil || proto.CodeOf(err) != code {
		c.t.Errorf("%s %v: got %v, want the code %s", tool, arguments, err, code)
	}
}

// await calls a tool until the value at path is as wanted.
func (c caller) await(tool string, arguments any, path, want string) result {
	c.t.Helper()
	var last string
	var body json.RawMessage
	done := false
	defer func() {
		if !done {
			c.t.Logf("the last answer was %.1500s", last)
		}
	}()
	testenv.Eventually(c.t, fmt.Sprintf("%s %v has %s = %q", tool, arguments, path, want), func() bool {
		reply, err := c.client.Call(c.t.Context(), tool, arguments)
		body, last = reply.Result, fmt.Sprint(string(reply.Result), err)
		return err == nil && gjson.GetBytes(body, path).String() == want
	})
	done = true
	return result{c.t, body}
}

type result struct {
	t    *testing.T
	body json.RawMessage
}

func (r result) get(path string) gjson.Result { return gjson.GetBytes(r.body, path) }

// has takes pairs of a path and its value. An absent value is "".
func (r result) has(pairs ...string) result {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := r.get(pairs[i]).String(); got != pairs[i+1] {
			r.t.Errorf("%s = %.300q, want %q in %.600s", pairs[i], got, pairs[i+1], r.body)
		}
	}
	return r
}

// near checks a time, allowing for the rounding of a clock's error.
func (r result) near(path string, want time.Time) {
	r.t.Helper()
	if got := r.get(path).Time(); got.Sub(want).Abs() > 30*time.Second {
		r.t.Errorf("%s = %s, want about %s", path, got, want.UTC())
	}
}

func pluginSchema(t *testing.T, tool string) json.RawMessage {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "osrs/schemas/"+tool+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return json.RawMessage(gjson.GetBytes(data, "outputSchema").Raw)
}

var pluginTools = []string{
	"client_status", "game_state", "combat_achievements", "collection_log", "bank_snapshot", "find_item", "grand_exchange", "farming_state",
}

// farmer has something of everything. Its collection log is short, since a whole one is most of the cost of a login.
func farmer(name string) *osrs.Player {
	now := time.Now()
	p := osrs.NewPlayer(name)
	p.LogPages = 3
	p.Offers = []osrs.Offer{{Slot: 2, State: "BUYING", Item: osrs.Item{ID: 561, Name: "Nature rune", Qty: 1000}, Price: 110, Completed: 400}}
	p.Patches = []osrs.Patch{
		{Region: "Falador", Type: "HERB", Group: "HERB", Produce: "Ranarr", State: "GROWING", VisitedAt: now.Add(-time.Hour), DoneAt: now.Add(time.Hour)},
		{Region: "Catherby", Name: "North", Type: "ALLOTMENT", Group: "ALLOTMENT", Produce: "Potato", State: "HARVESTABLE", VisitedAt: now.Add(-time.Hour)},
		{Region: "Lumbridge", Type: "TREE", Group: "TREE", Produce: "Weeds", State: "GROWING", VisitedAt: now.Add(-time.Hour), DoneAt: now.Add(-time.Minute)},
		{Region: "Varlamore", Type: "HOPS", Group: "HOPS", State: "UNKNOWN", VisitedAt: now.Add(-time.Hour)},
	}
	p.BirdHouses = []osrs.BirdHouse{
		{Space: "Mushroom Meadow (North)", State: "SEEDED", VisitedAt: now.Add(-20 * time.Minute)},
		{Space: "Verdant Valley (Northeast)", State: "BUILT", VisitedAt: now.Add(-20 * time.Minute)},
	}
	return p
}
