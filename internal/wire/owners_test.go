package wire

import (
	"strings"
	"testing"
)

func TestAGameHasOwnersOnlyIfAllItsSpokesSaySo(t *testing.T) {
	scoped, plain := Manifest{Tools: []Tool{{OwnerScoped: true}}}, Manifest{Tools: []Tool{{}}}
	for name, c := range map[string]struct {
		game      string
		manifests []Manifest
		want      bool
	}{
		"every spoke says so":           {"cards", []Manifest{scoped, scoped}, true},
		"one spoke does not":            {"cards", []Manifest{scoped, plain}, false},
		"one spoke has no tools":        {"cards", []Manifest{scoped, {}}, false},
		"no spoke has connected":        {"cards", nil, false},
		"built in, without the key":     {"osrs", []Manifest{plain}, true},
		"built in, not connected":       {"rsbot", nil, true},
		"built in, with a false claim":  {"mc", []Manifest{scoped}, false},
		"the hub's, with a false claim": {HubGame, []Manifest{scoped}, false},
	} {
		if got := HasOwners(c.game, c.manifests...); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAManifestWithOnlySomeOwnerScopedToolsIsRejected(t *testing.T) {
	const rest = `"description":"A tool.","role":"read","inputSchema":{"type":"object"},"outputSchema":{"type":"object"}}`
	_, err := DecodeManifest(Address{"cards", "default", "cards"}, []byte(`{"v":1,"tools":[{"name":"a","ownerScoped":true,`+rest+`,{"name":"b",`+rest+`]}`))
	if err == nil || !strings.Contains(err.Error(), "ownerScoped") {
		t.Errorf("got %v", err)
	}
}

// A tool that becomes public can be read in a game's chat, so the list is pinned.
func TestThePublicBuiltInTools(t *testing.T) {
	for game, want := range map[string]string{"osrs": "dps drops ge_history ge_price hiscores item_info item_sources quest_info wiki", "rsbot": ""} {
		if got := strings.Join(BuiltInTools(game, func(t Tool) bool { return t.Public }), " "); got != want {
			t.Errorf("%s: got %q", game, got)
		}
	}
}
