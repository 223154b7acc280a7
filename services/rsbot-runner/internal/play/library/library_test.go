package library

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/services/rsbot-runner/internal/game/bridge"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestCheckSummarisesOrSaysWhyNot(t *testing.T) {
	for _, c := range []struct{ name, content, summary, refusal string }{
		{"chop.ts", "// Chops trees.\nchop()", "Chops trees.", ""},
		{"chop.js", "\ufeff/**\r\n * Sells <logs>.\r\n */ sell()", "Sells (logs).", ""},
		{"bare.ts", "chop() // not a summary", "", ""},
		{"env.ts", `const password = "` + bridge.Placeholder + `"`, "", ""},
		{"sub/chop.ts", "chop()", "", "no folder"},
		{"chop.sh", "chop()", "", ".ts or .js"},
		{"big.ts", strings.Repeat("x", maxScriptBytes+1), "", "32 KB"},
		{"blank.ts", " \n", "", "empty"},
		{"nul.ts", "a\x00b", "", "UTF-8"},
		{"own.ts", "login('Game-Password-1234')", "", "password or a key"},
		{"other.ts", `const apiKey = "made-up-key"`, "", "password or a key"},
	} {
		summary, err := Check(c.name, []byte(c.content), []string{"gamepassword1234"})
		if summary != c.summary || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %q, %v", c.name, summary, err)
		}
	}
}

func TestTheFolderHoldsExactlyWhatIsApproved(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	claim, folder := storetest.Claimed(t, s, "alder"), Folder{Dir: filepath.Join(t.TempDir(), "library"), Store: s}
	offer := func(content string) store.Script {
		_, err := claim.Offer(ctx, "chop.ts", "Chops.", content)
		scripts, listErr := s.Scripts(ctx, store.Everyone)
		storetest.OK(t, err, listErr)
		return scripts[0]
	}
	expect := func(err error, content, listed string) {
		t.Helper()
		storetest.OK(t, err, folder.Sync(ctx))
		got, _ := os.ReadFile(filepath.Join(folder.Dir, "alder-chop.ts"))
		index, _ := os.ReadFile(filepath.Join(folder.Dir, "INDEX.md"))
		if string(got) != content || !strings.Contains(string(index), listed) {
			t.Errorf("want %q, got %q and:\n%s", content, got, index)
		}
	}
	first := offer("one")
	expect(nil, "", "none yet")
	expect(storetest.Decide(ctx, s, store.Everyone, first, store.Approved), "one", "by alder, version 1. Chops.")
	second := offer("two")
	expect(nil, "one", "version 1")
	expect(storetest.Decide(ctx, s, store.Everyone, second, store.Approved), "two", "version 2")
	expect(os.RemoveAll(folder.Dir), "two", "version 2")
	expect(storetest.Decide(ctx, s, store.Of("ann"), second, store.Withdrawn), "", "none yet")
}
