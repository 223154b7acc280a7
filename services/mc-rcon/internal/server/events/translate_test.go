package events

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/setup"
)

func failing(code proto.Code) game.Server {
	return func(context.Context, string) (string, error) { return "", proto.Errorf(code, "no RCON") }
}

func withoutRCON(t *testing.T, pattern string) *translator {
	parser, err := gamelog.NewParser(pattern)
	if err != nil {
		t.Fatal(err)
	}
	translator := newTranslator(&setup.Setup{}, func() *toolbox.Env { return &toolbox.Env{} }, slog.New(slog.DiscardHandler))
	translator.tracker.Parser = parser
	return translator
}

func TestEveryLabelledLine(t *testing.T) {
	patterns := map[string]string{
		"custom-rank":  `\[\w+\] <(?P<player>\w+)> (?P<message>.*)`,
		"custom-world": `\[\w+\]<(?P<player>\w+)> (?P<message>.*)`,
		"custom-colon": `\[\w+\] (?P<player>[~.*]?\w+): (?P<message>.*)`, // the manual's EssentialsX example
	}
	labels, err := os.ReadFile(testenv.Shared(t, "minecraft/chat-lines.jsonl"))
	if err != nil || len(labels) == 0 {
		t.Fatalf("no labels: %v", err)
	}
	for row := range strings.Lines(string(labels)) {
		var label struct{ Line, Flavour, Player, Message string }
		if err := json.Unmarshal([]byte(row), &label); err != nil {
			t.Fatal(err)
		}
		chat := func(pattern string) (player, message string) {
			if kind, d := withoutRCON(t, pattern).translate(t.Context(), gamelog.Line{Text: label.Line}); kind == gamelog.EventChat {
				return d.Player, *d.Message
			}
			return "", ""
		}
		if player, message := chat(patterns[label.Flavour]); player != label.Player || message != label.Message {
			t.Errorf("%q: got %q saying %q", label.Line, player, message)
		}
		if player, _ := chat(""); strings.HasPrefix(label.Flavour, "custom-") && player != "" {
			t.Errorf("%q is accepted without a pattern", label.Line)
		}
	}
}

func TestIdentify(t *testing.T) {
	online := map[string]string{
		"Alex": "Alex", "Al": "Al", "Sam": "ModSam", "Kim": "[Night Watch] Kim ★", "Bob": "~Robert",
		"Eve": "[Alex] Eve", "Twin": "Twin", "Mimic": "Twin",
	}
	for _, c := range []struct {
		display, account string
		certain          bool
	}{
		{"Alex", "Alex", true},
		{"[Builder] Alex [AFK]", "Alex", true},
		{"ModSam", "Sam", true},
		{"[Night Watch] Kim ★", "Kim", true},
		{"~Robert", "Bob", false},
		{"[Alex] Eve", "Eve", false},
		{"Twin", "Twin", false},
		{"Alexander", "Alexander", false},
		{"xAlex", "xAlex", false},
		{"~Alex", "Alex", false},
		{"Alex Sam", "Alex Sam", false},
		{"@a", "@a", false},
	} {
		if account, certain := gamelog.Identify(c.display, online); account != c.account || certain != c.certain {
			t.Errorf("%q: got %q, %t; want %q, %t", c.display, account, certain, c.account, c.certain)
		}
	}
}

func TestAnUnknownNameIsCertainOnlyWhenThereIsNoRCONToAsk(t *testing.T) {
	for code, want := range map[proto.Code]bool{proto.NotConfigured: true, proto.Unavailable: false} {
		if account, certain := newRoster(failing(code), &gamelog.State{}).resolve(t.Context(), "[Mod] Alex"); account != "Alex" || certain != want {
			t.Errorf("%s: got %q, %t", code, account, certain)
		}
	}
}

func TestPaperLogsTheJoinBeforeTheLogin(t *testing.T) {
	translator := withoutRCON(t, "")
	var got []string
	for _, message := range []string{
		"UUID of player Alex is 00000000-0000-0000-0000-000000000001",
		"ModAlex joined the game",
		"Alex[/127.0.0.1:5] logged in with entity id 3 at ([world]0.5, 64.0, 0.5)",
		"Alex issued server command: /me joined the game",
		"<ModAlex> hello",
		"Alex lost connection: Disconnected",
		"ModAlex left the game",
	} {
		if kind, d := translator.translate(t.Context(), gamelog.Line{Text: "[09:41:57 INFO]: " + message}); kind != "" {
			got = append(got, kind+" "+d.Player)
		}
	}
	if want := []string{"join Alex", "chat Alex", "leave Alex"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
