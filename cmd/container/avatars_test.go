//go:build linux

package main

import (
	"maps"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
)

func TestTheRunnerGetsAddressesThatWorkFromWhereTheyAreUsed(t *testing.T) {
	type settings = config.Settings
	for name, test := range map[string]struct{ host, want settings }{
		"by default": {nil, settings{
			"RSSDK_DIR": "", "RSBOT_WORLD_URL": "", "RSBOT_TRUSTED_PROXIES": "172.18.0.1",
			"DATABASE_URL":     "postgres://postgres:made@rsbot-database:5432/postgres?sslmode=disable",
			"RSBOT_PUBLIC_URL": "http://127.0.0.1:18771", "RSBOT_MCP_URL": "http://127.0.0.1:18770/mcp",
		}},
		"on the LAN": {
			settings{"WAYGATE_BIND": "192.168.1.10", "WAYGATE_HUB_PUBLIC_ADDR": "far.example", "RSSDK_DIR": "./rs-sdk"},
			settings{"RSBOT_PUBLIC_URL": "http://192.168.1.10:18771", "RSSDK_DIR": checkoutDir},
		},
		"on every interface": {settings{"WAYGATE_BIND": "0.0.0.0"}, settings{"RSBOT_PUBLIC_URL": "http://localhost:18771"}},
		"on every interface, with a name": {
			settings{"WAYGATE_BIND": "0.0.0.0", "WAYGATE_HUB_PUBLIC_ADDR": "homelab.lan:443"},
			settings{"RSBOT_PUBLIC_URL": "http://homelab.lan:18771", "RSBOT_MCP_URL": "http://homelab.lan:18770/mcp"},
		},
		"with a public front": {settings{"WAYGATE_PUBLIC_URL": "https://games.example"}, settings{"RSBOT_MCP_URL": "https://games.example/mcp"}},
		"with the operator's own": {
			settings{"RSBOT_PUBLIC_URL": "https://a.example", "RSBOT_TRUSTED_PROXIES": "10.0.0.2", "DATABASE_URL": "postgres://me:pw@localhost/db"},
			settings{"RSBOT_PUBLIC_URL": "https://a.example", "RSBOT_TRUSTED_PROXIES": "10.0.0.2", "DATABASE_URL": "postgres://me:pw@host.docker.internal/db"},
		},
	} {
		host := settings{"WAYGATE_BIND": "127.0.0.1", "WAYGATE_PORT": "18770", "RSBOT_PORT": "18771"}
		maps.Copy(host, test.host)
		got := runnerSettings(host, "made", "172.18.0.1")
		for setting, want := range test.want {
			if got[setting] != want {
				t.Errorf("%s: %s is %q, want %q", name, setting, got[setting], want)
			}
		}
	}
}

func TestTheRunnersUserIsTwoNumbersAndNotRoot(t *testing.T) {
	if got, err := parseUser("1234:100"); got != (user{1234, 100}) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"0:0", "1000", "sam:sam", "-1:5", "1000:1000:1"} {
		if _, err := parseUser(text); err == nil || !strings.Contains(err.Error(), "such as 1000:1000") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
