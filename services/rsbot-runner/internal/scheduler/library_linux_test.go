package scheduler

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/storetest"
)

func TestTheLibraryHoldsExactlyWhatIsApproved(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	claim, folder := storetest.Claimed(t, s, "alder"), libraryFolder{dir: filepath.Join(t.TempDir(), "library"), store: s}
	offer := func(content string) store.Script {
		_, err := claim.Offer(ctx, "chop.ts", "Chops.", content)
		scripts, listErr := s.Scripts(ctx, store.Everyone)
		storetest.OK(t, err, listErr)
		return scripts[0]
	}
	expect := func(err error, content, listed string) {
		t.Helper()
		storetest.OK(t, err, folder.sync(ctx))
		got, _ := os.ReadFile(filepath.Join(folder.dir, "alder-chop.ts"))
		index, _ := os.ReadFile(filepath.Join(folder.dir, "INDEX.md"))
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
	expect(os.RemoveAll(folder.dir), "two", "version 2")
	expect(storetest.Decide(ctx, s, store.Of("ann"), second, store.Withdrawn), "", "none yet")
}
