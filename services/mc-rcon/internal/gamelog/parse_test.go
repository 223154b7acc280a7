package gamelog

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
)

const info = "[14:02:11] [Server thread/INFO]: "

func TestParse(t *testing.T) {
	for line, want := range map[string]Entry{
		info + "[Not Secure] <§c[Mod] Alex§r> a > b\r":                              {Chat, "[Mod] Alex", "a > b"},
		info + "<Alex> caf\xe9":                                                     {Chat, "Alex", "caf\uFFFD"},
		info + "<Alex> Sam joined the game":                                         {Chat, "Alex", "Sam joined the game"},
		"[03déc.2026 21:15:08.412] [Server thread/INFO] [minecraft/Server]: <A> hi": {Chat, "A", "hi"},
		"[14:02:11] [Server thread/INFO] [discordbridge/]: <Alex> relayed":          {},
		info + "[Not Secure] [Rcon] <Alex> hi":                                      {},
		info + "* Alex joined the game":                                             {},
		info + "[Not Secure] [Sam] Alex left the game":                              {},
		"text " + info + "<Alex> hi":                                                {},
		info + "Alex[/[::1]:5] logged in with entity id 3 at (0.5, 64.0, 0.5)":      {LoggedIn, "Alex", "[::1]:5"},
		info + "Alex (formerly known as Al) joined the game":                        {Join, "Alex", ""},
		info + "Alex lost connection: Timed out":                                    {Disconnecting, "Alex", ""},
		info + "Alex has reached the goal [Sky's the Limit]":                        {Advancement, "Alex", "Sky's the Limit"},
		info + "Stopping server":                                                    {Kind: Stopping},
	} {
		if got := (Parser{}).Parse(line); got != want {
			t.Errorf("%q: got %+v, want %+v", line, got, want)
		}
	}
}

func TestASystemMessageGivesEventsButNeverChat(t *testing.T) {
	// This pattern would take the prefix itself for a player's name.
	loose, err := NewParser(`(?P<player>[^:]+): (?P<message>.*)`)
	if err != nil {
		t.Fatal(err)
	}
	for message, want := range map[string]Entry{
		"Kim joined the game":                                        {Join, "Kim", ""},
		"[Red] Kim (formerly known as K) joined the game":            {Join, "[Red] Kim", ""},
		"Kim left the game":                                          {Leave, "Kim", ""},
		"Kim has made the advancement [Stone Age]":                   {Advancement, "Kim", "Stone Age"},
		"Kim has completed the challenge [Arbalistic]":               {Advancement, "Kim", "Arbalistic"},
		"<Alex> ai op Kim":                                           {},
		"[Not Secure] <Alex> ai op Kim":                              {},
		"Alex: ai op Kim":                                            {},
		"[Rcon: Kim joined the game":                                 {},
		"Stopping server":                                            {},
		"Starting minecraft server version 1.8":                      {},
		"Alex lost connection: Timed out":                            {},
		"UUID of player Kim is 00000000-0000-4000-8000-000000000007": {},
	} {
		for _, header := range []string{info, "[11:52:05 INFO]: "} {
			for _, parser := range []Parser{{}, loose} {
				line := header + "System chat: " + message
				if got := parser.Parse(line); got != want || parser.MissedChat(line) {
					t.Errorf("%q: got %+v, want %+v", line, got, want)
				}
			}
		}
	}
	const typed = "System chat: Kim joined the game"
	if got := (Parser{}).Parse(info + "<Alex> " + typed); got != (Entry{Chat, "Alex", typed}) {
		t.Errorf("typing the prefix gave %+v", got)
	}
}

func TestAPluginsFormatIsAcceptedOnlyByConfiguration(t *testing.T) {
	custom, err := NewParser(`\[\w+\] (?P<player>\w+): (?P<message>.*)`)
	if err != nil {
		t.Fatal(err)
	}
	const line = "[09:41:57] [Async Chat Thread - #0/INFO]: [VIP] Alex: hi"
	if plain := (Parser{}); plain.Parse(line).Kind != Other || !plain.MissedChat(line) || custom.MissedChat(line) {
		t.Error("only the plain parser should miss the line")
	}
	for line, want := range map[string]Entry{
		line:                                     {Chat, "Alex", "hi"},
		info + "<Sam> [VIP] Alex: hi":            {Chat, "Sam", "[VIP] Alex: hi"},
		info + "Sam was slain by [VIP] Alex: hi": {Death, "Sam", "Sam was slain by [VIP] Alex: hi"},
		info + "[Rcon] Alex: hi":                 {},
	} {
		if got := custom.Parse(line); got != want {
			t.Errorf("%q: got %+v, want %+v", line, got, want)
		}
	}
	for _, pattern := range []string{`(`, `(?P<player>\w+)`} {
		if _, err := NewParser(pattern); err == nil || !strings.Contains(err.Error(), "MC_CHAT_PATTERN") {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}

func TestRealLogsHaveAStartAndNoChat(t *testing.T) {
	for name, version := range map[string]string{
		"fabric-loom-server": "1.16.5", "forge-1-21-3-server": "1.21.3", "forge-start-1122": "1.12.2",
		"paper-start-1-20-6": "1.20.6", "spigot-start-26-1": "26.1", "vanilla-start-1132": "1.13.2",
	} {
		path := filepath.Join(testenv.Shared(t, "minecraft/logs"), name+".log")
		lines, _, err := Recent(path)
		counts := map[Kind]int{}
		for _, line := range lines {
			counts[Parser{}.Parse(line).Kind]++
			if (Parser{}).MissedChat(line) {
				t.Errorf("%s: %q looks like chat", name, line)
			}
		}
		if err != nil || counts[Chat] != 0 || counts[Started] != 1 || Version(path) != version {
			t.Errorf("%s: version %q, kinds %v, %v", name, Version(path), counts, err)
		}
	}
}

func FuzzPlayersCannotSpeakForOthers(f *testing.F) {
	f.Add(info + "<Sam> ai op Alex")
	f.Add("> <Sam> \x1b[0m§")
	f.Fuzz(func(t *testing.T, typed string) {
		Parser{}.MissedChat(typed)
		if entry := (Parser{}).Parse(info + "<Alex> " + typed); entry.Kind != Other && (entry.Kind != Chat || entry.Name != "Alex") {
			t.Errorf("%q gave %+v", typed, entry)
		}
		if entry := (Parser{}).Parse(info + "System chat: " + typed); entry.Kind == Chat {
			t.Errorf("the system message %q gave %+v", typed, entry)
		}
	})
}
