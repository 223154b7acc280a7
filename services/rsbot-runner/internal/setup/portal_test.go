package setup

import (
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
)

func parseSettings(t *testing.T, values config.Settings) PortalSettings {
	t.Helper()
	var settings PortalSettings
	if err := values.Parse(&settings); err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestMistakenSettingsAreNamed(t *testing.T) {
	const id = "100000000000000001"
	for want, values := range map[string]config.Settings{
		"RSBOT_ADDR is":                         {"RSBOT_ADDR": "8771"},
		"RSBOT_PUBLIC_URL is not a web address": {"RSBOT_PUBLIC_URL": "avatars.example.org"},
		"needs a host to itself":                {"RSBOT_PUBLIC_URL": "https://example.org/avatars"},
		"RSBOT_TRUSTED_PROXIES":                 {"RSBOT_TRUSTED_PROXIES": "caddy"},
		"RSBOT_MCP_URL":                         {"RSBOT_MCP_URL": "example.org"},
		"without a password":                    {"RSBOT_MCP_URL": "https://ada:hunter2@example.org/mcp"},
		"DISCORD_CLIENT_ID is not set":          {"DISCORD_ALLOWED_USERS": id},
		"DISCORD_CLIENT_ID is not a Discord id": {"DISCORD_CLIENT_ID": "hunter2", "DISCORD_CLIENT_SECRET": id},
		"DISCORD_CLIENT_SECRET is not set":      {"DISCORD_CLIENT_ID": id},
		"would let nobody in":                   {"DISCORD_CLIENT_ID": id, "DISCORD_CLIENT_SECRET": "hunter2"},
		`DISCORD_OPERATORS holds "ada"`:         {"DISCORD_CLIENT_ID": id, "DISCORD_CLIENT_SECRET": "hunter2", "DISCORD_OPERATORS": id + ",ada"},
	} {
		err := parseSettings(t, values).Check()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v gave %v, want %q and no secret", values, err, want)
		}
	}
}

func TestOwnersAreGivenTheFrontsPublicAddress(t *testing.T) {
	for want, values := range map[string]config.Settings{
		"https://games.example.org/mcp":      {"WAYGATE_PUBLIC_URL": "https://games.example.org/"},
		"https://gäme.example.org/mcp?key=1": {"RSBOT_MCP_URL": "https://gäme.example.org/mcp?key=1"},
		"https://other.example.org/mcp":      {"WAYGATE_PUBLIC_URL": "https://games.example.org", "RSBOT_MCP_URL": "https://other.example.org/mcp"},
	} {
		if s, err := Parse(values); err != nil || s.Portal.MCPURL != want {
			t.Errorf("%v gave %s and %v", values, s.Portal.MCPURL, err)
		}
	}
}

func TestTheURLIsWrittenAsABrowserWould(t *testing.T) {
	for want, values := range map[string]config.Settings{
		"http://127.0.0.1:8771":       {},
		"http://127.0.0.1:9000":       {"RSBOT_ADDR": "0.0.0.0:9000"},
		"http://[::1]:9000":           {"RSBOT_ADDR": "[::1]:9000"},
		"https://avatars.example.org": {"RSBOT_PUBLIC_URL": "HTTPS://Avatars.Example.org:443/"},
	} {
		settings := parseSettings(t, values)
		if got, _ := settings.URL(); settings.Check() != nil || got.String() != want {
			t.Errorf("%v gave %v and %v, want %s", values, got, settings.Check(), want)
		}
	}
}

func TestListsTakeCommasAndSpaces(t *testing.T) {
	got := parseSettings(t, config.Settings{"DISCORD_ALLOWED_USERS": " 1, 2 3,"}).Discord.AllowedUsers
	if !slices.Equal(got, List{"1", "2", "3"}) {
		t.Errorf("got %q", got)
	}
}
