//go:build linux

package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/process"
)

// startMinecraft turns this process into mc-rcon, as the owner of the server's folder. With the
// arguments of `waygate snapshot` or `waygate script` it runs that command instead, which then
// sees the same folders as the service, and leaves files that the service and the server can use.
func startMinecraft(p *process.Process, instance, instanceDir string, args []string) error {
	store := filepath.Join(p.Settings.DataDir(), datadir.SnapshotsDir, instance)
	if err := giveToOwner(store, minecraftDir); err != nil {
		p.Logger.Warn("the snapshot folder cannot be given to this service's user; check MC_SNAPSHOT_DIR in .env", "error", err)
	}
	if err := giveToOwner(filepath.Join(p.Settings.DataDir(), "cache"), minecraftDir); err != nil {
		p.Logger.Warn("the cache folder cannot be given to this service's user, so searches are slower", "error", err)
	}
	if err := becomeOwner(p.Logger, minecraftDir, instanceDir); err != nil {
		return err
	}
	settings := minecraftSettings(p.Settings, minecraftDir)
	if len(args) > 0 && (args[0] == "snapshot" || args[0] == "script") {
		settings["WAYGATE_COMPOSE"] = "1"
		return replaceWith(settings, "waygate", args...)
	}
	return replaceWith(settings, "mc-rcon", args...)
}

// giveToOwner makes a folder and gives it to the user who works in serverDir. It leaves
// the folder above alone, which may be the operator's, with other things in it.
func giveToOwner(dir, serverDir string) error {
	if os.Geteuid() != 0 {
		return nil // The operator has already chosen the container's user.
	}
	owner, err := ownerOf(serverDir)
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	return handOver(dir, userFor(owner, readUIDMap()))
}
