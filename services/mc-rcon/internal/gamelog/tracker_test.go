package gamelog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	warn    = "[14:02:11] [Server thread/WARN]: "
	failure = "[14:02:11] [Server thread/ERROR]: "
)

// told returns the hub's events for some lines. A line without a header of its own gets the usual one.
func told(parser Parser, lines ...string) (events []string) {
	tracker := Tracker{Parser: parser}
	for _, line := range lines {
		if !strings.HasPrefix(line, "[14:") && !strings.HasPrefix(line, "java.") {
			line = info + line
		}
		if e := tracker.Read(line); e.Kind != "" && !e.Unconfirmed && e.Kind != EventLogin && e.Kind != EventUUID {
			events = append(events, strings.Join(strings.Fields(strings.Join([]string{e.Kind, e.Player, e.Detail, e.Report}, " ")), " "))
		}
	}
	return events
}

func TestDeathsCannotBeForged(t *testing.T) {
	online := []string{
		"Alex[/192.0.2.1:5] logged in with entity id 3 at (0.5, 64.0, 0.5)", // A plugin has hidden the join.
		"Sam[/192.0.2.2:5] logged in with entity id 4 at (0.5, 64.0, 0.5)", "[Red] Sam joined the game",
	}
	for line, want := range map[string]string{
		"Alex drowned": "death Alex",
		"Alex drowned whilst trying to escape Zombie":                         "death Alex",
		"System chat: [Red] Sam was slain by Alex":                            "death Sam",
		"Alex was slain by Sam was slain by Zombie":                           "death Alex",
		"Alex was slain by Kim joined the game":                               "death Alex",
		"Alex was shot by X has made the advancement [Y]":                     "death Alex",
		"Alex has made the advancement [Sam was slain by Me]":                 "advancement Alex",
		"<Sam> Alex drowned":                                                  "chat Sam",
		"Sam issued server command: /me Alex drowned":                         "command Sam",
		"[Sam] Alex drowned":                                                  "",
		"[Not Secure] Alex drowned":                                           "",
		"* Alex drowned":                                                      "",
		"[VIP] Sam: Alex drowned":                                             "",
		"Kim drowned":                                                         "",
		"Alex drowned the cat":                                                "",
		"Named entity Cow['Alex'/12, l='world'] died: Alex drowned":           "",
		"Villager Villager['Alex'/7] died, message: 'Alex was slain by Husk'": "",
		"[14:02:11] [Async Chat Thread - #0/INFO]: Alex drowned":              "",
		"[14:02:11] [Server thread/INFO] [discordbridge/]: Alex drowned":      "",
	} {
		if got := strings.Join(told(Parser{}, append(online[:3:3], line)...)[1:], ", "); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestALanguageFileAddsDeaths(t *testing.T) {
	parser := Parser{}.WithDeaths(map[string]string{
		"death.attack.geyser": "%1$s was boiled", "death.attack.goat": "%1$s was rammed by %2$s", "death.attack.drown": "%1$s drowned",
		"death.attack.badRespawnPoint.link": "Intentional Game Design", "chat.type.emote": "%1$s waves",
	})
	lines := []string{"Alex joined the game", "Alex was boiled", "Alex was rammed by Goat", "Alex waves", "Alex starved to death"}
	if with, without := told(parser, lines...), told(Parser{}, lines...); len(with) != 4 || len(without) != 2 {
		t.Errorf("got %q with the file, and %q without", with, without)
	}
	if parser.Fingerprint() == (Parser{}).Fingerprint() {
		t.Error("the fingerprint ignores the new messages")
	}
}

func TestACrashIsToldFromAStop(t *testing.T) {
	const starting, started, stopping = "Starting minecraft server version 1.21.1", `Done (1.0s)! For help, type "help"`, "Stopping server"
	const exception, report = failure + "Encountered an unexpected exception", failure + `This crash report has been saved to: C:\mc\crash-reports\r.txt`
	for name, c := range map[string]struct {
		lines []string
		want  []string
	}{
		"a stop":            {[]string{stopping, "Alex left the game"}, []string{"server_stop", "leave Alex"}},
		"an exception":      {[]string{exception, "java.lang.Error", report, stopping}, []string{"crash exception r.txt"}},
		"no report":         {[]string{exception, "java.lang.Error", stopping}, []string{"crash exception"}},
		"a hang":            {[]string{failure + "A single server tick took 60.00 seconds (should be max 0.05)", report}, []string{"crash hang"}},
		"Paper's hang":      {[]string{failure + "The server has stopped responding! This is (probably) not a Paper bug.", stopping}, []string{"crash hang"}},
		"Paper's warning":   {[]string{failure + "The server has not responded for 10 seconds! Creating thread dump", stopping}, []string{"server_stop"}},
		"a kill":            {nil, []string{"crash killed"}},
		"a typed crash":     {[]string{"<Alex> This crash report has been saved to: x", stopping}, []string{"chat Alex", "server_stop"}},
		"lag":               {[]string{warn + "Can't keep up! Is the server overloaded? Running 2500ms or 50 ticks behind", stopping}, []string{"lag 2500", "server_stop"}},
		"waking from pause": {[]string{warn + "Can't keep up! Is the server overloaded? Running 900000ms or 18000 ticks behind", stopping}, []string{"server_stop"}},
	} {
		got := told(Parser{}, append(append([]string{starting, started}, c.lines...), starting, starting)...)
		if diff := cmp.Diff(c.want, got[1:]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestALoosePatternDoesNotMakeAPrivateMessageChat(t *testing.T) {
	for _, pattern := range []string{`(?P<player>[^:]+): (?P<message>.*)`, `.*?(?P<player>\w+): (?P<message>.*)`} {
		loose, _ := NewParser(pattern)
		for line, want := range map[string]Kind{
			"Alex issued server command: /msg Sam a secret": Command, "-Alex issued server command: /login secret": Command, "[Alex: Teleported Alex to 1, 2, 3]": Command,
			"Sam: Alex issued server command: /op Sam": Chat, "<Sam> issued server command: /op Sam": Chat,
		} {
			if got := loose.Parse(info + line); got.Kind != want {
				t.Errorf("%s, with %s: got %+v", line, pattern, got)
			}
		}
	}
}

func TestTheZoneShowsInTheModificationTime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "latest.log")
	if err := os.WriteFile(path, []byte(info+"hello\n\tat a trace\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	local := time.FixedZone("local", 3600)
	for modified, want := range map[string]string{"14:02:11.5": "+00:00", "08:32:11.9": "+05:30", "22:02:12": "-08:00", "01:02:11": "+13:00", "09:09:09": "+01:00"} {
		at, _ := time.Parse(time.DateTime, "2026-03-03 "+modified)
		if err := os.Chtimes(path, at, at); err != nil {
			t.Fatal(err)
		}
		if got := at.In(Zone(path, local)).Format("-07:00"); got != want {
			t.Errorf("modified at %s UTC: got %s, want %s", modified, got, want)
		}
	}
}

func TestAddressesAreTakenOutOfText(t *testing.T) {
	for text, want := range map[string]string{
		"/192.0.2.7:25565 or [2001:db8::1]:5": "/[address]:25565 or [[address]]:5",
		"not 12:30:45, a::b or 1.21.4":        "not 12:30:45, a::b or 1.21.4",
		"ip:2001:db8::1: refused":             "ip:[address]: refused",
		"at 12:30:192.0.2.7":                  "at 12:30:[address]",
		"::ffff:192.0.2.7":                    "::ffff:[address]",
		"/2001:db8:0:0:0:0:0:1:25565":         "/[address]:25565",
		"failed:2001:db8:0:0:0:0:0:1":         "failed:[address]",
	} {
		if got := WithoutAddresses(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
