package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/prometheus/procfs"

	"github.com/waygate/waygate/e2e/internal/harness"
)

// BenchmarkTargets measures the built programs against the targets in
// docs/reference/performance.md. A wrong answer fails it; a missed target is only reported.
// It does its own repeating, so run it with -benchtime 1x, as `make bench` does.
func BenchmarkTargets(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("CPU time and memory are read from /proc")
	}
	if out, err := exec.Command("go", "build", "-o", harness.BinDir, "./internal/benchserver").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	var results scorecard
	b.Run("calls", func(b *testing.B) { measureCalls(b, &results) })
	b.Run("oauth", func(b *testing.B) { measureOAuth(b, &results) })
	b.Run("hung", func(b *testing.B) { measureBesideAHungGame(b, &results) })
	b.Run("idle", func(b *testing.B) { measureIdleAndStart(b, &results) })
	b.Run("year", func(b *testing.B) { measureAYear(b, &results) })
	b.Run("list", func(b *testing.B) {
		s := newSite(b)
		s.Up()
		tools, size := s.toolListSize()
		results.add("tools/list without output schemas", float64(size)/1000, maxToolListBytes/1000, " KB", fmt.Sprintf("%d tools", tools))
	})
	results.print()
}

// scorecard is a table of results and the limits that they should stay within.
type scorecard struct{ rows []string }

func (s *scorecard) add(measure string, result, limit float64, unit, detail string) {
	verdict := "met"
	if !(result > 0 && result <= limit) {
		verdict = "MISSED"
	}
	s.rows = append(s.rows, fmt.Sprintf("%s\t%.2f%s\t%g%s\t%s\t%s", measure, result, unit, limit, unit, verdict, detail))
}

func (s *scorecard) print() {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nMeasure\tResult\tTarget\t\tDetail")
	for _, row := range s.rows {
		fmt.Fprintln(table, row)
	}
	fmt.Fprintln(table)
	table.Flush()
}

// usage returns the CPU time, user and system, that programs have had so far,
// and the bytes that they have resident.
func usage(programs ...*harness.Program) (cpu time.Duration, resident int) {
	for _, p := range programs {
		process, err := procfs.NewProc(p.Cmd.Process.Pid)
		if err != nil {
			p.T.Fatal(err)
		}
		stat, err := process.Stat()
		if err != nil {
			p.T.Fatal(err)
		}
		cpu += time.Duration(stat.CPUTime() * float64(time.Second))
		resident += stat.ResidentMemory()
	}
	return cpu, resident
}

func percentile(samples []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100]
}
