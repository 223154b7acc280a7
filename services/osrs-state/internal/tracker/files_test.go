package tracker_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin/report"
)

const undated = -1

// fromFile returns an observation of a character that has an age, or is undated.
func (r *rig) fromFile(source plugin.Source, name, character string, age time.Duration, part plugin.Part, body string) report.Observation {
	o := r.observe(part, body)
	o.Name, o.Character, o.Source, o.Undated, o.AgeMs = name, character, source, age == undated, age.Milliseconds()
	return o
}

func (r *rig) profile(name, character string, age time.Duration) report.Observation {
	return r.fromFile(plugin.SourceRuneLite, name, character, age, plugin.PartProfile, fmt.Sprintf(`{"character":%q,"name":%q}`, character, name))
}

func (r *rig) exported(name string, xp int) report.Observation {
	body := fmt.Sprintf(`{"loggedIn":true,"username":%q,"skills":{"Attack":{"level":9,"xp":%d}}}`, name, xp)
	return r.fromFile(plugin.SourceDataExporter, name, "", 0, plugin.PartState, body)
}

// sendFiles reports observations while the plugin sees nobody.
func (r *rig) sendFiles(observations ...report.Observation) {
	r.t.Helper()
	r.seq++
	data, _ := json.Marshal(report.Report{Version: report.Version, Run: "run", Seq: r.seq, Observations: observations})
	if ack := r.Receive(r.t.Context(), "", data); ack.Error != "" || len(ack.Refused)+len(ack.Resend) > 0 {
		r.t.Fatalf("got %+v", ack)
	}
}

func (r *rig) hasAccounts(want ...string) {
	r.t.Helper()
	var got []string
	for _, v := range r.List("") {
		got = append(got, fmt.Sprint(v.ID(), "=", v.Character(), " ", v.Experience().XP))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		r.t.Errorf("got the accounts %q, want %q", got, want)
	}
}

func TestTheNewestSourceWinsAndAnUndatedOneNever(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, step := range []struct {
		source     plugin.Source
		age        time.Duration
		coins, has int64
	}{
		{plugin.SourceQuestHelper, undated, 1, 1},
		{plugin.SourceDataExporter, 48 * time.Hour, 2, 2},
		{plugin.SourceQuestHelper, undated, 3, 2},
		{plugin.SourceQuestHelper, time.Hour, 4, 4},
		{plugin.SourceCharacterExport, 2 * time.Hour, 5, 4},
	} {
		r.sendFiles(r.fromFile(step.source, "Zezima", "a", step.age, plugin.PartBank, fmt.Sprintf(`{"available":true,"items":[{"id":995,"qty":%d}]}`, step.coins)))
		r.crash()
		v, _ := r.find()
		if observed := v.Observed(plugin.PartBank); v.Bank.Value.Items[0].Qty != step.has || observed.AgeUnknown != (step.has == 1) || v.Online {
			t.Errorf("after %+v: %d coins, %+v", step, v.Bank.Value.Items[0].Qty, observed)
		}
	}
}

func TestADelayInTransitDoesNotReorderFiles(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// The first report took a second to arrive, so its observation seems the younger.
	for i, age := range []time.Duration{0, time.Second} {
		o := r.exported("Zezima", 1000+i)
		o.AgeMs, o.Clock = age.Milliseconds(), r.now.Add(time.Duration(i)*time.Millisecond)
		r.sendFiles(o)
	}
	r.hasAccounts("Zezima= 1001")
}

func TestAFileDoesNotReplaceWhatThePluginConfirmedLater(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	inventory := r.observe(plugin.PartInventory, `{"available":true,"items":[{"id":385,"qty":1}]}`)
	r.send(inventory)
	r.pass(time.Hour)
	r.send(unchanged(inventory))
	r.sendFiles(r.fromFile(plugin.SourceDataExporter, "Zezima", "", time.Minute, plugin.PartInventory, `{"available":true,"items":[]}`))
	if v, _ := r.find(); len(v.Inventory.Value.Items) != 1 {
		t.Errorf("got %+v", v.Inventory)
	}
}

func TestQuestHelperDoesNotReplaceAFullerCopyOfTheSameBank(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.send(r.observe(plugin.PartBank, `{"available":true,"items":[{"id":995,"qty":5,"name":"Coins"},{"id":14032,"qty":0}],"tabs":[{"tab":1,"count":1}]}`))
	for coins, want := range []plugin.Source{"", plugin.SourceQuestHelper} {
		r.pass(time.Hour)
		r.crash()
		r.sendFiles(r.fromFile(plugin.SourceQuestHelper, "Zezima", "", 0, plugin.PartBank, fmt.Sprintf(`{"available":true,"items":[{"id":995,"qty":%d}]}`, 5+coins)))
		if v, _ := r.find(); v.Bank.Stamp.Source != want {
			t.Errorf("with %d more coins, the bank is %+v", coins, v.Bank)
		}
	}
}

func TestKillsAreRecentOnlyIfTheirLinkKeptReporting(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, kills := r.now.AddDate(-1, 0, 0), 0
	kill := func(at time.Time) time.Duration {
		kills++
		o := r.fromFile(plugin.SourceRuneLite, "Zezima", "a", 0, plugin.PartLoot, fmt.Sprintf(
			`{"sources":[{"type":"NPC","name":"Cow","kills":%d,"first":%q,"last":%q}]}`, kills, first.Format(time.RFC3339), at.Format(time.RFC3339)))
		o.Clock = r.now
		r.sendFiles(o)
		v, _ := r.find()
		return at.Sub(v.LootLogs()[0].Spans[kills-1].From)
	}
	kill(first)
	if length := kill(r.now); length != 15*time.Minute {
		t.Errorf("a kill that was watched has a span of %s", length)
	}
	r.pass(72 * time.Hour)
	if length := kill(r.now); length != 72*time.Hour {
		t.Errorf("a kill after the link was away has a span of %s", length)
	}
}

func TestAnExportShowsAPlayerOnlineOnlyBriefly(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sendFiles(r.exported("Zezima", 1000))
	for _, want := range []bool{true, false} {
		if v, _ := r.find(); v.Online != want {
			t.Errorf("online = %t", v.Online)
		}
		r.pass(31 * time.Second)
	}
}

func TestTheCharacterTellsARenameFromAReusedName(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sendFiles(r.profile("Zezima", "a", undated), r.exported("Zezima", 1000))
	r.pass(time.Hour)
	r.crash()

	// The exporter shows the new name minutes before the profile file does.
	r.sendFiles(r.exported("Lynx", 1500))
	r.pass(time.Minute)
	r.sendFiles(r.profile("Lynx", "a", 0))
	r.hasAccounts("Lynx=a 1500")
	if _, h := r.find(); h.Between("xp/", r.now.Add(-24*time.Hour), r.now)[0].Gained() != 500 {
		t.Error("the history did not follow the name")
	}
	r.sendFiles(r.profile("Zezima", "a", 24*time.Hour)) // from a PC that is seldom used
	r.hasAccounts("Lynx=a 1500")

	// Another character takes the name, with XP that would pass for progress.
	r.pass(time.Hour)
	r.sendFiles(r.profile("Lynx", "b", 0))
	r.pass(time.Minute)
	r.sendFiles(r.exported("Lynx", 1600))
	r.crash()
	r.hasAccounts("Lynx#1=a 1500", "Lynx=b 1600")
	r.sendFiles(r.profile("Titan", "a", 0))
	r.hasAccounts("Lynx=b 1600", "Titan=a 1500")
}

func TestReadyAndFilledAreAnnouncedOnceAcrossRestarts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	planted := r.now
	files := func(offer string) []report.Observation {
		farming := fmt.Sprintf(`{"available":true,"patches":[{"region":"Falador","type":"HERB","state":"GROWING","readyAt":%q,"observedAt":%q}],
			"birdHouses":{"available":true,"houses":[{"space":"North","state":"SEEDED","observedAt":%[2]q}]}}`,
			planted.Add(80*time.Minute).Format(time.RFC3339), planted.Format(time.RFC3339))
		return []report.Observation{
			r.fromFile(plugin.SourceRuneLite, "Zezima", "a", r.now.Sub(planted), plugin.PartFarming, farming),
			r.fromFile(plugin.SourceRuneLite, "Zezima", "a", 0, plugin.PartExchange, `{"offers":[{"itemId":385,"state":"`+offer+`"}]}`),
		}
	}
	r.sendFiles(files("BUYING")...)
	r.sendFiles(files("BOUGHT")...)
	r.hubDown = true
	r.pass(time.Hour)
	r.hubDown = false
	r.pass(time.Second)
	for range 2 {
		r.crash()
		r.pass(time.Hour)
		r.sendFiles(files("BOUGHT")...)
	}
	if want := []string{account.OfferFilled, account.BirdHouseReady, account.PatchReady}; !slices.Equal(r.events, want) {
		t.Errorf("got %q, want %q", r.events, want)
	}
}

func TestAlertsAreCappedAndFireOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for price := range int64(51) {
		if _, err := r.AddAlert(t.Context(), "sam", account.Alert{ItemID: 1, Below: price + 1}); (proto.CodeOf(err) == proto.Conflict) != (price == 50) {
			t.Fatalf("alert %d: got %v", price+1, err)
		}
	}
	for _, r.hubDown = range []bool{true, false, false} {
		r.FireAlerts(t.Context(), func(a account.Alert) (account.Event, bool) { return a.Event(49, r.now), a.Below > 49 })
		r.crash()
	}
	if len(r.events) != 1 || len(r.Alerts("sam")) != 49 {
		t.Errorf("got the events %q, and %d alerts", r.events, len(r.Alerts("sam")))
	}
}
