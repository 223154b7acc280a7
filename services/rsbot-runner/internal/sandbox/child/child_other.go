//go:build !linux

package child

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// tie makes cmd fail to start, because only Linux can signal a child when its parent dies.
func tie(cmd *exec.Cmd, _ syscall.Signal) { cmd.Err = errors.New("avatars need Linux") }

// KillGroup kills the leader alone, since only Linux gives it a group.
func KillGroup(leader *os.Process) error { return leader.Kill() }

// RunAsNobody does nothing, since only Linux has user namespaces.
func RunAsNobody(*exec.Cmd) {}
