package runelite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/osrs"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

func TestAPartWithoutATimeIsDatedWhenItChanges(t *testing.T) {
	t.Parallel()
	const bank = "Zezima quest-helper bank"
	r := newRig(t)
	p := profileOf(7, "STANDARD", "Zezima", "questhelper.bankitems", "[995,5,0,0]", "killcount.zulrah", "1")
	r.must(r.SaveProfiles(p))
	r.read()

	p.Values["killcount.zulrah"] = "2"
	r.must(r.SaveProfiles(p))
	all := r.read()
	killedAt := all["Zezima runelite bossKc"].At
	if !all[bank].At.IsZero() || time.Since(killedAt) > time.Minute {
		t.Errorf("the bank is dated %s, and the kills %s", all[bank].At, killedAt)
	}

	// The dates outlast the link, and a change while it was off counts.
	r.restart()
	p.Values["questhelper.bankitems"] = "[995,6,0,0]"
	r.must(r.SaveProfiles(p))
	if all = r.read(); !all[bank].At.After(killedAt) || !all["Zezima runelite bossKc"].At.Equal(killedAt) {
		t.Errorf("after a restart, the bank is dated %s, and the kills %s", all[bank].At, all["Zezima runelite bossKc"].At)
	}
}

func TestTheLastOfferCanGo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Zezima", "geoffer.3", `{"itemId":385,"state":"BUYING"}`)))
	r.read().has(t, "Zezima runelite grandExchange", "activeOffers", "1")
	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Zezima")))
	r.read().has(t, "Zezima runelite grandExchange", "offers", "[]")
}

func TestAHalfWrittenOrChangedFileGivesNothing(t *testing.T) {
	t.Parallel()
	half := func(text string) string { return text[:len(text)/2] }
	for _, test := range []struct {
		file string
		edit func(string) string
		says string
	}{
		{osrs.ProfilePath, half, "half written"},
		{osrs.ProfilePath, func(text string) string { return text[:strings.LastIndex(half(text), "\n")+1] }, "half written"},
		{osrs.ProfilePath, func(string) string { return "" }, "half written"},
		{osrs.ProfilePath, strings.NewReplacer("accountHash=", "accountHash=x").Replace, "no profile has an accountHash"},
		{"account-data-exporter/Sample Iron.json", half, "account-data-exporter, Sample Iron: it is half written"},
		{"account-data-exporter/Sample Iron.json", strings.NewReplacer(`"1.0.1"`, `"2.0.0"`).Replace, "schemaVersion is not 1"},
		{"character-exporter/Sample Iron/bank.json", half, "bank.json: it is half written"},
		{"character-exporter/Sample Iron/bank.json", strings.NewReplacer(`"items"`, `"slots"`).Replace, "the form of bank.json has changed"},
		{"character-exporter/Sample Iron/collection_log.json", strings.NewReplacer(`: true`, `: "yes"`).Replace, "the form of collection_log.json has changed"},
		{"character-exporter/Sample Iron/quests.json", strings.NewReplacer(`"state": "`, `"state": "QUEST_`).Replace, "the form of quests.json has changed"},
	} {
		r := withSamples(t, unedited)
		r.read()
		whole, err := os.ReadFile(filepath.Join(string(r.Folder), test.file))
		r.must(err)
		r.must(r.Write(test.file, []byte(test.edit(string(whole)))))
		r.read().lacks(t, "")
		r.says(test.says)

		r.must(r.Write(test.file, whole))
		if len(r.read()) == 0 {
			t.Errorf("%s is not read again once it is whole", test.file)
		}
		r.says("")
	}
}

func TestFilesThatWereCutWhileTheLinkWasOffAreNamed(t *testing.T) {
	t.Parallel()
	r := withSamples(t, unedited)
	r.read()
	r.restart()
	for _, name := range []string{osrs.ProfilePath, "account-data-exporter/Sample Iron.json"} {
		r.must(os.Truncate(filepath.Join(string(r.Folder), name), 2500))
	}
	r.read().lacks(t, "Sample Main")
	if got := r.Status().Unreadable; !slices.Equal(got, []plugin.Source{plugin.SourceRuneLite, plugin.SourceDataExporter}) {
		t.Errorf("got %+v", r.Status())
	}
}

func TestAnExportFromTheFutureIsDatedByItsFile(t *testing.T) {
	t.Parallel()
	r, ahead, written := newRig(t), login(302, 50), time.Now().Add(-time.Hour)
	ahead.At = ahead.At.AddDate(1, 0, 0)
	r.must(r.ExportData(ahead))
	r.must(os.Chtimes(filepath.Join(string(r.Folder), "account-data-exporter/Zezima.json"), written, written))
	if at := r.read()[mainData+"state"].At; at.Sub(written).Abs() > time.Minute {
		t.Errorf("it is dated %s", at)
	}
}

func TestALinkIsNotFollowed(t *testing.T) {
	t.Parallel()
	r, elsewhere := newRig(t), newRig(t)
	r.must(elsewhere.ExportData(login(302, 50)))
	r.must(r.Write("account-data-exporter/latest.json", nil))
	const name = "account-data-exporter/Zezima.json"
	if os.Symlink(filepath.Join(string(elsewhere.Folder), name), filepath.Join(string(r.Folder), name)) != nil {
		t.Skip("this system makes no links")
	}
	r.read().lacks(t, "")
	r.says("not a plain file")
}

func TestANewerMemoryIsRefusedAndADamagedOneIgnored(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for text, refused := range map[string]bool{`{"v":2}`: true, `{"v":1,"fol`: false} {
		r.must(os.WriteFile(r.state, []byte(text), 0o600))
		if _, err := Open(nil, r.state); (err != nil) != refused {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestQuestHelpersBankIsDatedByAnExporterThatSawIt(t *testing.T) {
	t.Parallel()
	const helper = "Zezima quest-helper bank"
	r, p := newRig(t), profileOf(7, "STANDARD", "Zezima", "questhelper.bankitems", "[995,1,0,0]")
	r.must(r.SaveProfiles(p))
	bank := func(coins int64) time.Time {
		l := login(302, 60)
		l.Bank = []osrs.Item{{ID: 995, Name: "Coins", Qty: coins}}
		r.must(r.ExportData(l))
		return r.read()[mainData+"bank"].At
	}
	// The player logs out with two coins, and has banked a third by the time that RuneLite saves.
	atLogout := bank(2)
	bank(3)
	p.Values["questhelper.bankitems"] = "[995,2,-1,0,0,0]"
	r.must(r.SaveProfiles(p))
	for range 2 {
		if at := r.read()[helper].At; at.IsZero() || !at.Before(atLogout) {
			t.Errorf("the bank of %s is dated %s", atLogout, at)
		}
		r.restart()
	}

	p.Values["questhelper.bankitems"] = "[995,4,0,0]"
	r.must(r.SaveProfiles(p))
	if at := r.read()[helper].At; !at.After(atLogout) {
		t.Errorf("a bank that no exporter saw is dated %s", at)
	}
}

func TestTheBlanksOfALaterLoginDoNotUndoQuests(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for i, state := range []string{"FINISHED", "NOT_STARTED"} {
		l := login(302, 60)
		l.At = l.At.Add(time.Duration(i-2) * time.Hour)
		r.must(r.ExportCharacter(l))
		quests := fmt.Sprintf(`{"exported_at":%q,"quests":[{"name":"Lost City","state":%q}]}`, l.At.Format(time.RFC3339Nano), state)
		r.must(r.Write("character-exporter/Zezima/quests.json", []byte(quests)))
		if _, taken := r.read()["Zezima character-export quests"]; taken != (state == "FINISHED") {
			t.Errorf("quests that are all %s are taken: %t", state, taken)
		}
	}
	r.says("quests shows no progress")
}

func TestAFlawInOneSectionOfASnapshotLosesNoOther(t *testing.T) {
	t.Parallel()
	for _, flaw := range []string{"\"name\":\"Wh\xffp\"", `"name":"Whip","name":"Whip"`, `"name":7`} {
		r := newRig(t)
		r.must(r.ExportData(login(302, 50)))
		const name = "account-data-exporter/Zezima.json"
		whole, err := os.ReadFile(filepath.Join(string(r.Folder), name))
		r.must(err)
		r.must(r.Write(name, []byte(strings.Replace(string(whole), `"name":"Abyssal whip"`, flaw, 1))))
		all := r.read()
		all.has(t, mainData+"inventory", "items.#", "2")
		all.lacks(t, mainData+"bank")
		r.says("the form of bank has changed")
	}
}
