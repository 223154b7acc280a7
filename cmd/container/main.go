//go:build linux

// Command waygate-container runs the set-up steps, entry points and health checks of docker-compose.yml. It
// takes the place of shell scripts, because the image has no shell. It is not part of a release.
package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/wire"
)

// These are the mount points in docker-compose.yml.
const (
	loginsDir    = "/logins"
	grafanaDir   = "/secrets/grafana"
	adminDir     = "/secrets/admin"
	databaseDir  = "/secrets/database"
	minecraftDir = "/minecraft"
	runeLiteDir  = "/runelite"
	checkoutDir  = "/rs-sdk"
	rsbotVolume  = "/rsbot" // rsbot-setup mounts it here, because its /data is the hub's volume.
)

// These are the addresses of the other containers. The hub is not called "hub", because a Minecraft lobby
// server on a shared network often has that name.
const (
	hubAddr      = "waygate-hub:8772"
	frontURL     = "http://mcp-front:8770"
	databaseAddr = "rsbot-database:5432"
)

var errUsage = errors.New("usage: waygate-container setup | secrets | health URL | hub | mc-rcon | mc-chat-agent | osrs-link | rsbot-setup | rsbot-runner | waygate | restore")

func main() {
	process.Main("waygate-container", func(ctx context.Context, p *process.Process) error {
		if len(os.Args) < 2 {
			return errUsage
		}
		return run(ctx, p, os.Args[1], os.Args[2:])
	})
}

func run(ctx context.Context, p *process.Process, command string, args []string) error {
	data := p.Settings.DataDir()
	instance := cmp.Or(p.Settings["MC_NAME"], wire.DefaultInstance)
	instanceDir := filepath.Join(data, "mc", instance)
	switch {
	case command == "setup":
		return setUp(ctx, p)
	case command == "secrets":
		return showSecrets(ctx, p, os.Stdout)
	case command == "health" && len(args) == 1:
		// Root is dropped first. Docker runs a health check as the user who started the container, who may be root.
		if os.Geteuid() == 0 {
			if err := become(imageUser); err != nil {
				return err
			}
		}
		return checkHealth(ctx, args[0])
	case command == "hub":
		return replaceWith(config.Settings{"WAYGATE_HUB_PUBLIC_ADDR": publicAddr(p.Settings), "WAYGATE_COMPOSE": "1"}, "waygate", "hub")
	case command == "mc-rcon":
		return startMinecraft(p, instance, instanceDir, args)
	case command == "mc-chat-agent":
		if err := becomeOwner(p.Logger, filepath.Join(data, "memory"), filepath.Join(instanceDir, "notes"), memoryPaths(instance)...); err != nil {
			return err
		}
		return replaceWith(config.Settings{
			"ANTHROPIC_BASE_URL": hostURL(p.Settings["ANTHROPIC_BASE_URL"]), "OPENAI_BASE_URL": hostURL(p.Settings["OPENAI_BASE_URL"]),
		}, command, args...)
	case command == "osrs-link":
		if err := becomeOwner(p.Logger, runeLiteDir, filepath.Join(data, command)); err != nil {
			return err
		}
		return replaceWith(nil, command, args...)
	case command == "rsbot-setup":
		return setUpAvatars(ctx, p)
	case command == "rsbot-runner":
		return startRunner(p.Settings, args)
	case command == "waygate":
		return runCLI(p.Settings, args)
	case command == "restore":
		return restore(data, args)
	}
	return errUsage
}
