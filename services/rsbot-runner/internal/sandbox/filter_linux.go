package sandbox

import (
	"encoding/binary"
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// absentCalls are the system calls that fail as if the kernel lacked them, so that programs use their fallbacks.
var absentCalls = []uint32{
	// clone3 is refused because a filter cannot inspect its flags.
	unix.SYS_CLONE3,
	// These reach other processes, or keyrings, which no namespace separates.
	unix.SYS_PTRACE, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	// These are much of the kernel's attack surface, and of no use to an avatar.
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_IO_URING_SETUP, unix.SYS_SYSLOG,
	// These hold memory where the watchdog cannot see it.
	unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET, unix.SYS_MQ_OPEN,
}

// socketFamilies are those that a network namespace confines. AF_VSOCK, for one, is not.
var socketFamilies = []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}

var auditArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// These are the offsets in the kernel's seccomp_data.
const (
	callOffset     = 0
	archOffset     = 4
	argumentOffset = 16
)

// x32Calls marks the calls of a second ABI on amd64, which have other numbers.
const x32Calls = 0x40000000

// filter is a seccomp program.
type filter []unix.SockFilter

// systemCallFilter returns the program in the form that bubblewrap reads.
func systemCallFilter() ([]byte, error) {
	arch, ok := auditArch[runtime.GOARCH]
	if !ok {
		return nil, fmt.Errorf("avatars need amd64 or arm64, not %s", runtime.GOARCH)
	}
	allow := answer(unix.SECCOMP_RET_ALLOW)

	calls := load(callOffset).when(unix.BPF_JGE, x32Calls, refuse(unix.ENOSYS))
	for _, call := range absentCalls {
		calls = calls.when(unix.BPF_JEQ, call, refuse(unix.ENOSYS))
	}
	// fallocate could fill a disk between two of the watchdog's measurements.
	calls = calls.when(unix.BPF_JEQ, unix.SYS_FALLOCATE, refuse(unix.EOPNOTSUPP))

	noUserNamespace := load(argumentOffset).when(unix.BPF_JSET, unix.CLONE_NEWUSER, refuse(unix.EPERM)).otherwise(allow)
	calls = calls.when(unix.BPF_JEQ, unix.SYS_CLONE, noUserNamespace).when(unix.BPF_JEQ, unix.SYS_UNSHARE, noUserNamespace)

	families := load(argumentOffset)
	for _, family := range socketFamilies {
		families = families.when(unix.BPF_JEQ, family, allow)
	}
	calls = calls.when(unix.BPF_JEQ, unix.SYS_SOCKET, families.otherwise(refuse(unix.EAFNOSUPPORT)))

	program := load(archOffset).when(unix.BPF_JEQ, arch, calls.otherwise(allow)).otherwise(refuse(unix.ENOSYS))
	return binary.Append(nil, binary.NativeEndian, program)
}

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func answer(action uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func refuse(errno unix.Errno) filter { return answer(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when appends a branch that runs the filter then if the loaded word passes the test. That filter
// must end in a return instruction (see answer).
func (f filter) when(test uint16, value uint32, then filter) filter {
	jump := unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(then))}
	return append(append(f, jump), then...)
}

func (f filter) otherwise(then filter) filter { return append(f, then...) }
