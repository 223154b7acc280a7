package sandbox

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	// insideID is the sandbox's user and group. Claude Code refuses to run unattended as 0.
	insideID = 1000
	// hostID is the host's id for the sandbox's user when the runner is root. Debian and systemd
	// give this id to no account.
	hostID = 65533

	tmpBytes = 256 << 20
	shmBytes = 64 << 20
)

// systemPaths are the host's programs and libraries. What a host lacks is left out.
// The rest of /usr stays hidden: people keep sources and settings there.
var systemPaths = []string{
	"/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/bin", "/lib", "/lib64",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust/extracted",
}

var systemFiles = map[string][]byte{
	"/etc/passwd":        fmt.Appendf(nil, "avatar:x:%d:%[1]d::%s:/bin/bash\n", insideID, Home),
	"/etc/group":         fmt.Appendf(nil, "avatar:x:%d:\n", insideID),
	"/etc/hosts":         []byte("127.0.0.1 localhost sandbox\n"),
	"/etc/nsswitch.conf": []byte("passwd: files\ngroup: files\nhosts: files\n"),
}

var baseEnv = []string{"PATH=" + Bin + ":/usr/bin:/bin", "HOME=" + Home, "USER=avatar", "SHELL=/bin/bash", "LANG=C.UTF-8"}

// environment returns baseEnv and extra, with the last value of each name.
func environment(extra []string) []string {
	return (&exec.Cmd{Env: slices.Concat(baseEnv, extra)}).Environ()
}

// placement is one thing placed in the sandbox: a mount, or else a file holding data.
type placement struct {
	Mount
	isData bool
	data   []byte
}

// layout is a sandbox's placements, by path inside.
type layout map[string]placement

// layOut checks what spec places in the sandbox, and readies the host's side of it.
func layOut(spec Spec) (layout, error) {
	mounts := slices.Clone(spec.Mounts)
	for name, program := range spec.Programs {
		found, err := exec.LookPath(program)
		if err != nil {
			return nil, &SetupError{Cause: err.Error(), Fix: "install " + name}
		}
		mounts = append(mounts, Mount{Source: found, Target: path.Join(Bin, name)})
	}
	l := layout{}
	for _, mount := range mounts {
		if mount.Source != "" {
			var err error
			if mount.Source, err = resolveSource(mount); err != nil {
				return nil, err
			}
		}
		l[mount.Target] = placement{Mount: mount}
	}
	for _, files := range []map[string][]byte{systemFiles, spec.Files} {
		for target, data := range files {
			l[target] = placement{Mount: Mount{Target: target}, isData: true, data: data}
		}
	}
	for _, target := range l.targets() {
		if !path.IsAbs(target) || path.Clean(target) != target || target == "/" || strings.ContainsRune(target, 0) {
			return nil, fmt.Errorf("%q is not a clean, absolute path below /", target)
		}
		if err := l.makeMountPoint(l[target]); err != nil {
			return nil, fmt.Errorf("making room for %s: %w", target, err)
		}
	}
	return l, nil
}

// resolveSource returns the real path of a mount's source.
func resolveSource(mount Mount) (string, error) {
	source, err := filepath.Abs(mount.Source)
	if err != nil {
		return "", err
	}
	if mount.Writable {
		if info, err := os.Lstat(source); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return "", &SetupError{Cause: source + " is not a plain file or folder", Fix: "delete it"}
		}
	}
	if source, err = filepath.EvalSymlinks(source); err != nil {
		return "", err
	}
	info, err := os.Stat(source)
	if err != nil {
		return "", err
	}
	if asRoot() && !mount.Writable && info.Mode()&0o004 == 0 {
		return "", &SetupError{Cause: "the sandbox's user may not read " + source, Fix: "run chmod -R o+rX on it"}
	}
	return source, nil
}

// targets returns the paths in the order of mounting: a folder before what is in it.
func (l layout) targets() []string { return slices.Sorted(maps.Keys(l)) }

// options returns bubblewrap's options, and the contents of the files that they number from firstDataFD.
func (l layout) options() (options []string, data [][]byte) {
	add := func(words ...string) { options = append(options, words...) }

	add("--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts", "--unshare-cgroup-try")
	add("--hostname", "sandbox", "--new-session", "--die-with-parent", "--cap-drop", "ALL")
	add("--seccomp", strconv.Itoa(filterFD))
	if asRoot() {
		// The user namespace is there already, and the entry step uses these to leave root.
		add("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_SETPCAP")
	} else {
		add("--unshare-user", "--disable-userns", "--uid", strconv.Itoa(insideID), "--gid", strconv.Itoa(insideID))
	}

	add("--dir", "/etc", "--dir", "/usr", "--dir", Home, "--dir", Work)
	for _, system := range systemPaths {
		add("--dir", path.Dir(system), "--ro-bind-try", system, system)
	}
	add("--proc", "/proc", "--dev", "/dev")
	add("--perms", "1777", "--size", strconv.Itoa(tmpBytes), "--tmpfs", "/tmp")
	add("--perms", "1777", "--size", strconv.Itoa(shmBytes), "--tmpfs", "/dev/shm")

	sealLast := []string{"/proc", "/dev", "/"}
	for _, target := range l.targets() {
		// Create the parent folder explicitly. Bubblewrap would otherwise make it accessible to its
		// owner alone.
		add("--dir", path.Dir(target))
		switch it := l[target]; {
		case it.isData:
			add("--perms", "0444", "--ro-bind-data", strconv.Itoa(firstDataFD+len(data)), target)
			data = append(data, it.data)
		case it.Source == "":
			add("--tmpfs", target)
			sealLast = append(sealLast, target)
		case it.Writable:
			add("--bind", it.Source, target)
		default:
			add("--ro-bind", it.Source, target)
		}
	}
	for _, target := range sealLast {
		add("--remount-ro", target)
	}
	return options, data
}

func asRoot() bool { return os.Geteuid() == 0 }
