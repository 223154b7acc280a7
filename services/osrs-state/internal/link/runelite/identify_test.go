package runelite

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/osrs"
)

const (
	mainData   = "Zezima account-data-exporter "
	leagueData = "Zezima/seasonal account-data-exporter "
)

func TestALeagueLoginDoesNotPassForTheMain(t *testing.T) {
	t.Parallel()
	for name, leagueLevel := range map[string]int{"with less XP": 20, "with more XP": 90} {
		t.Run(name, func(t *testing.T) {
			r, standard, main := newRig(t), profileOf(7, "STANDARD", "Zezima"), login(302, 60)
			r.must(r.SaveProfiles(standard))
			r.must(r.ExportData(main))
			r.read().has(t, mainData+"bank")
			r.restart()

			// The league inherits the main's bank, and RuneLite has not saved its profile yet.
			league := login(480, leagueLevel)
			league.At, league.BankSeenAt = time.Now().Add(time.Millisecond), main.BankSeenAt
			r.must(r.ExportData(league))
			r.read().lacks(t, mainData)
			r.says("waits until RuneLite next saves")

			r.must(r.SaveProfiles(standard, profileOf(7, "DEMONIC_PACTS_LEAGUE", "Zezima")))
			all := r.read()
			all.has(t, leagueData+"state", "world", "480", "worldTypes", `["SEASONAL"]`)
			all.lacks(t, mainData)
			all.lacks(t, leagueData+"bank")
			r.says("bank may be from another game mode")

			// Back on the main, on any world, the league's bank is not the main's.
			last := login(480, leagueLevel)
			r.must(r.ExportData(last))
			r.read().has(t, leagueData+"bank")
			time.Sleep(3 * time.Millisecond) // The bank was still open after the league's last export.
			back := login(330, 60)
			back.BankSeenAt = last.At.Add(time.Millisecond)
			r.must(r.ExportData(back))
			all = r.read()
			all.has(t, mainData+"state", "world", "330")
			all.lacks(t, mainData+"bank")
			all.lacks(t, leagueData)
		})
	}
}

func TestAWorldThatWritesToTheMainsProfileIsLeftOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Zezima")))
	r.must(r.ExportData(login(302, 60)))
	r.read()
	r.must(r.ExportData(login(550, 10)))
	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Zezima", "killcount.obor", "1")))
	r.read().lacks(t, mainData)
	r.says("do not show which game mode")
}

func TestAFirstExportIsInDoubtIfALeagueWasPlayedLast(t *testing.T) {
	t.Parallel()
	r, league := newRig(t), profileOf(7, "DEMONIC_PACTS_LEAGUE", "Zezima")
	league.SetLoot("Cow", 1, time.Now().Add(-time.Hour), time.Now().Add(-time.Hour), 526, 1)
	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Zezima"), league))
	r.must(r.ExportData(login(480, 70)))
	r.read().lacks(t, mainData)
	r.says("do not show which game mode")

	r.must(r.ExportCharacter(login(480, 70, "SEASONAL")))
	r.read().has(t, leagueData+"state")
}

func TestCharacterExportsFilesGoToTheModeThatWroteThem(t *testing.T) {
	t.Parallel()
	r, main := newRig(t), login(302, 60)
	r.must(r.ExportCharacter(main))
	r.must(r.ExportBank(main))
	r.read().has(t, "Zezima character-export bank")

	// The bank is written before the file that names the mode.
	league := login(480, 60, "SEASONAL")
	r.must(r.ExportBank(league))
	if early := r.Poll(); len(early) > 0 {
		t.Errorf("the league's %s went to %v", early[0].Part, early[0].Identity)
	}
	r.must(r.ExportCharacter(league))
	all := r.read()
	all.has(t, "Zezima/seasonal character-export bank")
	all.lacks(t, "Zezima character-export")

	r.must(r.ExportCharacter(login(302, 60)))
	r.read()
	r.restart()
	r.read().lacks(t, "Zezima character-export bank")
}

func TestOnlyTheLatestLeagueIsSeasonal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.must(r.SaveProfiles(
		profileOf(7, "STANDARD", "New Name"), profileOf(7, "A_LATER_LEAGUE", "Old Name", "killcount.zulrah", "3"),
		profileOf(7, "DEMONIC_PACTS_LEAGUE", "Old Name", "killcount.zulrah", "900"), profileOf(7, "DEADMAN", "Old Name", "killcount.zulrah", "5"),
	))
	all := r.read()
	all.has(t, "New Name/seasonal runelite bossKc", "bosses.0.kills", "3")
	all.has(t, "New Name/deadman runelite bossKc", "bosses.0.kills", "5")
	if r.Status().FinishedEvents != 1 {
		t.Errorf("got %+v", r.Status())
	}
}

func TestAnExportUnderAnOldNameIsNotTheNextHolders(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Zezima")))
	r.must(r.ExportData(login(302, 60)))
	first := r.read()[mainData+"state"].Character

	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Renamed"), profileOf(8, "STANDARD", "Zezima")))
	r.read()
	r.restart()
	all := r.read()
	all.has(t, "Renamed account-data-exporter state")
	all.lacks(t, mainData)

	r.must(r.ExportData(login(302, 61)))
	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Renamed"), profileOf(8, "STANDARD", "Zezima")))
	if second := r.read()[mainData+"state"].Character; second == first || second == "" {
		t.Errorf("the name's next holder is the character %q, and the first was %q", second, first)
	}
}

func TestTheCharacterThatTakesANameIsTheNewerEvenIfTheLinkWasOff(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Zezima")))
	r.read()
	r.restart()
	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Zezima"), profileOf(8, "STANDARD", "Zezima")))
	if both := r.Poll(); len(both) != 2 || !both[0].At.IsZero() || both[1].At.IsZero() {
		t.Errorf("got %+v", both)
	}
}

func TestAnExportUnderANameThatNoProfileHasIsLeftOut(t *testing.T) {
	t.Parallel()
	r, old := newRig(t), osrs.Login{Player: osrs.NewPlayer("Zezima"), At: time.Now().Add(-24 * time.Hour)}
	r.must(r.ExportData(old))
	r.must(os.Chtimes(filepath.Join(string(r.Folder), "account-data-exporter/Zezima.json"), old.At, old.At))
	r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Renamed")))
	r.read().lacks(t, mainData)
	r.says("has that name any more")
}

func TestABetaWorldThatCopiesTheMainsXPIsKeptApart(t *testing.T) {
	t.Parallel()
	const betaData = "Zezima/beta_world account-data-exporter "
	r := newRig(t)
	play := func(l osrs.Login) readings {
		r.must(r.ExportCharacter(l))
		r.must(r.ExportData(l))
		return r.read()
	}
	play(login(302, 60)).has(t, mainData+"bank")
	beta := login(401, 60, "BETA_WORLD")
	all := play(beta)
	all.has(t, betaData+"bank")
	all.lacks(t, mainData)

	// The exporter carries the beta's bank over to the next login.
	r.restart()
	back := login(330, 60)
	back.BankSeenAt = beta.At
	all = play(back)
	all.has(t, mainData+"state", "world", "330")
	all.lacks(t, mainData+"bank")
	all.lacks(t, betaData)
}

func TestAnExportMovesToTheModeThatRuneLiteShowsBeingPlayed(t *testing.T) {
	t.Parallel()
	r, start := newRig(t), time.Now().Add(-time.Hour)
	standard, league := profileOf(7, "STANDARD", "Zezima"), profileOf(7, "DEMONIC_PACTS_LEAGUE", "Zezima")
	export := func(minute, world, level int) readings {
		l := login(world, level)
		l.At = start.Add(time.Duration(minute) * time.Minute)
		l.BankSeenAt = l.At
		r.must(r.ExportData(l))
		return r.read()
	}
	save := func(minute int) {
		at := start.Add(time.Duration(minute) * time.Minute)
		league.SetLoot("Cow", minute, start, at, 526, 1)
		r.must(r.SaveProfiles(standard, league))
		r.must(os.Chtimes(filepath.Join(string(r.Folder), osrs.ProfilePath), at, at))
	}
	// An account that was made for a league has the same XP in both modes, so the hop does not show.
	r.must(r.SaveProfiles(standard))
	export(0, 302, 2).has(t, mainData+"state")
	for minute := 1; minute < 12; minute += 2 {
		export(minute, 480, 5*minute)
	}
	save(12)
	all := export(13, 480, 60)
	all.has(t, leagueData+"state", "world", "480")
	all.lacks(t, mainData)
	r.says("forget_account")

	// The league's XP does not rule the main out afterwards.
	export(40, 302, 2)
	standard.Values["killcount.obor"] = "1"
	r.must(r.SaveProfiles(standard, league))
	r.read().has(t, mainData+"state", "world", "302")
}

func TestOneRunOfTheClientDoesNotVouchForABankIfALeagueWasPlayed(t *testing.T) {
	t.Parallel()
	for leagueAge, isMains := range map[time.Duration]bool{time.Hour: false, 90 * 24 * time.Hour: true} {
		r, league, earlier := newRig(t), profileOf(7, "DEMONIC_PACTS_LEAGUE", "Zezima"), login(480, 20)
		league.SetLoot("Cow", 1, time.Now().Add(-leagueAge), time.Now().Add(-leagueAge), 526, 1)
		earlier.BankSeenAt = time.Now().Add(-30 * time.Minute)
		r.must(r.SaveProfiles(profileOf(7, "STANDARD", "Zezima"), league))
		r.must(r.ExportBank(earlier))
		r.must(r.ExportCharacter(login(302, 60)))
		if _, taken := r.read()["Zezima character-export bank"]; taken != isMains {
			t.Errorf("with a league played %s ago, the bank is the main's: %t", leagueAge, taken)
		}
	}
}
