package child

import (
	"os"
	"os/exec"
	"syscall"
)

// tie puts cmd in a process group of its own, and asks the kernel to signal it if the runner dies.
func tie(cmd *exec.Cmd, lastSignal syscall.Signal) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.SysProcAttr.Pdeathsig = lastSignal
}

// KillGroup kills a program that leads a process group, and all in that group.
func KillGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// RunAsNobody lets root run a program that refuses to be root, such as PostgreSQL. In a user
// namespace it is "nobody", has no capabilities, and still owns root's files.
func RunAsNobody(cmd *exec.Cmd) {
	const nobody = 65534
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getegid(), Size: 1}},
		}
	}
}
