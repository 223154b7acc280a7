package workspace

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/safefs"
)

const secret = "the host's secret"

// outside returns a folder beside a workspace, and checks at the end that its one file is untouched.
func outside(t *testing.T) (dir, file string) {
	dir = testenv.TempDir(t)
	file = filepath.Join(dir, "secret")
	must(t, os.WriteFile(file, []byte(secret), 0o600))
	t.Cleanup(func() {
		data, _ := os.ReadFile(file)
		if entries, _ := os.ReadDir(dir); string(data) != secret || len(entries) != 1 {
			t.Errorf("outside the workspace there is now %v, and %q", entries, data)
		}
	})
	return dir, file
}

func snapshot(t *testing.T, w *Workspace) (map[string][]byte, []string) {
	t.Helper()
	files, skipped, err := w.Snapshot()
	must(t, err)
	must(t, checkSnapshot(files))
	return files, skipped
}

func link(t *testing.T, w *Workspace, key, target string) {
	t.Helper()
	must(t, os.RemoveAll(w.at(key)))
	must(t, os.Symlink(target, w.at(key)))
}

func TestSnapshotMovesNotesAndScriptsToAnotherRunner(t *testing.T) {
	here, there := fresh(t), fresh(t)
	kept := []string{TaskFile, FriendsFile, LabLogFile, "bot/lib/walk.ts", OfferFolder + "chop.ts"}
	for _, key := range append([]string{"bot/bot.env", "home/session"}, kept...) {
		put(t, here, key, "text of "+key)
	}
	put(t, there, LabLogFile, strings.Repeat("older and longer", 9))
	files, skipped := snapshot(t, here)
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, kept) || len(skipped) > 0 {
		t.Fatalf("kept %q, skipped %q", got, skipped)
	}
	must(t, there.Restore(files))
	for _, key := range kept {
		if got := get(t, there, key); got != "text of "+key {
			t.Errorf("%s holds %q", key, got)
		}
	}
}

func TestSnapshotPassesOverWhatIsHostile(t *testing.T) {
	w := fresh(t)
	dir, file := outside(t)
	put(t, w, "home/session", secret)
	link(t, w, LabLogFile, file)
	link(t, w, "bot/folder", dir)
	link(t, w, "bot/inward", "../home/session")
	must(t, syscall.Mkfifo(w.at("bot/pipe"), 0o600))
	must(t, syscall.Mknod(w.at("bot/socket"), syscall.S_IFSOCK|0o600, 0))
	put(t, w, "bot/sparse", "")
	must(t, os.Truncate(w.at("bot/sparse"), 1<<40))
	must(t, os.Truncate(w.at(FriendsFile), 1<<40))
	put(t, w, "bot/odd\n\xff", "")
	put(t, w, "bot/"+strings.Repeat("d/", 20)+"deep", "")
	put(t, w, "bot/locked/file", "found")
	must(t, os.Chmod(w.at("bot/locked/file"), 0))
	must(t, os.Chmod(w.at("bot/locked"), 0))

	files, skipped := snapshot(t, w)
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, []string{TaskFile, FriendsFile, "bot/locked/file"}) {
		t.Errorf("kept %q", got)
	}
	want := []string{"bot" + strings.Repeat("/d", 9), "bot/folder", "bot/inward", LabLogFile, "bot/odd��", "bot/pipe", "bot/socket", "bot/sparse"}
	if !slices.Equal(skipped, want) {
		t.Errorf("skipped %q\nwant    %q", skipped, want)
	}
}

func TestSnapshotNeverReadsWhatIsSwappedIn(t *testing.T) {
	w := fresh(t)
	put(t, w, "bot/node_modules/private", secret)
	link(t, w, "bot/link", "node_modules/private")
	must(t, syscall.Mkfifo(w.at("bot/pipe"), 0o600))
	put(t, w, "bot/folder/file", "")
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			for _, other := range []string{"bot/link", "bot/pipe", "bot/folder"} {
				if err := unix.Renameat2(unix.AT_FDCWD, w.at(LabLogFile), unix.AT_FDCWD, w.at(other), unix.RENAME_EXCHANGE); err != nil {
					t.Error(err)
					return
				}
			}
			select {
			case <-stop:
				return
			default:
			}
		}
	}()
	defer func() { close(stop); <-stopped }()
	for range 300 {
		files, _ := snapshot(t, w)
		for key, data := range files {
			if bytes.Contains(data, []byte(secret)) {
				t.Fatalf("%s was read through a link", key)
			}
		}
	}
}

func TestSnapshotKeepsNotesAndOffersWhenFull(t *testing.T) {
	for name, c := range map[string]struct{ count, size int }{"count": {300, 1}, "bytes": {20, MaxFileBytes}} {
		t.Run(name, func(t *testing.T) {
			w := fresh(t)
			put(t, w, OfferFolder+"old.ts", "x")
			for i := range c.count {
				put(t, w, fmt.Sprint("bot/", i, ".ts"), strings.Repeat("x", c.size))
			}
			files, skipped := snapshot(t, w)
			for _, key := range append([]string{OfferFolder + "old.ts"}, notes...) {
				if files[key] == nil {
					t.Errorf("%s is missing", key)
				}
			}
			if len(skipped) == 0 || len(skipped) > maxSkipped {
				t.Errorf("%d are listed as skipped", len(skipped))
			}
		})
	}
}

func TestLongNoteIsKeptByItsEndAndNeverShortened(t *testing.T) {
	text := strings.Repeat("a lesson about café\n", 40_000) + "the last\n"
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	for _, saved := range []string{text, utf16} {
		here, there := fresh(t), fresh(t)
		put(t, here, LabLogFile, saved)
		files, _ := snapshot(t, here)
		end, marked := strings.CutPrefix(string(files[LabLogFile]), cutMark)
		if !marked || !strings.HasSuffix(text, "\n"+end) || len(end) < MaxFileBytes/2 || !utf8.ValidString(end) {
			t.Errorf("kept %d bytes, starting %.120q", len(end), files[LabLogFile])
		}
		must(t, here.Restore(files))
		must(t, there.Restore(files))
		if get(t, here, LabLogFile) != saved || get(t, there, LabLogFile) != cutMark+end {
			t.Error("the whole note should stay here, and its end arrive there")
		}
	}
}

func TestRestoreRefusesABadSnapshotWhole(t *testing.T) {
	w := fresh(t)
	for key, size := range map[string]int{
		"../x": 1, "/etc/x": 1, "bot/../home/x": 1, "home/x": 1, "bot": 1, "bot/": 1, "bot/bot.env": 1, "CLAUDE.md": 1,
		"bot/a\x00": 1, "bot/" + strings.Repeat("n", 300): 1, "bot/big": MaxFileBytes + 1,
	} {
		if w.Restore(map[string][]byte{key: make([]byte, size), TaskFile: nil}) == nil || get(t, w, TaskFile) != taskTitle {
			t.Errorf("%q was not refused, or not before writing", key)
		}
	}
}

func TestWritesReplaceLinksAndPipes(t *testing.T) {
	w := fresh(t)
	dir, file := outside(t)
	link(t, w, TaskFile, file)
	link(t, w, LabLogFile, file)
	link(t, w, "bot/lib", dir)
	must(t, syscall.Mkfifo(w.at("bot/pipe"), 0o600))
	must(t, w.SetTask("Fish", "", nil))
	files := map[string][]byte{LabLogFile: []byte("a"), "bot/lib/x.ts": []byte("b"), "bot/pipe": []byte("c")}
	must(t, w.Restore(files))
	for key, want := range files {
		if got := get(t, w, key); got != string(want) {
			t.Errorf("%s holds %q", key, got)
		}
	}

	link(t, w, "bot", dir)
	link(t, w, "home", dir)
	_, err := Open(w.dir, "alder")
	must(t, err)
	for _, folder := range []string{"bot", "home"} {
		if info, err := os.Lstat(w.at(folder)); err != nil || !info.IsDir() {
			t.Errorf("%s is not a folder again: %v", folder, err)
		}
	}
}

// dig nests folders deeper than a path can name, and locks each.
func dig(t *testing.T, top string, depth int) {
	fd, err := unix.Open(top, unix.O_DIRECTORY, 0)
	must(t, err)
	for range depth {
		must(t, unix.Mkdirat(fd, "deep", 0o700))
		inner, err := unix.Openat(fd, "deep", unix.O_DIRECTORY, 0)
		must(t, err)
		must(t, unix.Fchmod(fd, 0))
		unix.Close(fd)
		fd = inner
	}
	unix.Close(fd)
}

func TestRemoveWorksOnAnyTree(t *testing.T) {
	w := fresh(t)
	dir, _ := outside(t)
	link(t, w, "bot/out", dir)
	must(t, syscall.Mkfifo(w.at("bot/pipe"), 0o600))
	dig(t, w.at("bot"), 1200)
	for range 2 {
		must(t, Remove(w.dir))
	}
	if _, err := os.Lstat(w.dir); !os.IsNotExist(err) {
		t.Errorf("it is still there: %v", err)
	}
}

func TestTrimAndResetHomeKeepTheAvatarsOwnWork(t *testing.T) {
	w := fresh(t)
	size := func() int64 {
		n, err := safefs.Size(w.dir, 1<<62)
		must(t, err)
		return n
	}
	put(t, w, "bot/chop.ts", "script")
	put(t, w, "bot/dump", strings.Repeat("x", 2<<20))
	put(t, w, "home/session", strings.Repeat("x", 2<<20))
	full := size()
	must(t, w.ResetHome())
	reset := size()
	dig(t, w.at("bot"), 100)
	must(t, w.Trim())
	if trimmed := size(); full>>20 != 4 || reset>>20 != 2 || trimmed>>20 != 0 || get(t, w, "bot/chop.ts") != "script" {
		t.Errorf("sizes: %d, then %d, then %d", full, reset, trimmed)
	}
}

func TestANoteInAnotherEncodingIsKeptWholeAndExplained(t *testing.T) {
	for saved, readable := range map[string]bool{"café\n": true, "caf\xe9\n": false, "c\x00a\x00f\x00": false} {
		w := fresh(t)
		put(t, w, LabLogFile, saved)
		files, _ := snapshot(t, w)
		if err := CheckNote(files[LabLogFile]); string(files[LabLogFile]) != saved || (err == nil) != readable {
			t.Errorf("%q was kept as %q, with %v", saved, files[LabLogFile], err)
		}
	}
}
