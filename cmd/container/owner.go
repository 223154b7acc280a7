//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/waygate/waygate/internal/config"
)

// user is a user's and a group's number.
type user struct{ uid, gid int }

// imageUser owns the image's own volumes, and runs the minecraft profile's server.
var imageUser = user{1000, 1000}

func (u user) String() string { return fmt.Sprintf("%d:%d", u.uid, u.gid) }

func ownerOf(path string) (user, error) {
	var file unix.Stat_t
	if err := unix.Stat(path, &file); err != nil {
		return user{}, fmt.Errorf("find the owner of %s: %w", path, err)
	}
	return user{int(file.Uid), int(file.Gid)}, nil
}

// userFor returns who works in a folder: its owner, who can read all of its files
// and whose new files other programs there can read, but never the host's root.
// uidMap is the text of /proc/self/uid_map. In rootless Docker it shows that the
// container's user 0 is an ordinary user of the host.
func userFor(owner user, uidMap string) user {
	first := strings.Fields(uidMap) // the ID inside, the ID outside, and a count
	rootless := len(first) >= 2 && first[0] == "0" && first[1] != "0"
	if owner.uid == 0 && !rootless {
		return imageUser
	}
	return owner
}

func readUIDMap() string {
	uidMap, _ := os.ReadFile("/proc/self/uid_map") // a kernel without it has no rootless Docker
	return string(uidMap)
}

// becomeOwner gives up root for the user who works in dir. First it hands that user
// the volume at own, which a different one may have had before, and those of the
// paths in dir that belong to root.
func becomeOwner(logger *slog.Logger, dir, own string, paths ...string) error {
	if os.Geteuid() != 0 {
		return nil // the operator chose a user
	}
	owner, err := ownerOf(dir)
	if err != nil {
		return err
	}
	u := userFor(owner, readUIDMap())
	if err := errors.Join(handOver(own, u.uid, u.gid), takeFromRoot(dir, paths, u)); err != nil {
		return fmt.Errorf("give the service's files to user %s: %w", u, err)
	}
	if err := become(u); err != nil {
		return err
	}
	if u != owner && unix.Access(dir, unix.R_OK|unix.W_OK|unix.X_OK) != nil {
		logger.Warn("the mounted folder belongs to root, and this service does not run as root, so it cannot use all of it; "+
			"check its path in .env, give it to another user with `chown -R`, run the server as that user, and restart this service",
			"folder", dir, "user", u.String())
	}
	return nil
}

// become changes this process's user for good, and gives up every capability.
func become(u user) error {
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(u.gid), syscall.Setuid(u.uid)); err != nil {
		return fmt.Errorf("become user %s: %w", u, err)
	}
	if u.uid != 0 {
		return nil
	}
	// Rootless Docker's user 0 keeps its capabilities. They belong to a thread, so this
	// one must be the one that execs. With no-new-privileges, that does not bring them back.
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

// memoryPaths lists what an instance's chat agent writes in the memory folder.
// The folder may be the operator's, with other things in it.
func memoryPaths(instance string) []string {
	const lock = ".waygate.lock"
	return []string{".", "capability.md", lock, instance, filepath.Join(instance, "server.md"), filepath.Join(instance, lock)}
}

// takeFromRoot gives a user those of the paths in dir that exist and belong to root. No link leads it outside.
func takeFromRoot(dir string, paths []string, to user) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range paths {
		if info, err := root.Lstat(path); err != nil || info.Sys().(*syscall.Stat_t).Uid != 0 {
			continue // the service itself reports a file that it cannot reach
		}
		if err := root.Lchown(path, to.uid, to.gid); err != nil {
			return err
		}
	}
	return nil
}

// handOver changes the owner of all that is in dir, and last of dir itself. No link leads it outside.
func handOver(dir string, uid, gid int) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && path != "." {
			err = root.Lchown(path, uid, gid)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // the running service has just removed it
		}
		return err
	})
	if err != nil {
		return err
	}
	return root.Lchown(".", uid, gid)
}

// replaceWith turns this process into a program, with some settings changed.
func replaceWith(changes config.Settings, program string, args ...string) error {
	path, err := exec.LookPath(program)
	if err != nil {
		return err
	}
	for name, value := range changes {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return unix.Exec(path, append([]string{program}, args...), os.Environ())
}
