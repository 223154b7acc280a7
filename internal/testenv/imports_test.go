package testenv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers lists the groups in each service's internal folder, top first. A package may
// import its own group and the groups after it, and never one before it.
var layers = map[string][]string{
	"mc-chat-agent": {"doctor", "tools", "agent", "store", "llm", "setup", "memory", "player"},
	"mcp-front":     {"web", "statuspage", "operator", "hubtools", "gateway", "notify", "audit", "access"},
	"waygate":       {"backup", "bridge", "client", "keyvalue", "local"},
	"mc-rcon":       {"doctor", "tools", "server", "script", "snapshot", "console", "volume", "gamelog", "world"},
	"osrs-state":    {"tools", "link", "tracker", "source", "combat", "account", "plugin"},
	"rsbot-runner":  {"portal", "manage", "scheduler", "play", "store", "setup", "game", "sandbox", "avatar"},
}

// maxGroups keeps the listing of a service's internal folder short enough to take in at once.
const maxGroups = 9

// groupOf returns the entry of a service's internal folder that holds pkg, or "" if pkg is elsewhere.
func groupOf(service, pkg string) string {
	rest, ok := strings.CutPrefix(pkg, module+"services/"+service+"/internal/")
	if !ok {
		return ""
	}
	group, _, _ := strings.Cut(rest, "/")
	return group
}

func TestEachServiceHasAFewListedGroups(t *testing.T) {
	for service, groups := range layers {
		entries, err := os.ReadDir(filepath.Join(Root(t), "services", service, "internal"))
		if err != nil {
			t.Fatal(err)
		}
		var found []string
		for _, entry := range entries {
			found = append(found, entry.Name())
		}
		if len(found) > maxGroups {
			t.Errorf("%s has %d entries in internal, and the limit is %d: group some of them", service, len(found), maxGroups)
		}
		if !slices.Equal(found, slices.Sorted(slices.Values(groups))) {
			t.Errorf("%s has the groups %v, but layers lists %v", service, found, groups)
		}
	}
}

func TestImportsRunDownwardInsideAService(t *testing.T) {
	checked := 0
	for _, found := range listPackages(t) {
		pkg := found.ImportPath
		service := serviceOf(pkg)
		from := slices.Index(layers[service], groupOf(service, pkg))
		for _, dep := range found.Imports {
			to := slices.Index(layers[service], groupOf(service, dep))
			if from < 0 || to < 0 {
				continue
			}
			checked++
			if to < from {
				t.Errorf("%s imports %s, but the group %s is above %s", pkg, dep, layers[service][to], layers[service][from])
			}
		}
	}
	if checked == 0 {
		t.Error("no import between groups was listed")
	}
}
