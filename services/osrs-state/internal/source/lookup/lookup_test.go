package lookup_test

import (
	"strings"
	"testing"

	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

func TestFind(t *testing.T) {
	var index lookup.Index[string]
	for name := range strings.SplitSeq("Rune axe|Rune axe head|Rune arrow|Monk's robe|Anti-venom|Anti-venom+|Romeo & Juliet|Swordfish|Raw swordfish", "|") {
		index.Add(name, name)
	}
	for query, want := range map[string]string{
		" RUNE  AXE ":      "Rune axe",
		"rune axes":        "Rune axe",
		"run ax":           "Rune axe",
		"rune a":           "Rune arrow|Rune axe|Rune axe head",
		"monk’s robe":      "Monk's robe",
		"monks":            "Monk's robe",
		"antivenom":        "Anti-venom",
		"anti venom+":      "Anti-venom+",
		"romeo and juliet": "Romeo & Juliet",
		"sword":            "Swordfish|Raw swordfish",
		"fish":             "Swordfish|Raw swordfish",
		"?!":               "",
		"lobster":          "",
	} {
		if got := strings.Join(index.Find(query), "|"); got != want {
			t.Errorf("Find(%q) = %q, want %q", query, got, want)
		}
	}
	if got := index.Similar("swordfsh"); len(got) == 0 || got[0] != "Swordfish" {
		t.Errorf("Similar = %q", got)
	}
	if got := index.Similar("lobster"); len(got) != 0 {
		t.Errorf("Similar = %q", got)
	}
}
