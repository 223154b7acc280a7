package players

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog/deathlog"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
)

func TestHistoryShowsEachCallerOnlyTheirShare(t *testing.T) {
	t.Parallel()
	sim, caller := start(t, minecraft.Config{Flavour: minecraft.Paper})
	sim.Join("Alex")
	sim.Join("Kim")
	sim.Log("Alex issued server command: /msg Kim the vault code")
	sim.LogSystemMessage("[Alex: Teleported Alex to the vault]")
	sim.Chat("Alex", "my server is 192.0.2.9")
	sim.Die("Kim", "drowned")
	everything := func() string {
		var all []historyResult
		for _, args := range []string{`{}`, `{"text":"vault"}`, `{"kind":"session"}`} {
			all = append(all, toolboxtest.Run[historyResult](caller, "history", args))
		}
		encoded, _ := json.Marshal(all)
		return string(encoded)
	}
	for role, isShown := range map[proto.Role]bool{proto.Admin: true, proto.Write: false} {
		caller.Role = role
		got := everything()
		for _, secret := range []string{"127.0.0.1", "192.0.2.9", "/msg", "Teleported"} {
			if strings.Contains(got, secret) != isShown {
				t.Errorf("%s and %s: %s", role, secret, got)
			}
		}
		if guessed := toolboxtest.Run[historyResult](caller, "history", `{"text":"is 192.0"}`); (guessed.Total == 1) != isShown {
			t.Errorf("%s guessed an address: %+v", role, guessed)
		}
	}
	caller.Role = proto.Write
	caller.Fails("history", `{"kind":"command"}`, proto.Forbidden, "admin")

	inChat(caller, "Kim")
	if got := everything(); strings.Contains(got, "Alex") || !strings.Contains(got, "Kim drowned") || !caller.Private {
		t.Errorf("got %s, private: %t", got, caller.Private)
	}
	caller.Fails("history", `{"player":"Alex"}`, proto.Forbidden, "hides this")
	inChat(caller, "")
	caller.Fails("history", `{}`, proto.Forbidden, "hides this")
}

func TestPagesHoldStillWhileTheLogGrowsAndRotates(t *testing.T) {
	t.Parallel()
	sim, caller := start(t, minecraft.Config{})
	const count = 7
	for i := range count {
		sim.Join(fmt.Sprint("P", i))
		sim.Chat("P0", fmt.Sprint("P", i))
	}
	for _, kind := range []string{"session", "chat"} {
		var got []string
		for cursor, more := "", true; more; more = cursor != "" {
			page := toolboxtest.Run[historyResult](caller, "history", `{"kind":"`+kind+`","since":"1d","limit":3,"cursor":"`+cursor+`"}`)
			for _, e := range page.Events {
				got = append(got, e.Message)
			}
			for _, s := range page.Sessions {
				got = append(got, s.Player)
			}
			if cursor = page.NextCursor; kind == "chat" {
				must(t, sim.RotateLog())
				sim.Chat("P0", "later")
			}
		}
		if want := strings.Fields("P6 P5 P4 P3 P2 P1 P0"); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", kind, got)
		}
	}
	cursor := toolboxtest.Run[historyResult](caller, "history", `{"limit":1}`).NextCursor
	caller.Fails("history", `{"kind":"chat","cursor":"`+cursor+`"}`, proto.InvalidArguments, "not from this question")
	archives, _ := filepath.Glob(filepath.Join(caller.Paths.Server, "logs", "*.gz"))
	must(t, os.Remove(archives[0]))
	caller.Fails("history", `{"cursor":"`+cursor+`"}`, proto.InvalidArguments, "removed")
}

func TestASessionEndsWhenTheServerIsKilled(t *testing.T) {
	t.Parallel()
	sim, caller := start(t, minecraft.Config{})
	sim.Join("Alex")
	for _, wantOpen := range []bool{true, false} {
		if got := toolboxtest.Run[historyResult](caller, "history", `{"player":"ALEX"}`); len(got.Sessions) != 1 || got.Sessions[0].Left.IsZero() != wantOpen {
			t.Errorf("got %+v", got)
		}
		sim.Kill()
	}
}

func TestTheJarAddsItsDeathMessages(t *testing.T) {
	t.Parallel()
	sim, caller := start(t, minecraft.Config{})
	sim.Join("Alex")
	sim.Die("Alex", "was boiled by a geyser")
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	language, err := archive.Create("assets/minecraft/lang/en_us.json")
	must(t, err)
	_, err = language.Write([]byte(`{"death.attack.geyser": "%1$s was boiled by a geyser"}`))
	must(t, err)
	must(t, archive.Close())
	for want := range 2 {
		if got := toolboxtest.Run[historyResult](caller, "history", `{"kind":"death"}`); got.Total != want {
			t.Errorf("got %+v", got)
		}
		write(t, filepath.Join(caller.Paths.Server, "server.jar"), jar.String())
	}
}

func TestHistoryNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	sim, caller := start(t, minecraft.Config{})
	sim.Join("Alex")
	caller.Fails("history", `{"kind":"deaths"}`, proto.InvalidArguments, "Did you mean death?")
	caller.Fails("history", `{"since":"whenever"}`, proto.InvalidArguments, `since is "whenever"`)
	caller.Fails("history", `{"since":"1h","until":"2h"}`, proto.InvalidArguments, "before since")
	if got := toolboxtest.Run[historyResult](caller, "history", `{"player":"Alix"}`); !strings.Contains(got.Note, "Alex") {
		t.Errorf("got %+v", got)
	}
	caller = inFolder(t, t.TempDir())
	caller.Fails("history", `{}`, proto.NotConfigured, caller.Log.Path)
	inChat(caller, "Alex")
	caller.Fails("history", `{}`, proto.NotConfigured, "An operator can find out why")
}

func TestADeathAfterAChangeOfTeamCountsIfWaygateSawIt(t *testing.T) {
	t.Parallel()
	sim, caller := start(t, minecraft.Config{})
	sim.Join("Alex")
	sim.Do(func(g *minecraft.Game) { g.Player("Alex").Prefix = "[Red] " })
	sim.Die("Alex", "drowned")
	sim.LogSystemMessage("[Sam] Alex drowned")
	must(t, deathlog.Add(caller.Paths.Data, deathlog.Death{Player: "Alex", At: time.Now(), Message: "[Red] Alex drowned"}))
	if got := toolboxtest.Run[historyResult](caller, "history", `{"kind":"death","player":"alex"}`); got.Total != 1 || got.Events[0].Message != "[Red] Alex drowned" {
		t.Errorf("got %+v", got)
	}
}
