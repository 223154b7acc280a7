//go:build unix

package backup

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestGivingFilesAwayFollowsNoLink(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	dir := tree{"data/given/file": "", "data/kept/file": "", "outside/file": ""}.write(t)
	data := filepath.Join(dir, "data")
	must(t, errors.Join(os.Chown(data, 1234, 1234), os.Symlink("kept", data+"/link"), os.Symlink("../../outside", data+"/given/link")))
	giveToFolderOwner(data + "/given")
	giveToFolderOwner(data + "/link")
	for name, want := range map[string]uint32{"data/given": 1234, "data/given/file": 1234, "data/link": 1234, "data/kept/file": 0, "outside/file": 0} {
		info, err := os.Lstat(filepath.Join(dir, name))
		must(t, err)
		if got := info.Sys().(*syscall.Stat_t).Uid; got != want {
			t.Errorf("%s belongs to %d, want %d", name, got, want)
		}
	}
}
