//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
)

// runCLI turns this process into the waygate command.
func runCLI(host config.Settings, args []string) error {
	if err := checkSnapshotCommand(args); err != nil {
		return err
	}
	if len(args) == 0 || args[0] != "backup" {
		return replaceWith(nil, "waygate", args...)
	}
	settings, err := backupSettings(host, databaseDir)
	if err != nil {
		return err
	}
	return replaceWith(settings, "waygate", args...)
}

// backupSettings points a backup at the avatars' database, if a runner has ever used one here.
func backupSettings(host config.Settings, passwordDir string) (config.Settings, error) {
	password, err := os.ReadFile(filepath.Join(passwordDir, "password"))
	if err == nil {
		_, err = os.Stat(filepath.Join(host.DataDir(), datadir.AvatarsKeys))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// RSSDK_DIR is set only because it turns avatars on. A backup does not read that folder.
	return config.Settings{"DATABASE_URL": runnerSettings(host, string(password), "")["DATABASE_URL"], "RSSDK_DIR": checkoutDir}, nil
}

// checkSnapshotCommand keeps the CLI's container from writing to a snapshot store. It runs as
// root, and the service could not use the files that it would leave.
func checkSnapshotCommand(args []string) error {
	if len(args) > 1 && args[0] == "snapshot" && slices.Contains([]string{"import", "delete"}, args[1]) {
		return fmt.Errorf("run this in the Minecraft service's container: docker compose run --rm mc-rcon %s", strings.Join(args, " "))
	}
	return nil
}

// restore runs `waygate restore` as root, which gives each file to the owner of its volume. It first
// creates the lock file for the data folder's owner. In a new volume, root would otherwise own that file,
// and the hub could not open it.
func restore(dataDir string, args []string) error {
	unlock, err := datadir.Lock(dataDir)
	if errors.Is(err, datadir.ErrLocked) {
		return errors.New("Waygate is running: stop it with `docker compose down`, and restore then")
	}
	if err != nil {
		return err
	}
	owner, err := ownerOf(dataDir)
	if err := errors.Join(err, unlock()); err != nil {
		return err
	}
	if err := os.Chown(filepath.Join(dataDir, datadir.LockFile), owner.uid, owner.gid); err != nil {
		return err
	}
	return replaceWith(nil, "waygate", append([]string{"restore"}, args...)...)
}
