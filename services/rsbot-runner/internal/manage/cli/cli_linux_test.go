package cli

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/database"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestAnOperatorsSession(t *testing.T) {
	storetest.NeedPostgres(t)
	data := t.TempDir()
	t.Chdir(data)
	for name, value := range map[string]string{"WAYGATE_DATA": data, "RSSDK_DIR": data, "DATABASE_URL": "", "RSBOT_KEY_FILE": "", "RSBOT_PUBLIC_URL": "https://avatars.example"} {
		t.Setenv(name, value)
	}
	// With the server already running, as under a runner, no command has to start it.
	server, stopped := database.Private(setup.FoldersOf(config.Settings{"WAYGATE_DATA": data}), slog.Default()), make(chan error)
	go func() { stopped <- server.Run(t.Context()) }()
	t.Cleanup(func() { storetest.OK(t, <-stopped) })

	const key = "sk-ant-api03-made-up"
	for _, step := range []struct{ line, input, want string }{
		{"export early.dump", "", "nothing to export"},
		{"credential set ann " + key, "", "goes to standard input"},
		{"credential set ann anthropic", "short", "under 8 characters"},
		{"credential set ann openai --price 3", key, "such as 1.25,10"},
		{"credential set ann anthropic", "\ufeff" + key + "\r\n", "Stored the anthropic credential of ann."},
		{"budget ann 2.50", "", "$2.50 a day"},
		{"budget bob 1", "", `no owner called "bob"`},
		{"invite ann --operator", "", "https://avatars.example/"},
		{"export before.dump", "", "Wrote before.dump"},
		{"rotate-key", "", "Sealed 1 secrets"},
		{"credential remove ann anthropic", "", "Removed"},
		{"suspend ann", "", "ann is suspended."},
		{"invite ann", "", "only after `waygate avatars resume ann`"},
		{"import -", "not a dump", "not a dump that"},
		{"owners", "", "ann suspended - $0.00 $2.50"},
		{"import before.dump", "", "Imported."},
		{"owners", "", "ann operator anthropic $0.00 $2.50"},
	} {
		var out strings.Builder
		root := command.Root("waygate", New())
		root.SetArgs(strings.Fields("avatars " + step.line))
		root.SetIn(strings.NewReader(step.input))
		root.SetOut(&out)
		root.SetErr(&out)
		err := root.ExecuteContext(t.Context())
		said := strings.Join(strings.Fields(fmt.Sprint(out.String(), err)), " ")
		if !strings.Contains(said, step.want) || strings.Contains(said, key) {
			t.Fatalf("%s said %q, want %q", step.line, said, step.want)
		}
	}
}
