package notify

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/sim/ntfy"
	"github.com/waygate/waygate/internal/wire"
)

var dice = rpc.Spoke{Address: wire.Address{Game: "dice", Instance: wire.DefaultInstance, Service: "dice"}, State: wire.Ready, Manifest: wire.Manifest{
	Tools: []wire.Tool{{OwnerScoped: true}},
	Notifications: []wire.Notification{
		{Event: "rolled", When: map[string]string{"sides": "6"}, Kind: "six", Title: "Six", Text: "{who} rolled[ for {stake} coins].", Default: true},
		{Event: "rolled", Title: "Rolled", Text: "{who} rolled {sides}."},
		{Event: "lost", Title: "Die lost", Text: "It is gone.", Default: true, Urgent: true},
		{Degraded: true, Kind: "stuck", Title: "Table stuck", Text: "{detail}", Default: true},
	},
}}

// rig has two fronts' notifiers on a real hub. The test steps them, on a clock of its own.
type rig struct {
	t      *testing.T
	config Config
	fronts []*Notifier
	game   jetstream.JetStream
	phone  ntfy.Server
	seen   int
	down   atomic.Bool
	log    bytes.Buffer
	now    time.Time
	spokes []rpc.Spoke
}

// start takes settings in which ADDR stands for the simulated ntfy server.
func start(t *testing.T, settings config.Settings) *rig {
	t.Parallel()
	hub := hubtest.Start(t)
	r := &rig{t: t, now: time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC), spokes: []rpc.Spoke{dice}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.down.Load() {
			http.Error(w, `{"code":50001,"error":"no room for `+request.URL.Path+`"}`, http.StatusInternalServerError)
			return
		}
		r.phone.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	settings["WAYGATE_NOTIFY"] = strings.ReplaceAll(settings["WAYGATE_NOTIFY"], "ADDR", server.Listener.Addr().String())
	destinations, err := ParseDestinations(settings)
	must(t, err)
	conn := hub.Connect(bus.Identity{Service: wire.FrontService})
	bucket, err := service.OpenBucket(t.Context(), conn, hubstore.FrontBucket.Name, hub.Logger)
	must(t, err)
	r.game, err = jetstream.New(hub.Connect(bus.Identity{Service: "dice"}))
	must(t, err)
	r.config = Config{
		Destinations: destinations, Conn: conn, Bucket: bucket, Logger: slog.New(slog.NewTextHandler(&r.log, nil)),
		Spokes: func() []rpc.Spoke { return r.spokes }, Now: func() time.Time { return r.now },
	}
	r.emit("lost", "", `{}`) // What happened before notifications were turned on is not sent.
	r.restart()
	r.after(0)
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) restart() { r.fronts = []*Notifier{New(r.config), New(r.config)} }

func (r *rig) emit(kind, owner, data string) {
	r.t.Helper()
	must(r.t, hubstore.Store(r.t.Context(), r.game, wire.Events.Subject("dice", "default", kind), fmt.Appendf(nil, `{"v":1,"owner":%q,"data":%s}`, owner, data)))
}

// after moves the clock, steps both fronts at once, and expects these messages as "topic priority title | body".
func (r *rig) after(wait time.Duration, want ...string) {
	r.t.Helper()
	r.now = r.now.Add(wait)
	var stepping sync.WaitGroup
	for _, front := range r.fronts {
		stepping.Go(func() {
			if err := front.step(r.t.Context()); err != nil {
				r.t.Error(err)
			}
			front.sending.Wait()
		})
	}
	stepping.Wait()
	var got []string
	for _, m := range r.phone.Messages()[r.seen:] {
		got = append(got, fmt.Sprintf("%s %s %s | %s", m.Topic, m.Priority, m.Title, m.Body))
		r.seen++
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Fatalf("(-want +got):\n%s", diff)
	}
}

func TestABurstIsOneMessageWhateverTheFrontsAndRestarts(t *testing.T) {
	r := start(t, config.Settings{"WAYGATE_NOTIFY": ntfy.URL("ADDR", "mine")})
	r.emit("rolled", "", `{"who":"Alex","sides":6,"stake":1400000}`)
	r.emit("rolled", "", `{"who":"Alex","sides":2}`)
	r.emit("chat", "", `{}`)
	r.after(0)
	r.restart()
	r.emit("rolled", "", `{"who":"Sam","sides":6}`)
	r.emit("rolled", "", `{"who":"Sam","sides":6}`)
	r.after(gatherTime, "mine default Six (3) | Alex rolled for 1,400,000 coins.\nSam rolled. (2 times)")

	r.restart()
	r.emit("rolled", "", `{"who":"Kim","sides":6}`)
	r.emit("lost", "", `{}`)
	r.after(0)
	r.after(gatherTime)
	r.after(minGap, "mine high Die lost, and 1 more | Die lost: It is gone.\nSix: Kim rolled.")
	r.restart()
	r.after(time.Hour)
	r.after(time.Hour)
}

func TestEachDestinationGetsOnlyItsOwnersEventsAndItsKinds(t *testing.T) {
	r := start(t, config.Settings{
		"WAYGATE_NOTIFY":       ntfy.URL("ADDR", "mine") + ", " + ntfy.URL("ADDR", "sams") + "#owner=sam&kinds=all\n" + ntfy.URL("ADDR", "kims") + "#owner=kim",
		"WAYGATE_NOTIFY_KINDS": "-dice.lost,+dice.rold",
	})
	r.emit("rolled", "sam", `{"who":"Sam","sides":2}`)
	r.emit("rolled", "kim", `{"who":"Kim","sides":2}`)
	r.emit("rolled", "lee", `{"who":"Lee","sides":6}`)
	r.emit("rolled", wire.OperatorOwner, `{"who":"Alex","sides":6}`)
	r.emit("lost", "", `{}`)
	r.after(0)
	r.after(gatherTime, "mine default Six | Alex rolled.", "sams default Rolled | Sam rolled 2.")
	r.askApproval()
	r.after(0, "mine high "+approvalMessage)

	r.spokes = append(r.spokes, rpc.Spoke{Address: wire.Address{Game: "mc"}, Manifest: wire.Manifest{Notifications: []wire.Notification{{Event: "crash", Title: "Crashed", Default: true}}}})
	list, err := r.fronts[0].Kinds(t.Context(), admin.None{})
	must(t, err)
	const want = "{[{approval Approval needed true [1]} {offline Service offline true [1]} {dice.six Six true [1 2 3]} {dice.rolled Rolled false [2]} " +
		"{dice.lost Die lost true [2]} {dice.stuck Table stuck true [1]} {mc.crash Crashed true [1]}] [+dice.rold] [{1 (ntfy) } {2 (ntfy, for sam) } {3 (ntfy, for kim) }]}"
	if got := fmt.Sprint(list); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

const approvalMessage = "Approval needed | laptop asks to run on dice: cheat (text: ＠everyone)\nhttps://games.example.org/-/approvals/abc"

func (r *rig) askApproval() {
	call := wire.ApprovalCall{Tool: "cheat", Caller: "laptop", Arguments: []byte(`{"text":"@everyone"}`)}
	r.fronts[0].ApprovalAsked(r.t.Context(), admin.Approval{Spoke: dice.Address, Call: call, Expires: r.now.Add(time.Hour)}, "https://games.example.org/-/approvals/abc")
}

func TestQuietHoursHoldEverythingButApprovals(t *testing.T) {
	r := start(t, config.Settings{"WAYGATE_NOTIFY": ntfy.URL("ADDR", "mine"), "WAYGATE_NOTIFY_QUIET": "21:00-07:00 Asia/Tokyo"}) // Noon UTC is 21:00 there.
	r.emit("lost", "", `{}`)
	r.askApproval()
	r.after(0, "mine low "+approvalMessage)
	r.after(10*time.Hour - time.Minute)
	r.after(time.Minute, "mine high Die lost | It is gone.")
}

func TestOnlyALastingFaultIsToldAndOnlyOnce(t *testing.T) {
	r := start(t, config.Settings{"WAYGATE_NOTIFY": ntfy.URL("ADDR", "mine")})
	unset, undeclared := dice, dice
	unset.Service, unset.State, unset.Manifest.Placeholder = "unset", wire.Offline, true
	undeclared.Service, undeclared.State, undeclared.Manifest = "undeclared", wire.Degraded, wire.Manifest{}
	r.spokes = append(r.spokes, unset, undeclared)
	stay := func(state wire.Health, lasting time.Duration, want ...string) {
		t.Helper()
		r.spokes[0].State, r.spokes[0].Detail = state, "The table is tilted."
		r.after(0)
		r.after(lasting)
		r.after(gatherTime, want...)
	}
	stay(wire.Offline, settleTime/2)
	stay(wire.Paused, time.Hour)
	stay(wire.Offline, settleTime, "mine high Service offline | dice (dice/default) has stopped answering.")
	r.restart()
	stay(wire.Offline, time.Hour)
	stay(wire.Ready, settleTime, "mine default Back online | dice (dice/default) is answering again.")
	stay(wire.Degraded, settleTime, "mine default Table stuck | The table is tilted.")
	stay(wire.Ready, settleTime, "mine default Working again | dice (dice/default) is working again.")
}

func TestAFailedMessageIsTriedAgainAndLogsNoSecret(t *testing.T) {
	r := start(t, config.Settings{"WAYGATE_NOTIFY": "ntfy://user:hunter2@ADDR/secret-topic?scheme=http"})
	r.down.Store(true)
	r.emit("lost", "", `{}`)
	r.after(0)
	r.after(gatherTime)
	r.down.Store(false)
	r.restart()
	r.after(firstRetry / 2)
	r.after(firstRetry, "secret-topic high Die lost | It is gone.")

	r.down.Store(true)
	r.emit("lost", "", `{}`)
	for range maxAttempts + 1 {
		r.after(time.Hour)
	}
	r.down.Store(false)
	r.after(time.Hour)
	log := r.log.String()
	if strings.Count(log, "no room") != maxAttempts+1 || strings.Contains(log, "secret-topic") || strings.Contains(log, "hunter2") {
		t.Errorf("the log has:\n%s", log)
	}
}

func TestADayOfFloodStaysWithinNtfysAllowanceAndCountsEverything(t *testing.T) {
	var q queue
	var messages, told, added int
	start := time.Now()
	for now := start; now.Sub(start) < 24*time.Hour; now = now.Add(5 * time.Second) {
		added++
		q.add(notice{Title: "Crash", Text: fmt.Sprint(strings.Repeat("x", 50), added), Queued: now, Expires: now.Add(maxAge)})
		if due := q.take(now, false); len(due.notices) > 0 {
			messages, told = messages+1, told+len(due.notices)+due.dropped
			if m := merge(due.notices, due.dropped); len(m.body) > 1024 || due.dropped > 0 && !strings.HasSuffix(m.body, " more.") {
				t.Fatalf("the message has %d bytes: %s", len(m.body), m.body)
			}
		}
	}
	if waiting := len(q.Notices) + q.Dropped; messages < 100 || messages > 250 || told+waiting != added || len(q.Notices) > maxQueued {
		t.Errorf("%d messages told of %d of %d notices, and %d wait", messages, told, added, waiting)
	}
}
