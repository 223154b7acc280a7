package config

import (
	"strings"
	"testing"
)

func TestThePublicURLIsAnOrigin(t *testing.T) {
	for setting, want := range map[string]string{
		"":                               "",
		"HTTPS://Games.Example.org:443/": "https://games.example.org",
		"https://games.example.org/mcp":  "https://games.example.org",
		"https://games.example.org:8443": "https://games.example.org:8443",
		"http://localhost:8770":          "http://localhost:8770",
		"http://[::1]:8770/":             "http://[::1]:8770",
	} {
		if got, err := (Settings{"WAYGATE_PUBLIC_URL": " " + setting + " "}).PublicURL(); got != want || err != nil {
			t.Errorf("%q gives %q, %v", setting, got, err)
		}
	}
	for setting, want := range map[string]string{
		"games.example.org":              "such as https://",
		"https://":                       "such as https://",
		"https://me@games.example.org":   "such as https://",
		"https://games.example.org?a=b":  "such as https://",
		"https://example.org/waygate":    "leave out the path",
		"http://games.example.org":       "needs https://",
		"http://localhost.example.org:1": "needs https://",
	} {
		if _, err := (Settings{"WAYGATE_PUBLIC_URL": setting}).PublicURL(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", setting, err)
		}
	}
}
