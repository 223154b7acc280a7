package avatar

import "testing"

func TestPathsAreHiddenAndTheAdviceStays(t *testing.T) {
	for text, want := range map[string]string{
		"mkdir /home/ada/.local/share/waygate/rsbot: no space left on device": "mkdir [path]: no space left on device",
		"/srv/rs-sdk is not a copy of rs-sdk: it has neither sdk/ nor mcp/":   "[path] is not a copy of rs-sdk: it has neither sdk/ nor mcp/",
		"In /home/ada/My Own Games/rs sdk/server, run: bun install":           "In [path], run: bun install",
		`exec: "/opt/bin/bwrap": denied (host=/run/postgresql)`:               `exec: "[path]": denied (host=[path])`,
		"leave /proc unmasked; docs/guides/avatars.md shows how":              "leave /proc unmasked; docs/guides/avatars.md shows how",
		"no engine answers at http://localhost:8888/engine-status":            "no engine answers at [address]",
		"dial tcp 10.0.3.7:5432: connection refused":                          "dial tcp [address]: connection refused",
		"lookup world:8888, or [::1]:7780 at 12:30":                           "lookup [address], or [address] at 12:30",
		"see https://platform.example.com/settings/limits":                    "see https://platform.example.com/settings/limits",
	} {
		if got := HidePaths(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
