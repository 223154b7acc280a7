package tracker_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/account/history"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker/store"
)

// natsServer holds a bucket in memory for each rig. The service's own tests use a hub, with its permissions and files.
var natsServer *server.Server

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tracker")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	natsServer, err = server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: dir, MaxPayload: wire.MaxPayload})
	if err != nil {
		panic(err)
	}
	natsServer.Start()
	defer natsServer.WaitForShutdown()
	defer natsServer.Shutdown()
	m.Run()
}

// rig is a tracker on a real bucket, with a clock that the test moves.
type rig struct {
	*tracker.Tracker
	t      *testing.T
	cfg    tracker.Config
	js     jetstream.JetStream
	bucket *watchedBucket
	now    time.Time
	seq    uint64
	events []string
	// hubDown makes every event fail to be stored.
	hubDown bool
}

type watchedBucket struct {
	jetstream.KeyValue
	puts   []string
	broken bool
	// mute stores a value, but loses the confirmation.
	mute bool
}

func (b *watchedBucket) Update(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	if b.broken {
		return 0, errors.New("disk full")
	}
	b.puts = append(b.puts, key[strings.LastIndex(key, ".")+1:])
	revision, err := b.KeyValue.Update(ctx, key, value, revision)
	if b.mute {
		return 0, context.DeadlineExceeded
	}
	return revision, err
}

func newRig(t *testing.T) *rig {
	t.Helper()
	conn, err := nats.Connect("", nats.InProcessServer(natsServer), nats.Timeout(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	js, _ := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute)) // it fails only for an option
	bucket, err := js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: rand.Text(), Storage: jetstream.MemoryStorage})
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, js: js, bucket: &watchedBucket{KeyValue: bucket}, now: time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)}
	r.cfg = tracker.Config{
		Notifier: r, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)), Now: func() time.Time { return r.now },
		BankValue: func([]plugin.Item) (int64, bool) { return 0, false },
	}
	r.crash()
	return r
}

// crash starts afresh from the bucket, without a flush.
func (r *rig) crash() {
	r.t.Helper()
	r.cfg.Store = store.New(r.js, r.bucket)
	var err error
	if r.Tracker, err = tracker.Open(r.t.Context(), r.cfg); err == nil {
		err = r.LoadHistory(r.t.Context())
	}
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) Announce(_ context.Context, _ string, e account.Event) bool {
	if !r.hubDown {
		r.events = append(r.events, e.Kind)
	}
	return !r.hubDown
}
func (r *rig) Changed(string, []plugin.Part) {}
func (r *rig) ClientChanged(string)          {}

func (r *rig) pass(d time.Duration) {
	r.now = r.now.Add(d)
	r.Tick(r.t.Context())
}

var zezima = report.Sighting{Identity: plugin.Identity{Name: "Zezima", Mode: plugin.Standard}}

func (r *rig) observe(part plugin.Part, body string) report.Observation {
	r.seq++
	return report.Observation{Sighting: zezima, Part: part, Run: "run", Seq: r.seq, Digest: plugin.Digest([]byte(body)), Body: []byte(body)}
}

func (r *rig) state(xp int) report.Observation {
	return r.observe(plugin.PartState, fmt.Sprintf(`{"loggedIn":true,"username":"Zezima","skills":{"Attack":{"level":9,"xp":%d}}}`, xp))
}

func unchanged(o report.Observation) report.Observation {
	o.Body = nil
	return o
}

func (r *rig) report(observations ...report.Observation) []byte {
	r.seq++
	data, err := json.Marshal(report.Report{Version: report.Version, Run: "run", Seq: r.seq, Player: &zezima, Observations: observations})
	if err != nil {
		r.t.Fatal(err)
	}
	return data
}

func (r *rig) send(observations ...report.Observation) report.Ack {
	return r.Receive(r.t.Context(), "", r.report(observations...))
}

func (r *rig) find() (account.View, *history.History) {
	r.t.Helper()
	view, h, err := r.FindWithHistory(r.t.Context(), "", "")
	if err != nil {
		r.t.Fatal(err)
	}
	return view, h
}

func (r *rig) online() bool {
	view, _ := r.find()
	return view.Online
}

func TestTenSilentSecondsMeanOffline(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	late := r.report(r.state(1))
	r.send(r.state(2))
	if r.pass(9 * time.Second); !r.online() {
		t.Error("offline after nine seconds")
	}
	r.Receive(t.Context(), "", late)
	if r.pass(time.Second); r.online() {
		t.Error("online after ten seconds, in which only an overtaken report came")
	}
}

func TestStandingStillWritesOnceAMinuteAndOfflineNever(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(r.state(1))
	r.bucket.puts = nil
	for range 60 {
		r.pass(2 * time.Second)
		r.send(unchanged(r.state(1)))
	}
	if view, _ := r.find(); !slices.Equal(r.bucket.puts, []string{"head", "head"}) || *view.Observed(plugin.PartState).ObservedSecondsAgo != 0 {
		t.Errorf("two minutes wrote %v, and the state is as of %s", r.bucket.puts, view.ObservedAt(plugin.PartState))
	}
	r.pass(time.Minute)
	r.bucket.puts = nil
	for range 100 {
		r.pass(time.Hour)
	}
	if len(r.bucket.puts) > 0 {
		t.Errorf("offline, it wrote %v", r.bucket.puts)
	}
}

func TestTwoPCsWithDifferentPluginsDoNotKeepWriting(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for seq := range uint64(5) {
		for _, pc := range []string{"desktop", "laptop"} {
			data, err := json.Marshal(report.Report{Version: report.Version, Run: pc, Seq: seq, Client: &plugin.Health{Build: pc}})
			if err != nil {
				t.Fatal(err)
			}
			r.Receive(t.Context(), "", data)
		}
	}
	if len(r.bucket.puts) != 2 {
		t.Errorf("ten reports made %d writes, want one for each PC", len(r.bucket.puts))
	}
}

func TestBothSidesOfAHopInOneReportDoNotShareABank(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const bank = `{"available":true,"capturedAtMs":1780000000000,"items":[{"id":995,"qty":5}]}`
	standard, seasonal := r.observe(plugin.PartBank, bank), r.observe(plugin.PartBank, bank)
	seasonal.Mode = "seasonal"
	if ack := r.send(standard, seasonal); len(ack.Refused) != 1 || !strings.Contains(ack.Refused[1], "another game mode") {
		t.Errorf("got %+v, want the second bank refused", ack)
	}
}

func TestCrashLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	start := r.now
	r.send(r.state(100))
	r.pass(2 * time.Second)
	r.send(r.state(150))
	r.crash()
	view, h := r.find()
	if got := h.Between(history.XP, start, r.now); len(got) != 1 || got[0].Gained() != 50 || !view.LastSeen.Equal(r.now) {
		t.Errorf("the history has %v, and the last sighting is %s", got, view.LastSeen)
	}
	if ack := r.send(unchanged(r.state(150))); !slices.Equal(ack.Resend, []int{0}) {
		t.Errorf("a digest that it cannot know got %+v", ack)
	}
}

func TestWhatCannotBeSavedIsServedButNotAcknowledged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bucket.broken = true
	bank := r.bank()
	ack := r.send(bank)
	if view, _ := r.find(); !strings.Contains(ack.Error, "disk full") || view.Bank == nil {
		t.Errorf("got %+v, and the bank %v", ack, view.Bank)
	}
	r.bucket.broken = false
	ack = r.send(bank)
	r.crash()
	if view, _ := r.find(); ack.Error != "" || view.Bank == nil {
		t.Errorf("the retry got %+v, and the bank %v", ack, view.Bank)
	}
}

func TestGainsMadeElsewhereBelongToNoSession(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	kills := func(n int) report.Observation {
		return r.observe(plugin.PartKills, fmt.Sprintf(`{"bosses":[{"name":"Zulrah","kills":%d}]}`, n))
	}
	r.send(r.state(100), kills(1))
	r.pass(5 * time.Hour)
	r.send(r.state(900))
	r.pass(time.Second)
	r.send(kills(20))
	r.pass(time.Minute)
	r.send(r.state(950), kills(21))

	_, h := r.find()
	latest := h.Sessions()[1]
	if xp, kc := h.Between(history.XP, latest.Start, latest.End), h.Between(history.Kills, latest.Start, latest.End); xp[0].Gained() != 50 || kc[0].Gained() != 1 {
		t.Errorf("the session gained %v and %v", xp, kc)
	}
}

func TestPatchIsAnnouncedOnceEvenOfflineAndAcrossRestarts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(r.observe(plugin.PartFarming, `{"available":true,
		"patches":[{"region":"Falador","state":"GROWING","observedAt":"2026-06-01T12:00:00Z","readyAt":"2026-06-01T13:20:00Z"}],
		"birdHouses":{"available":true,"houses":[{"space":"North","state":"SEEDED","observedAt":"2026-06-01T12:00:00Z"}]}}`))
	for range 4 {
		r.crash()
		r.pass(30 * time.Minute)
	}
	if !slices.Equal(r.events, []string{account.BirdHouseReady, account.PatchReady}) {
		t.Errorf("got %v", r.events)
	}
}

func TestBadObservationsAreRefusedAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	email, other, odd := r.state(1), r.state(1), r.state(1)
	email.Name, other.Name, odd.Part = "a@b.co", "Someone", "x.>"
	junk := r.observe(plugin.PartState, `{"loggedIn":false,"username":"Zezima"}`)
	if ack := r.send(email, other, odd, junk, r.state(1)); len(ack.Refused) != 4 || ack.Refused[4] != "" || len(r.List("")) != 1 {
		t.Errorf("got %+v, and %d accounts", ack, len(r.List("")))
	}
	if ack := r.Receive(t.Context(), "", []byte(`{"version":3}`)); !strings.Contains(ack.Error, "upgrade Waygate") {
		t.Errorf("a newer link got %+v", ack)
	}

	var alts []report.Observation
	for n := range 25 {
		alt := r.observe(plugin.PartSlayer, `{"points":1}`)
		alt.Name = fmt.Sprint("Alt ", n)
		alts = append(alts, alt)
	}
	if ack := r.send(alts...); len(r.List("")) != 20 || !strings.Contains(ack.Refused[24], "forget_account") {
		t.Errorf("got %+v, and %d accounts", ack, len(r.List("")))
	}
}
