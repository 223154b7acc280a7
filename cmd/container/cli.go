//go:build linux

package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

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
