//go:build linux

package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/process"
)

// setUpAvatars prepares the volume, the database password and the logins of the rsbot profile. It does the
// steps that need root, so that the runner never runs as root.
func setUpAvatars(ctx context.Context, p *process.Process) error {
	runner, err := parseUser(p.Settings["RSBOT_USER"])
	if err != nil {
		return err
	}
	// The owner is changed only if it is wrong. Set-up also runs before each of the runner's commands, and
	// root must not touch workspaces that are in use.
	owner, err := ownerOf(rsbotVolume)
	if err == nil && owner != runner {
		err = handOver(rsbotVolume, runner)
	}
	if err != nil {
		return fmt.Errorf("give the runner's volume to user %d: %w", runner.uid, err)
	}
	if err := makePassword(filepath.Join(databaseDir, "password")); err != nil {
		return err
	}
	return makeLogins(ctx, p)
}

func parseUser(text string) (user, error) {
	name, group, _ := strings.Cut(text, ":")
	uid, userErr := strconv.Atoi(name)
	gid, groupErr := strconv.Atoi(group)
	if userErr != nil || groupErr != nil || uid <= 0 || gid < 0 {
		return user{}, config.Invalid("RSBOT_USER", text, "use the numbers of a user other than root and a group, such as 1000:1000")
	}
	return user{uid, gid}, nil
}

// startRunner turns this process into rsbot-runner, or into one of its commands.
func startRunner(host config.Settings, args []string) error {
	password, err := os.ReadFile(filepath.Join(databaseDir, "password"))
	if err != nil {
		return fmt.Errorf("%w; `docker compose up -d rsbot-runner` makes the database's password", err)
	}
	supervises := host["RSSDK_DIR"] != "" && host["RSBOT_WORLD_URL"] == ""
	if supervises && (len(args) == 0 || args[0] == "doctor") {
		if err := checkWorldIsWritable(checkoutDir); err != nil {
			return err
		}
	}
	return replaceWith(runnerSettings(host, string(password), gateway()), "rsbot-runner", args...)
}

// checkWorldIsWritable returns an error if this user may not write in the rs-sdk checkout. It is checked
// here because the fix is specific to Compose. The runner reports any other problem with the checkout.
func checkWorldIsWritable(checkout string) error {
	engine := filepath.Join(checkout, "server", "engine")
	if !errors.Is(unix.Access(engine, unix.W_OK), unix.EACCES) {
		return nil
	}
	owner, err := ownerOf(engine)
	if err != nil {
		owner, err = ownerOf(checkout) // This user may not even enter the checkout.
	}
	if err != nil {
		return fmt.Errorf("check RSSDK_DIR: %w", err)
	}
	fix := fmt.Sprintf("set RSBOT_USER=%s, its owner, in .env", owner)
	if owner.uid == 0 || owner.uid == os.Getuid() {
		fix = fmt.Sprintf("give that user the folder, with `chown -R %d:%d` and `chmod -R u+w`", os.Getuid(), os.Getgid())
	}
	return fmt.Errorf("the world keeps its accounts and saves in RSSDK_DIR, where user %d cannot write: %s", os.Getuid(), fix)
}

// runnerSettings translates the Docker host's settings for the runner's container. It also fills in the
// defaults that depend on docker-compose.yml, such as the database's address.
func runnerSettings(host config.Settings, databasePassword, gateway string) config.Settings {
	database := url.URL{Scheme: "postgres", User: url.UserPassword("postgres", databasePassword), Host: databaseAddr, Path: "postgres", RawQuery: "sslmode=disable"}
	front, _ := host.PublicURL() // The front reports a mistake in it.
	inside := config.Settings{
		"DATABASE_URL":     cmp.Or(hostURL(host["DATABASE_URL"]), database.String()),
		"RSBOT_PUBLIC_URL": cmp.Or(host["RSBOT_PUBLIC_URL"], ownersURL(host, host["RSBOT_PORT"])),
		"RSBOT_MCP_URL":    cmp.Or(host["RSBOT_MCP_URL"], cmp.Or(front, ownersURL(host, host["WAYGATE_PORT"]))+"/mcp"),
		// Requests from a proxy on the Docker host come from the gateway's address, and not from loopback.
		"RSBOT_TRUSTED_PROXIES": cmp.Or(host["RSBOT_TRUSTED_PROXIES"], gateway),
	}
	for _, name := range []string{"RSBOT_WORLD_URL", "RSBOT_GATEWAY_URL", "RSBOT_ANTHROPIC_URL"} {
		inside[name] = hostURL(host[name])
	}
	if host["RSSDK_DIR"] != "" {
		inside["RSSDK_DIR"] = checkoutDir
	}
	return inside
}

// ownersURL returns the URL at which avatars' owners reach a published port. If the port is on every
// interface, the URL has the machine's public name. Otherwise it is the same as browserURL.
func ownersURL(host config.Settings, port string) string {
	bind, _ := netip.ParseAddr(strings.Trim(host["WAYGATE_BIND"], "[]"))
	if name, _, _ := net.SplitHostPort(publicAddr(host)); bind.IsUnspecified() && name != unknownHost {
		return "http://" + net.JoinHostPort(name, port)
	}
	return browserURL(host["WAYGATE_BIND"], port)
}

// gateway returns the Docker host's address on this container's network, or "" if there is none.
func gateway() string {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return ""
	}
	routes, _ := proc.NetRoute() // If the routes cannot be read, no proxy is trusted.
	for _, route := range routes {
		if route.Destination == 0 && route.Gateway != 0 {
			return net.IP(binary.NativeEndian.AppendUint32(nil, route.Gateway)).String()
		}
	}
	return ""
}
