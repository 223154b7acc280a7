package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The entry step is the first thing to run in a sandbox. It is this same program, so that no helper
// has to be installed. It sends the runner the files and sockets that can only be opened from
// inside, drops its privileges, and executes the command.

// entryArgument, as the only argument, makes any program that links this package the entry step.
const entryArgument = "--waygate-sandbox-entry"

// These are the descriptors that bubblewrap starts with. Those of Spec.Files follow.
const (
	controlFD = 3 + iota
	selfFD
	planFD
	optionsFD
	filterFD
	firstDataFD
)

// ready is the message that the entry step sends with its handles, and then waits to get back. Any other message
// from it says why it failed.
const ready = "\x00"

// plan is what the entry step is to do. It is passed in a file rather than in the environment, so that the
// command's variables cannot affect the step itself.
type plan struct {
	Argv, Env []string
	Dir       string
	Ports     []int
	// Rlimits are by RLIMIT_ number.
	Rlimits map[int]uint64
}

func init() {
	if len(os.Args) != 2 || os.Args[1] != entryArgument {
		return
	}
	// Stay on one thread, because capabilities are set per thread.
	runtime.LockOSThread()
	err := enter()
	_, _ = unix.Write(controlFD, []byte(err.Error())) // This fails only if the runner is gone.
	os.Exit(1)
}

// enter is the entry step. It ends by executing the command, so it returns only if it fails.
func enter() error {
	var p plan
	if err := json.NewDecoder(os.NewFile(planFD, "plan")).Decode(&p); err != nil {
		return fmt.Errorf("reading the plan: %w", err)
	}
	if os.Getuid() == 0 {
		if err := leaveRoot(); err != nil {
			return fmt.Errorf("giving up root: %w", err)
		}
	}
	if err := sendHandles(p.Ports); err != nil {
		return err
	}
	if err := os.Chdir(p.Dir); err != nil {
		return err
	}
	for _, variable := range p.Env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			os.Setenv("PATH", value)
		}
	}
	program, err := exec.LookPath(p.Argv[0])
	if err != nil {
		return fmt.Errorf("there is no program %q that the sandbox's user may run", p.Argv[0])
	}
	if err := closeOnExec(); err != nil {
		return err
	}
	for resource, limit := range p.Rlimits {
		if err := lowerRlimit(resource, limit); err != nil {
			return fmt.Errorf("setting resource limit %d: %w", resource, err)
		}
	}
	return fmt.Errorf("starting %s: %w", program, syscall.Exec(program, p.Argv, p.Env))
}

// leaveRoot becomes the sandbox's user, which on the host is hostID.
func leaveRoot() error {
	for fd := range 3 {
		// Make the standard streams writable by all. These pipes belong to root, and scripts reopen
		// them by names such as /dev/stdout.
		if err := unix.Fchmod(fd, 0o666); err != nil {
			return err
		}
	}
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // This is past the last capability.
		} else if err != nil {
			return err
		}
	}
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(insideID), syscall.Setuid(insideID)); err != nil {
		return err
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

// sendHandles opens the sandbox's handles and sends them, in the order that receiveHandles expects.
// It then waits until the runner tells it to go on.
func sendHandles(ports []int) error {
	first, err := unix.PidfdOpen(1, 0)
	if err != nil {
		return fmt.Errorf("pidfd_open, which needs Linux 5.4: %w", err)
	}
	fds := []int{first}
	for _, folder := range []string{"/proc", "/tmp", "/dev/shm"} {
		fd, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY, 0)
		if err != nil {
			return fmt.Errorf("opening %s: %w", folder, err)
		}
		fds = append(fds, fd)
	}
	for _, port := range ports {
		fd, err := listen(port)
		if err != nil {
			return fmt.Errorf("listening on port %d: %w", port, err)
		}
		fds = append(fds, fd)
	}
	if err := unix.Sendmsg(controlFD, []byte(ready), unix.UnixRights(fds...), nil, 0); err != nil {
		return err
	}
	if n, _ := unix.Read(controlFD, make([]byte, 1)); n != 1 {
		return errors.New("the runner has gone")
	}
	return nil
}

func listen(port int) (int, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, err
	}
	if err := unix.Bind(fd, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return 0, err
	}
	return fd, unix.Listen(fd, maxConnections)
}

// closeOnExec keeps the command from inheriting any file but the standard three.
func closeOnExec() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		var fd int
		if _, err := fmt.Sscan(entry.Name(), &fd); err == nil && fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

func lowerRlimit(resource int, limit uint64) error {
	var now syscall.Rlimit
	if err := syscall.Getrlimit(resource, &now); err != nil {
		return err
	}
	limit = min(limit, now.Max)
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit})
}
