package history

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

const started = `Done (1.0s)! For help, type "help"`

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newLogs(tb testing.TB) Logs {
	return Logs{Path: filepath.Join(tb.TempDir(), "latest.log"), Zone: time.UTC, CacheDir: filepath.Join(tb.TempDir(), "history")}
}

// withHeaders turns lines such as "20:00:00 Alex drowned" into a log's text.
func withHeaders(lines ...string) []byte {
	var text []byte
	for _, line := range lines {
		text = fmt.Appendf(text, "[%s] [Server thread/INFO]:%s\n", line[:8], line[8:])
	}
	return text
}

func gzipped(text []byte) []byte {
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.DefaultCompression)
	_, _ = zipper.Write(text) // A buffer takes any write.
	zipper.Close()
	return packed.Bytes()
}

func (l Logs) put(tb testing.TB, name string, text []byte) {
	if strings.HasSuffix(name, ".gz") {
		text = gzipped(text)
	}
	must(tb, os.WriteFile(filepath.Join(filepath.Dir(l.Path), name), text, 0o600))
}

func (l Logs) ask(tb testing.TB, query Query) Result {
	tb.Helper()
	result, err := l.Search(tb.Context(), query)
	must(tb, err)
	return result
}

func brief(result Result) (lines []string) {
	for _, e := range result.Events {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(e.At.Format("01-02 15:04 "), e.Kind, " ", e.Player, " ", e.Detail)), " "))
	}
	for _, s := range result.Sessions {
		lines = append(lines, fmt.Sprint(s.Player, s.Joined.Format(" 01-02 15:04"), s.Left.Format(" to 01-02 15:04")))
	}
	return lines
}

func TestStateAndDatesCarryAcrossFiles(t *testing.T) {
	logs := newLogs(t)
	logs.put(t, "2026-03-01-2.log.gz", withHeaders("20:00:00 "+started, "23:00:00 Alex joined the game"))
	logs.put(t, "2026-03-01-10.log.gz", withHeaders("23:30:00 Sam joined the game", "23:40:00 Sam left the game"))
	logs.put(t, "2026-03-02-1.log", withHeaders("00:10:00 Alex drowned", "00:20:00 Sam drowned", "00:30:00 Saved the game"))
	logs.put(t, "latest.log", withHeaders("23:49:00 Loading", "23:50:00 Starting minecraft server version 26.1", "23:51:00 "+started, "00:05:00 Kim joined the game"))
	modified := time.Date(2026, 3, 6, 0, 5, 0, 0, time.UTC)
	must(t, os.Chtimes(logs.Path, modified, modified))

	want := []string{
		"03-06 00:05 join Kim", "03-05 23:51 server_start", "03-02 00:30 crash killed", "03-02 00:10 death Alex",
		"03-01 23:40 leave Sam", "03-01 23:30 join Sam", "03-01 23:00 join Alex", "03-01 20:00 server_start",
		"Alex 03-01 23:00 to 03-02 00:30", "Sam 03-01 23:30 to 03-01 23:40", "Kim 03-06 00:05 to 01-01 00:00",
	}
	if diff := cmp.Diff(want, brief(logs.ask(t, Query{Kinds: gamelog.EventKinds, Limit: 10}))); diff != "" {
		t.Error(diff)
	}
	night := Query{Kinds: gamelog.EventKinds, Limit: 10, Since: time.Date(2026, 3, 2, 0, 15, 0, 0, time.UTC), Until: time.Date(2026, 3, 2, 6, 0, 0, 0, time.UTC)}
	if diff := cmp.Diff([]string{want[2], want[8]}, brief(logs.ask(t, night))); diff != "" {
		t.Error(diff)
	}
}

func TestADamagedArchiveIsReportedAndIsNoCrash(t *testing.T) {
	logs := newLogs(t)
	logs.put(t, "2026-03-01-1.log.gz", withHeaders("20:00:00 "+started))
	packed := gzipped(withHeaders("01:00:00 Stopping server"))
	must(t, os.WriteFile(filepath.Join(filepath.Dir(logs.Path), "2026-03-02-1.log.gz"), packed[:15], 0o600))
	logs.put(t, "latest.log", withHeaders("09:00:00 Starting minecraft server version 26.1"))
	for range 2 {
		if got := logs.ask(t, Query{Kinds: gamelog.EventKinds, Limit: 9}); got.Total != 1 || got.UnreadTotal != 1 || !strings.HasPrefix(got.Unread[0], "2026-03-02-1.log") {
			t.Errorf("got %+v", got)
		}
	}
}

func TestRealLogs(t *testing.T) {
	for name, want := range map[string][]string{
		"folia-1-19-4-chat": {
			"03-01 04:25 server_stop", "03-01 04:25 leave Rowan_7", "03-01 04:24 chat Rowan_7", "03-01 04:24 join Rowan_7", "03-01 04:24 server_start",
			"Rowan_7 03-01 04:24 to 03-01 04:25",
		},
		"craftbukkit-1-13-2-lag": {"03-01 23:27 lag 4588", "03-01 23:27 server_start"},
		"forge-start-1122":       {"03-01 00:37 lag 2897", "03-01 00:37 server_start"},
		"forge-1-21-3-server":    {"10-29 17:00 server_start"},
		"fabric-loom-server":     {"03-01 11:47 server_stop", "03-01 11:47 server_start"},
		"paper-start-1-20-6":     {"03-01 19:22 server_start"},
		"spigot-start-26-1":      {"03-01 17:14 server_start"},
		"vanilla-start-1132":     {"03-01 18:27 server_start"},
	} {
		text, err := os.ReadFile(testenv.Shared(t, "minecraft/logs/"+name+".log"))
		must(t, err)
		logs := newLogs(t)
		logs.put(t, "2025-03-01-1.log.gz", text)
		if diff := cmp.Diff(want, brief(logs.ask(t, Query{Kinds: gamelog.EventKinds, Limit: 99}))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTheCacheChangesOnlyTheSpeed(t *testing.T) {
	random := rand.New(rand.NewPCG(16, 1))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	someLines := func() []byte {
		var lines []string
		for hour := 0; hour < 24; hour += 1 + random.IntN(5) {
			name := pick("Alex", "Sam")
			lines = append(lines, fmt.Sprintf("%02d:00:00 %s", hour, pick(name+" joined the game", name+" left the game", name+" drowned",
				"<"+name+"> a\tTab", started, "Stopping server", "Starting minecraft server version 26.1")))
		}
		return withHeaders(lines...)
	}
	cached := newLogs(t)
	cached.put(t, "latest.log", nil)
	scanned, unwritable := cached, cached
	scanned.CacheDir, unwritable.CacheDir = "", filepath.Join(cached.Path, "under-a-file")
	sameTime := time.Date(2026, 4, 1, 0, 0, 0, 0, time.UTC)
	for step := range 60 {
		archive := fmt.Sprintf("2026-03-0%d-1.log", 1+random.IntN(4))
		path, digest := filepath.Join(filepath.Dir(cached.Path), archive+".gz"), cache(cached.CacheDir).pathOf(archive)
		stored, _ := os.ReadFile(digest)
		switch action := random.IntN(7); {
		case action == 0:
			_ = os.Remove(path)
		case action == 1:
			cached.put(t, "latest.log", someLines())
		case action == 2 && len(stored) > 0:
			stored[random.IntN(len(stored))] ^= 1
			must(t, os.WriteFile(digest, stored, 0o600))
		case action == 3 && len(stored) > 0:
			must(t, os.Truncate(digest, int64(random.IntN(len(stored)))))
		default:
			cached.put(t, archive+".gz", someLines())
			must(t, os.Chtimes(path, sameTime, sameTime))
		}
		query := Query{Kinds: gamelog.EventKinds, Player: pick("", "alex"), Text: pick("", "tab"), Limit: 1 + random.IntN(30)}
		want := scanned.ask(t, query)
		for _, logs := range []Logs{cached, cached, unwritable} {
			if diff := cmp.Diff(want, logs.ask(t, query)); diff != "" {
				t.Fatalf("step %d, with %s: %s", step, logs.CacheDir, diff)
			}
		}
		if digests, _ := os.ReadDir(cached.CacheDir); len(digests) != len(gamelog.Files(cached.Path)) {
			t.Fatalf("step %d: the cache has %d files", step, len(digests))
		}
	}
}

func TestAnUnchangedArchiveIsNotReadAgain(t *testing.T) {
	logs := newLogs(t)
	logs.put(t, "2026-03-01-1.log.gz", withHeaders("20:00:00 "+started))
	logs.ask(t, Query{})
	digest, longAgo := cache(logs.CacheDir).pathOf("2026-03-01-1.log"), time.Unix(1e9, 0)
	must(t, os.Chtimes(digest, longAgo, longAgo))
	logs.ask(t, Query{})
	if info, err := os.Stat(digest); err != nil || !info.ModTime().Equal(longAgo) {
		t.Errorf("the digest was made again: %v", err)
	}
}

func TestTextIsFoundInAnyCase(t *testing.T) {
	logs := newLogs(t)
	logs.put(t, "latest.log", withHeaders("01:00:00 <Alex> the Iron farm, IRON!", "02:00:00 <Ironside> Ça va", "03:00:00 <Sam> no", "04:00:00 <Sam> iron"))
	for text, want := range map[string]int{"iRon": 3, "çA VA": 1, "chat": 0, "\n": 0, "no": 1} {
		if got := logs.ask(t, Query{Kinds: gamelog.EventKinds, Text: text, Limit: 9}); got.Total != want {
			t.Errorf("%q: got %+v", text, got.Events)
		}
	}
}

func TestArchivesFromSummerAreDatedRightInWinter(t *testing.T) {
	logs := newLogs(t)
	logs.Zone = time.FixedZone("", 3600) // This is all that a log from Berlin shows in winter.
	for name, madeAt := range map[string]string{
		"2026-07-01-1.log.gz": "2026-07-02T20:00:01+02:00", "2026-07-02-1.log.gz": "2026-12-01T19:59:58+01:00", "2026-12-01-1.log.gz": "2026-12-02T20:00:00+01:00",
	} {
		logs.put(t, name, withHeaders("20:00:00 "+started))
		at, err := time.Parse(time.RFC3339, madeAt)
		must(t, err)
		must(t, os.Chtimes(filepath.Join(filepath.Dir(logs.Path), name), at, at))
	}
	got := logs.ask(t, Query{Kinds: gamelog.EventKinds, Limit: 2}).Events
	if winter, summer := got[0].At.Format(time.RFC3339), got[1].At.Format(time.RFC3339); winter != "2026-12-01T20:00:00+01:00" || summer != "2026-07-02T20:00:00+02:00" {
		t.Errorf("got %s and %s", winter, summer)
	}
}

func TestTheDateOfACopiedLogIsCalledAGuess(t *testing.T) {
	logs := newLogs(t)
	logs.put(t, "latest.log", withHeaders("20:00:00 "+started))
	for hour, isGuess := range map[int]bool{20: false, 22: true, 9: true} {
		modified := time.Date(2026, 3, 6, hour, 0, 1, 0, time.UTC)
		must(t, os.Chtimes(logs.Path, modified, modified))
		if got := logs.ask(t, Query{}); (got.Note != "") != isGuess {
			t.Errorf("modified at %v: the note is %q", modified, got.Note)
		}
	}
}
