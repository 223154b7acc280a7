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

// user is a numeric user ID and group ID.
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

// userFor returns the user that a service should run as, given the owner of its folder. That is the owner,
// who can read all of the files and whose new files other programs can read. If the owner is the host's
// root, it is imageUser instead. uidMap is the text of /proc/self/uid_map, which in rootless Docker shows
// that the container's user 0 is an ordinary user of the host.
func userFor(owner user, uidMap string) user {
	first := strings.Fields(uidMap) // A line has the ID inside, the ID outside, and a count.
	rootless := len(first) >= 2 && first[0] == "0" && first[1] != "0"
	if owner.uid == 0 && !rootless {
		return imageUser
	}
	return owner
}

func readUIDMap() string {
	uidMap, _ := os.ReadFile("/proc/self/uid_map") // A kernel without this file has no rootless Docker.
	return string(uidMap)
}

// becomeOwner drops root, and becomes the user that userFor chooses for dir. First it gives that user the
// service's own volume, at own, which may belong to an earlier user, and those of the paths in dir that
// belong to root.
func becomeOwner(logger *slog.Logger, dir, own string, paths ...string) error {
	if os.Geteuid() != 0 {
		return nil // The operator has already chosen the container's user.
	}
	owner, err := ownerOf(dir)
	if err != nil {
		return err
	}
	u := userFor(owner, readUIDMap())
	if err := errors.Join(handOver(own, u), takeFromRoot(dir, paths, u)); err != nil {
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
	// In rootless Docker, user 0 keeps its capabilities, so they are dropped here. Capabilities belong to a
	// thread, so the same thread must call exec later. With no-new-privileges, exec does not restore them.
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

// takeFromRoot gives a user those of the paths in dir that exist and belong to root. It follows no symbolic
// link out of dir.
func takeFromRoot(dir string, paths []string, to user) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range paths {
		if info, err := root.Lstat(path); err != nil || info.Sys().(*syscall.Stat_t).Uid != 0 {
			continue // The service itself reports a file that it cannot reach.
		}
		if err := root.Lchown(path, to.uid, to.gid); err != nil {
			return err
		}
	}
	return nil
}

// handOver changes the owner of everything in dir, and then of dir itself. It follows no symbolic link out of dir.
func handOver(dir string, to user) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && path != "." {
			err = root.Lchown(path, to.uid, to.gid)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // The running service has just removed the file.
		}
		return err
	})
	if err != nil {
		return err
	}
	return root.Lchown(".", to.uid, to.gid)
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
