package play

import (
	"fmt"
	"strings"
	"testing"

	"github.com/waygate/waygate/services/rsbot-runner/internal/game/bridge"
)

func TestAnOfferIsSummarisedOrRefusedWithItsReason(t *testing.T) {
	for _, c := range []struct{ name, content, summary, refusal string }{
		{"chop.ts", "// Chops trees.\nchop()", "Chops trees.", ""},
		{"chop.js", "\ufeff/**\r\n * Sells <logs>.\r\n */ sell()", "Sells (logs).", ""},
		{"bare.ts", "chop() // not a summary", "", ""},
		{"env.ts", `const password = "` + bridge.Placeholder + `"`, "", ""},
		{"sub/chop.ts", "chop()", "", "no folder"},
		{"chop.sh", "chop()", "", ".ts or .js"},
		{"big.ts", strings.Repeat("x", maxScriptBytes+1), "", "32 KB"},
		{"blank.ts", " \n", "", "empty"},
		{"nul.ts", "a\x00b", "", "UTF-8"},
		{"own.ts", "login('Game-Password-1234')", "", "password or a key"},
		{"other.ts", `const apiKey = "made-up-key"`, "", "password or a key"},
	} {
		summary, err := checkOffer(c.name, []byte(c.content), []string{"gamepassword1234"})
		if summary != c.summary || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %q, %v", c.name, summary, err)
		}
	}
}
