package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/waygate/waygate/internal/sim/minecraft"
	"github.com/waygate/waygate/internal/sim/model"
)

// maxPlainPromptBytes keeps a plain player's tools and prompt under 3,000 tokens, at three bytes a token.
// docs/guides/chat-agent.md has the count from a real tokenizer, which fits over four bytes in a token.
const maxPlainPromptBytes = 3 * 3000

func TestAPlainPlayersPromptIsSmallAndItsHintsWork(t *testing.T) {
	c := newChatSite(t, model.Obedient)
	c.game.Do(func(g *minecraft.Game) { g.Player("Sam").Pos = minecraft.Vec{2345.5, 71, 3.5} })
	check(t, errors.Join(c.game.KeepTerrain(), c.game.SavePlayer("Sam")))
	c.site = c.with(c.model.SettingsFor(model.Ollama)).with(map[string]string{"AI_API": "chat-completions", "AI_CONTEXT_TOKENS": fmt.Sprint(model.OllamaContextTokens)})
	c.Up()
	c.WaitForSpoke("mc-chat-agent", "default", "ready")
	c.ask("Sam", "ai hello", "You said")
	request := c.model.Requests()[0]
	tools, err := json.Marshal(request.Tools)
	check(t, err)
	if size := len(tools) + len(request.System.Text()); size > maxPlainPromptBytes {
		t.Errorf("the tools and the prompt have %d bytes, and the limit is %d:\n%s\n%s", size, maxPlainPromptBytes, tools, request.System.Text())
	}

	// Each hint is called as it is written. Some models send only the arguments that the schema names.
	hints := regexp.MustCompile(`(?m)^- (\w+) (\{.*\}):`).FindAllStringSubmatch(request.System.Text(), -1)
	wants := []string{"2345", `"player":"Sam"`, `"stat":`, `"events":`, `"tps":20`}
	if len(hints) != len(wants) {
		t.Fatalf("the prompt has the hints %q", hints)
	}
	named := gjson.GetBytes(tools, `#(name=="run_script").input_schema.properties.args.properties`)
	for i, hint := range hints {
		for argument := range gjson.Parse(hint[2]).Map() {
			if !named.Get(argument).Exists() {
				t.Errorf("run_script does not name %s, which %s takes", argument, hint[1])
			}
		}
		answer := c.ask("Sam", "ai call "+scriptCall(hint[1], strings.ReplaceAll(hint[2], "NAME", "Sam")), "Result:")
		requests := c.model.Requests()
		if result := requests[len(requests)-1].Results().Text(); !strings.Contains(result, wants[i]) || strings.Contains(result, "[Cut:") {
			t.Errorf("%s gave %s, and chat showed %s; want %s", hint[0], result, answer, wants[i])
		}
	}
}
