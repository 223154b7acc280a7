package avatars

import (
	"slices"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/testenv"
)

// descendants returns all that a program has started, parents first.
func descendants(p *harness.Program) []procfs.ProcStat {
	children := map[int][]procfs.ProcStat{}
	for _, process := range must(procfs.AllProcs()) {
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	found := children[p.Cmd.Process.Pid]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

func alive(was procfs.ProcStat) bool {
	process, err := procfs.NewProc(was.PID)
	if err != nil {
		return false
	}
	now, err := process.Stat()
	return err == nil && now.Starttime == was.Starttime && now.State != "Z"
}

// killAlone sends SIGKILL to the program only, and waits until all that it started has ended too.
func killAlone(t testing.TB, p *harness.Program) {
	t.Helper()
	left := descendants(p)
	counts := map[string]int{}
	for _, process := range left {
		counts[process.Comm]++
	}
	if counts["bwrap"] == 0 || counts["postgres"] == 0 {
		t.Fatalf("a sandbox and the database should be among %v", counts)
	}
	t.Logf("killing the parent of %v", counts)
	defer func() {
		for _, process := range left {
			t.Errorf("%s (%d) outlived the runner", process.Comm, process.PID)
		}
	}()
	p.Kill()
	testenv.Eventually(t, "no process is left", func() bool {
		left = slices.DeleteFunc(left, func(process procfs.ProcStat) bool { return !alive(process) })
		return len(left) == 0
	})
}

// running counts the processes of that name that the program has started.
func running(p *harness.Program, name string) int {
	return len(slices.DeleteFunc(descendants(p), func(process procfs.ProcStat) bool { return process.Comm != name }))
}
