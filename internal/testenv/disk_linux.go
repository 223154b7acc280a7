package testenv

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
)

// Disk is a small file system in memory, which only this test and its programs see.
type Disk struct {
	t   *testing.T
	Dir string
}

// SmallDisk mounts a disk until the test ends. The test must be inside OwnMounts.
func SmallDisk(t *testing.T, megabytes int) Disk {
	t.Helper()
	own, _ := os.Readlink("/proc/self/ns/mnt")
	if parent, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/mnt", os.Getppid())); own == parent || os.Getenv(ownNetworkVariable) == "" {
		t.Fatal("SmallDisk must be called inside OwnMounts")
	}
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes)); err != nil {
		Missing(t, "the right to mount a tmpfs (%v)", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) }) // If this fails, TempDir's cleanup reports it.
	return Disk{t, dir}
}

// Fill takes all the free space, and returns a function that gives it back.
func (d Disk) Fill() (free func()) {
	d.t.Helper()
	ballast, err := os.CreateTemp(d.Dir, "ballast")
	for block := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
	return func() {
		if err := errors.Join(ballast.Close(), os.Remove(ballast.Name())); err != nil {
			d.t.Fatal(err)
		}
	}
}
