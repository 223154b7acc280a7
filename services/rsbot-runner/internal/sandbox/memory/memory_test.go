package memory

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"
)

func TestAContainersLimitCountsInBothVersionsOfCgroups(t *testing.T) {
	for name, c := range map[string]struct {
		files            map[string]string
		total, available int64
	}{
		"no limit": {map[string]string{"proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"}, 8000 << 10, 5000 << 10},
		"version 2": {map[string]string{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "1000\n",
			"sys/fs/cgroup/a/memory.current": "900\n", "sys/fs/cgroup/a/memory.stat": "anon 600\ninactive_file 200\nactive_file 100\n",
		}, 1000, 400},
		"version 1": {map[string]string{
			"proc/self/cgroup": "5:cpu:/\n4:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "900\n", "sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 50\n",
		}, 1000, 150},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal: 8000 kB\nMemFree: 1 kB\nMemAvailable: 5000 kB\n")}}
		for file, text := range c.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if host, err := ReadHost(root); err != nil || host.Total != c.total || host.Available() != c.available {
			t.Errorf("%s: got %d of %d, %v", name, host.Available(), host.Total, err)
		}
	}
}

// machine has memory that only its sandboxes use.
type machine struct {
	*Pool
	t    *testing.T
	free atomic.Int64
	log  chan string
	// timeToEnd is how long a sandbox takes to free its memory.
	timeToEnd time.Duration
}

func newMachine(t *testing.T, megabytes int64) *machine {
	m := &machine{t: t, log: make(chan string, 99)}
	m.free.Store(Reserve + megabytes*MB)
	m.Pool = NewPool(m.free.Load)
	return m
}

// run asks for expected MB, and then uses that many until it is evicted or stopped.
func (m *machine) run(name string, expected, used int64) (stop func()) {
	ctx, stop := context.WithCancel(m.t.Context())
	go func() {
		grant, err := m.Acquire(ctx, Request{
			Expected: expected * MB, Least: 100 * MB,
			OnWait: func() { m.log <- name + " waits" },
			Evict:  func() { m.log <- name + " is evicted"; stop() },
		})
		if err != nil {
			return
		}
		m.log <- name + " starts"
		time.Sleep(time.Second)
		m.free.Add(-used * MB)
		grant.SetUsed(used * MB)
		<-ctx.Done()
		time.Sleep(m.timeToEnd)
		m.free.Add(used * MB)
		grant.Release()
	}()
	synctest.Wait()
	return stop
}

func (m *machine) expect(want ...string) {
	m.t.Helper()
	time.Sleep(3 * time.Second)
	var got []string
	for len(m.log) > 0 {
		got = append(got, <-m.log)
	}
	if !slices.Equal(got, want) {
		m.t.Errorf("got %q, want %q", got, want)
	}
}

func TestSandboxesStartInTurnAsThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(t, 1000)
		stopA, stopB := m.run("a", 400, 400), m.run("b", 400, 400)
		stopLarge, _ := m.run("large", 900, 900), m.run("small", 150, 150)
		m.expect("a starts", "b starts", "large waits", "small waits")
		stopA()
		m.expect()
		if m.HasRoom(MB) || m.Used() != 400*MB {
			t.Errorf("with %d MB in use, something may overtake the queue", m.Used()/MB)
		}
		stopB()
		m.expect("large starts")
		stopLarge()
		m.expect("small starts")
	})
}

func TestOneThatGivesUpLeavesTheQueueAndOneAloneNeedsOnlyTheLeast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(t, 500)
		stopHuge := m.run("huge", 9000, 200)
		stopB, _ := m.run("b", 100, 100), m.run("c", 100, 100)
		m.expect("huge starts", "b waits", "c waits")
		stopB()
		synctest.Wait()
		stopHuge()
		m.expect("c starts")
	})
}

func TestOnlyTheLargestIsEvictedWhenMemoryRunsShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(t, 1000)
		m.timeToEnd = time.Second // A busy machine is slow to end a sandbox.
		m.run("a", 300, 300)
		m.run("greedy", 300, 700)
		m.run("c", 300, 300)
		m.expect("a starts", "greedy starts", "c starts", "greedy is evicted")
		m.free.Add(-5000 * MB)
		m.expect("a is evicted", "c is evicted")
	})
}
