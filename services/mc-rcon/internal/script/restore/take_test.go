package restore

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
)

func (s *server) savingIsOff() (off bool) {
	s.sim.Do(func(g *minecraft.Game) { off = g.SavingOff })
	return off
}

func (s *server) saveCommands() []string {
	return slices.DeleteFunc(s.sim.Commands(), func(command string) bool { return !strings.HasPrefix(command, "save-") })
}

func TestSavingIsOffForJustTheCopy(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.set(blocks{at(0, 64, 0): parse("stone")})
		var offDuringCopy bool
		s.OnProgress = func(int, int, string) { offDuringCopy = s.savingIsOff() }
		taken := toolboxtest.Run[Taken](s.Caller, "snapshot_world", `{}`)
		check(t, "commands", s.saveCommands(), []string{"save-off", "save-all flush", "save-on"})
		list := toolboxtest.Run[listResult](s.Caller, "list_snapshots", `{}`)
		if !offDuringCopy || !taken.Saved || taken.Files != 2 || len(list.Snapshots) != 1 || list.Snapshots[0].ID != taken.Snapshot || list.StoreBytes == 0 {
			t.Errorf("got %+v and %+v; saving was off: %t", taken, list, offDuringCopy)
		}
		s.Role = proto.Write
		s.Fails("snapshot_world", `{}`, proto.Forbidden, "admin")
		s.Fails("restore_area", `{"snapshot":"latest","x1":0,"z1":0,"x2":0,"z2":0}`, proto.Forbidden, "admin")
		s.Fails("restore_items", `{"snapshot":"latest","player":"Alex"}`, proto.Forbidden, "admin")
	})
}

func TestASnapshotCopesWithWhatTheServerDoes(t *testing.T) {
	t.Parallel()
	s := start(t, minecraft.Config{})
	expectNote := func(want string) {
		t.Helper()
		if taken := toolboxtest.Run[Taken](s.Caller, "snapshot_world", `{}`); taken.Saved || !strings.Contains(taken.Note, want) {
			t.Errorf("got %+v", taken)
		}
	}
	s.Snapshots.FreeBytes = func(string) (uint64, error) { return 1 << 20, nil }
	s.Fails("snapshot_world", `{}`, proto.Unavailable, "not enough disk space")
	check(t, "commands without disk space", s.saveCommands(), nil)
	s.Snapshots.FreeBytes = nil

	must(t, s.sim.SetSaving(minecraft.Console, false))
	if expectNote("Something else had turned saving off"); !s.savingIsOff() || len(s.saveCommands()) > 0 {
		t.Errorf("during another backup, Waygate sent %q", s.saveCommands())
	}
	must(t, s.sim.SetSaving(minecraft.Console, true))

	s.sim.Handle("save-all", func(*minecraft.Call) error { return errors.New("Unable to save the game") })
	if s.Fails("snapshot_world", `{}`, proto.Failed, "Unable to save"); s.savingIsOff() {
		t.Error("a failed save left saving off")
	}

	s.sim.Stop()
	s.Snapshots.MaxBytes = 1
	expectNote("complete if the server was stopped")
	check(t, "snapshots under a tiny cap", toolboxtest.Run[listResult](s.Caller, "list_snapshots", `{}`).Total, 1)
}

func TestATimePicksTheSnapshotBeforeIt(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 4, 9, 0, 0, 0, time.FixedZone("", 2*3600))
	var infos []snapshot.Info
	for _, hoursAgo := range []time.Duration{40, 16, 14, 12, 1} {
		infos = append(infos, snapshot.Info{ID: now.Add(-hoursAgo * time.Hour).Format("15:04"), Time: now.Add(-hoursAgo * time.Hour).UTC(), World: "/world"})
	}
	infos[0].ID, infos[4].World = "oldest", "/other"
	for text, want := range map[string]string{
		"yesterday 20:00": "19:00", "yesterday 19:00": "19:00", "last night": "17:00", "yesterday": "oldest", "Latest": "21:00", "08:00": "08:00",
		"monday": "oldest", "3d": "No snapshot is from before", "20260101-000000": "There is no snapshot", "soon": "not a time",
	} {
		if info, err := toolbox.ChooseSnapshot(infos, text, "/world", now); info.ID != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s, %v; want %s", text, info.ID, err, want)
		}
	}
}
