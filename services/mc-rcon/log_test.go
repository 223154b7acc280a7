package mcrcon_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/sim/minecraft"
)

type recentLog struct {
	Lines []string
	More  bool
	Note  string
}

// expectLog calls recent_log, and compares the lines without their headers.
func (r *rig) expectLog(args string, more bool, want ...string) (got recentLog) {
	r.t.Helper()
	r.MustCall("recent_log", args, &got)
	var messages []string
	for _, line := range got.Lines {
		_, message, _ := strings.Cut(line, "]: ")
		messages = append(messages, message)
	}
	if !slices.Equal(messages, want) || got.More != more {
		r.t.Errorf("%s: got %q and more=%t, want %q and more=%t", args, messages, got.More, want, more)
	}
	return got
}

func TestRecentLogReadsOnIntoTheArchives(t *testing.T) {
	t.Parallel()
	onAnyServer(t, func(t *testing.T, config minecraft.Config) {
		game, dir := startGame(t, config)
		r := start(t, game.Settings())
		for n := range 11 { // so that the tenth archive must sort after the ninth
			game.Log(fmt.Sprint("Note ", n))
			must(t, game.RotateLog())
		}
		// The server has not begun its next log yet.
		r.expectLog(`{"limit":3}`, true, "Note 8", "Note 9", "Note 10")

		game.Log("Note 11")
		r.expectLog(`{"limit":3}`, true, "Note 9", "Note 10", "Note 11")
		r.expectLog(`{"limit":2,"contains":"NOTE 1"}`, true, "Note 10", "Note 11")
		r.expectLog(`{"limit":3,"contains":"NOTE 1"}`, false, "Note 1", "Note 10", "Note 11")
		r.expectLog(`{"contains":"absent"}`, false)

		first, _ := filepath.Glob(filepath.Join(dir, "logs", "*-1.log.gz"))
		must(t, os.WriteFile(first[0], []byte("damaged"), 0o600))
		got := r.expectLog(`{"contains":"note 1"}`, true, "Note 1", "Note 10", "Note 11")
		if !strings.Contains(got.Note, filepath.Base(first[0])) {
			t.Errorf("the note does not name the damaged archive: %q", got.Note)
		}
	})
}
