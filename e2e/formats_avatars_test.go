package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/internal/testenv"
)

// readTheNotes has an agent read its files, and passes on what it found.
func readTheNotes(found chan<- string) model.Script {
	return func(ctx context.Context, request model.Request) model.Reply {
		if len(request.Results()) == 0 {
			return model.Use(request.Tool("bash"), `{"command":"cat bots/alder/lab_log.md skills/library/*.ts"}`)
		}
		select {
		case found <- request.Results().Text():
		case <-ctx.Done():
		}
		return model.Say("STATUS: blocked")
	}
}

func TestAnEarlierExportOfTheAvatarsOpens(t *testing.T) {
	forEachSample(t, func(t *testing.T, sample sample) {
		found := make(chan string)
		a := newAvatarSite(newSite(t), readTheNotes(found))
		a.Env["RSBOT_KEY_FILE"] = filepath.Join(sample.copy(a.site, "data", t.TempDir()), "rsbot", "keys.json")
		dump := filepath.Join(sample.dir, "avatars.dump")
		a.Waygate("avatars", "import", dump)
		a.Up()
		checkAvatars(a)
		library := filepath.Join(a.Env["WAYGATE_DATA"], "rsbot", "live", "library", "alder-chop.ts")
		testenv.Eventually(t, "the approved script is in the library", func() bool {
			_, err := os.Stat(library)
			return err == nil
		})

		// The model answers only to the stored key, and the world sees the stored password.
		a.Waygate("call", "rsbot_start_avatar", "avatar=alder")
		select {
		case files := <-found:
			harness.Contains(t, files, "Trees are tall.", "// Chops a tree.")
		case <-time.After(2 * harness.Patience):
			t.Fatalf("the agent read nothing:\n%s", a.Waygate("call", "rsbot_avatar_log", "avatar=alder"))
		}
		a.Waygate("call", "rsbot_stop_avatar", "avatar=alder")
		if got := a.world.Record().Logins[0].Password; got != sample.GamePassword {
			t.Errorf("the avatar logged in with %q, want %q", got, sample.GamePassword)
		}

		text, err := os.ReadFile(dump)
		check(t, err)
		_, rows, _ := strings.Cut(string(text), "\n")
		newer := filepath.Join(t.TempDir(), "newer.dump")
		check(t, os.WriteFile(newer, []byte("waygate avatars, format 999\n"+rows), 0o600))
		a.Fails([]string{"format 999", "upgrade"}, "waygate", "avatars", "import", newer)
		untouched := raiseVersion(t, a.Env["RSBOT_KEY_FILE"])
		a.Fails([]string{"keys.json", "newer"}, "waygate", "avatars", "rotate-key")
		untouched()
	})
}

func checkAvatars(a avatarSite) {
	a.waitForCall("alder", "rsbot_list_avatars")
	a.gives([]string{"rsbot_avatar_status", "avatar=alder"},
		`"owner":"alice"`, `"engine":"claude-code"`, `"state":"stopped"`, `"direction":"Gather wood."`, `"text":"Cut ten logs","outcome":"done"`, `"xp":625`)
	a.gives([]string{"rsbot_avatar_log", "avatar=alder"}, "bot.chopTree()", "Noted.")
	a.gives([]string{"rsbot_list_skills", "id=1"}, `"approved"`, `// Chops a tree.\nchop()`)
	a.gives([]string{"rsbot_hiscores", "skill=woodcutting"}, `"avatar":"alder","level":7,"xp":625`)
	harness.Contains(a.T, a.Waygate("avatars", "owners"), "alice", "7.50", "bob", "suspended", "operator")
}
