package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	niceness = 10
	// oomScore makes a sandbox the kernel's first choice when the host runs out of memory.
	oomScore     = "1000"
	maxOpenFiles = 4096
)

// rootNamespace is the user namespace for a runner that is root. Bubblewrap's own
// would make the avatar root on the host, and so the owner of /dev/null and much
// of /proc. Here bubblewrap mounts as root, and the avatar is hostID.
func rootNamespace() *syscall.SysProcAttr {
	ids := []syscall.SysProcIDMap{
		{ContainerID: 0, HostID: 0, Size: 1},
		{ContainerID: insideID, HostID: hostID, Size: 1},
		// This range maps the other users, so that root can still pass through their folders to a
		// mount's source.
		{ContainerID: insideID + 1, HostID: 1, Size: hostID - 1},
	}
	return &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true}
}

// lowerPriority makes a process give way to the runner and the world, for CPU and for memory. It also puts it in
// its cgroup, if there is one.
func lowerPriority(pid int, group *cgroup) error {
	// These fail only if the process has ended, or already has a lower priority.
	_ = unix.Setpriority(unix.PRIO_PROCESS, pid, niceness)
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte(oomScore), 0)
	if group == nil {
		return nil
	}
	if err := group.add(pid); !errors.Is(err, unix.ESRCH) {
		return err
	}
	return nil
}

// rlimits returns the resource limits that the entry step sets, by RLIMIT_ number.
func rlimits(limits Limits) map[int]uint64 {
	set := map[int]uint64{unix.RLIMIT_CORE: 0, unix.RLIMIT_NICE: 0, unix.RLIMIT_RTPRIO: 0, unix.RLIMIT_NOFILE: maxOpenFiles}
	if limits.DiskBytes > 0 {
		set[unix.RLIMIT_FSIZE] = uint64(limits.DiskBytes)
	}
	if limits.Processes > 0 && countsProcessesByNamespace() {
		// The hard limit is twice the configured one, so that the watchdog sees the configured one
		// exceeded and can report it.
		set[unix.RLIMIT_NPROC] = 2 * uint64(limits.Processes)
	}
	return set
}

// countsProcessesByNamespace reports whether RLIMIT_NPROC counts each sandbox apart. Before Linux 5.14 it counts
// all of a user's sandboxes together.
func countsProcessesByNamespace() bool {
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	var major, minor int
	_, err := fmt.Sscanf(string(release), "%d.%d", &major, &minor)
	return err == nil && (major > 5 || major == 5 && minor >= 14)
}
