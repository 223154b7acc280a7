//go:build linux

package main

import (
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/web"
)

// The operator writes .env with the Docker host's paths and addresses, so that it also works for `waygate
// up`. This file translates them for a container.

const (
	dockerHost = "host.docker.internal"
	// unknownHost stands in a join line when the hub's public address is unknown. It never resolves, and
	// its name tells the reader what to set.
	unknownHost = "set-WAYGATE_HUB_PUBLIC_ADDR.invalid"
)

// minecraftSettings returns MC_DIR and RCON_HOST as mc-rcon's container needs them. mount holds the host's
// MC_DIR, or else the volume of the minecraft profile, which may never have been used.
func minecraftSettings(host config.Settings, mount string) config.Settings {
	_, err := os.Stat(filepath.Join(mount, "server.properties"))
	profileInUse := err == nil || strings.EqualFold(host["EULA"], "true")

	inside := config.Settings{"RCON_HOST": host["RCON_HOST"]}
	switch {
	case host["MC_DIR"] != "":
		inside["MC_DIR"] = mount
	case profileInUse && host["RCON_HOST"] == "":
		inside["MC_DIR"], inside["RCON_HOST"] = mount, "minecraft"
	}
	if name := inside["RCON_HOST"]; name == "" || config.IsLoopback(strings.Trim(name, "[]")) {
		inside["RCON_HOST"] = dockerHost
	}
	return inside
}

// hostURL points a URL, or a bare host and port, at the Docker host if it says localhost.
func hostURL(address string) string {
	if !strings.Contains(address, "://") {
		const scheme = "bare://"
		return strings.TrimPrefix(hostURL(scheme+strings.TrimSpace(address)), scheme)
	}
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !config.IsLoopback(u.Hostname()) {
		return address
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(dockerHost, u.Port()), ":")
	return u.String()
}

// publicAddr returns the hub's address for the lines that `waygate join` prints. By default the hub would
// use its container's address, which no other machine can reach.
func publicAddr(host config.Settings) string {
	name := strings.TrimSpace(host["WAYGATE_HUB_PUBLIC_ADDR"])
	if _, _, err := net.SplitHostPort(name); err == nil {
		return name
	}
	if name == "" {
		name = host["WAYGATE_BIND"]
		if addr, err := netip.ParseAddr(strings.Trim(name, "[]")); err != nil || addr.IsUnspecified() {
			name = unknownHost
		}
	}
	return net.JoinHostPort(strings.Trim(name, "[]"), host["WAYGATE_HUB_PORT"])
}

// browserURL returns where the Docker host reaches a published port.
func browserURL(bind, port string) string {
	addr, err := netip.ParseAddr(strings.Trim(bind, "[]"))
	if err != nil {
		addr = netip.IPv4Unspecified()
	}
	return web.ListenerURL(net.JoinHostPort(addr.String(), port), "localhost")
}
