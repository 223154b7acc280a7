package testenv

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const ownNetworkVariable = "WAYGATE_TEST_IN_OWN_NETWORK"

// OwnNetwork runs the calling test again in a child process with its own network namespace, where any
// loopback port may be used. It returns true in the child. In the parent it returns false once the child
// has passed, and the test should then return:
//
//	if !testenv.OwnNetwork(t) {
//		return
//	}
func OwnNetwork(t *testing.T) bool {
	t.Helper()
	return runApart(t, newNetwork())
}

// OwnMounts is OwnNetwork for a test that also calls SmallDisk.
func OwnMounts(t *testing.T) bool {
	t.Helper()
	apart := newNetwork()
	apart.Unshareflags = syscall.CLONE_NEWNS
	return runApart(t, apart)
}

func runApart(t *testing.T, apart *syscall.SysProcAttr) bool {
	t.Helper()
	if os.Getenv(ownNetworkVariable) == t.Name() {
		if err := raiseLoopback(); err != nil {
			Missing(t, "the right to set up a network namespace (%v)", err)
		}
		return true
	}

	var levels []string
	for level := range strings.SplitSeq(t.Name(), "/") {
		levels = append(levels, "^"+regexp.QuoteMeta(level)+"$")
	}
	var timeout time.Duration // Zero means no timeout.
	if deadline, ok := t.Deadline(); ok {
		timeout = time.Until(deadline) * 9 / 10 // The child times out first, so its stacks show where it hangs.
	}
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.v", "-test.timeout="+timeout.String(), "-test.run="+strings.Join(levels, "/"))
	cmd.Env = append(os.Environ(), ownNetworkVariable+"="+t.Name())
	cmd.Stdout = io.MultiWriter(&output, t.Output())
	cmd.Stderr, cmd.SysProcAttr = cmd.Stdout, apart
	if err := cmd.Start(); err != nil {
		Missing(t, "the right to make network namespaces (%v)", err)
	}
	err := cmd.Wait()
	switch {
	case err == nil && strings.Contains(output.String(), "--- SKIP: "+t.Name()+" "):
		t.SkipNow()
	case err != nil || !strings.Contains(output.String(), "--- PASS: "+t.Name()+" "):
		t.Fatalf("it did not pass in its own network (%v)", err)
	}
	return false
}

// newNetwork returns the attributes of a process with a new network namespace. For a user other than root
// it adds a user namespace, which the kernel requires.
func newNetwork() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return attr
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
