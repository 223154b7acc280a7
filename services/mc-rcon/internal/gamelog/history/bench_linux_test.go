package history

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// busyDay returns a day's log of a size. Of its lines, about 30% are chat, 10% commands and 5%
// joins, leaves and deaths. The rest are plugins' messages.
func busyDay(random *rand.Rand, size int) []byte {
	words := strings.Fields("the a my your Diamond iron farm base nether portal where is who has come here look at this I need help trade lol ok thanks")
	sentence := func() string {
		picked := make([]string, 3+random.IntN(9))
		for i := range picked {
			picked[i] = words[random.IntN(len(words))]
		}
		return strings.Join(picked, " ")
	}
	var text []byte
	online := map[string]bool{}
	for len(text) < size {
		clock := time.Unix(int64(len(text))*secondsPerDay/int64(size), 0).UTC().Format(time.TimeOnly)
		log := func(format string, args ...any) {
			text = append(text, withHeaders(clock+" "+fmt.Sprintf(format, args...))...)
		}
		switch name, roll := fmt.Sprint("Player", random.IntN(60)), random.IntN(100); {
		case !online[name]:
			log("%s[/192.0.2.1:%d] logged in with entity id 7 at (0.5, 64.0, 0.5)", name, random.IntN(65536))
			log("%s joined the game", name)
			online[name] = true
		case roll < 1:
			log("%s lost connection: Disconnected", name)
			log("%s left the game", name)
			online[name] = false
		case roll < 2:
			log("%s was slain by Zombie", name)
		case roll < 33:
			log("<%s> %s", name, sentence())
		case roll < 43:
			log("%s issued server command: /home %d", name, random.IntN(9))
		default:
			log("[Plugin] Saved %d records of chunk %d, %d in %d ms: %s", random.IntN(999), random.IntN(9999), random.IntN(9999), random.IntN(99), sentence())
		}
	}
	return text
}

// BenchmarkAYearOfLogs compares repeated questions with reading 365 archives of 500 MB in all.
// Each metric named x-… is how many times as fast that question is from the cache, in CPU time.
func BenchmarkAYearOfLogs(b *testing.B) {
	const days, daySize = 365, 500_000_000 / 365
	logs, random := newLogs(b), rand.New(rand.NewPCG(16, 2))
	var week [7][]byte
	for i := range week {
		week[i] = gzipped(busyDay(random, daySize))
	}
	first := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	for day := range days {
		name := first.AddDate(0, 0, day).Format(time.DateOnly) + "-1.log.gz"
		must(b, os.WriteFile(filepath.Join(filepath.Dir(logs.Path), name), week[day%len(week)], 0o600))
	}
	logs.put(b, "latest.log", nil)
	questions := map[string]Query{
		"all":    {Kinds: gamelog.EventKinds, Limit: 100},
		"deaths": {Kinds: []string{gamelog.EventDeath}, Player: "Player7", Limit: 100},
		"night":  {Kinds: gamelog.EventKinds, Since: first.AddDate(0, 0, days-1), Limit: 100},
		"text":   {Kinds: gamelog.EventKinds, Text: "diamond farm", HideAddresses: true, Limit: 100},
	}
	uncached := logs
	uncached.CacheDir = ""
	var want Result
	reading := testenv.Measure(func() { want = uncached.ask(b, questions["text"]) })
	b.Logf("reading the logs: %v; only unpacking them: %v", reading, testenv.Measure(func() { unpack(b, logs) }))
	logs.ask(b, Query{})
	if diff := cmp.Diff(want.Events, logs.ask(b, questions["text"]).Events); diff != "" || want.Total == 0 {
		b.Fatalf("of %d matches: %s", want.Total, diff)
	}

	took := map[string]time.Duration{}
	for b.Loop() {
		for name, query := range questions {
			took[name] += testenv.Measure(func() { logs.ask(b, query) }).CPU
		}
	}
	for name, total := range took {
		b.ReportMetric(reading.CPU.Seconds()*float64(b.N)/total.Seconds(), "x-"+name)
	}
	b.ReportMetric(testenv.PeakMB(), "peak-MB")
	var cacheSize int64
	digests, _ := os.ReadDir(logs.CacheDir)
	for _, digest := range digests {
		info, err := digest.Info()
		must(b, err)
		cacheSize += info.Size()
	}
	b.ReportMetric(float64(cacheSize)/1e6, "MB-cache")
}

// unpack reads every line of the logs, and does nothing with them.
func unpack(b *testing.B, logs Logs) {
	for _, path := range gamelog.Files(logs.Path) {
		file, err := gamelog.Open(path)
		must(b, err)
		must(b, file.Lines(func(string) error { return nil }))
		file.Close()
	}
}
