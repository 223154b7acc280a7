package agent

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
)

//go:embed prompt.md
var builtInPrompt string

// plainPlayerPrompt says what a player who is not an operator may ask. mc-rcon enforces it, and the
// prompt only saves the model from trying, or from taking a refusal for a fault.
//
//go:embed plain_player.md
var plainPlayerPrompt string

// writePrompt sets the system prompt, with memory as it is now.
func (c *conversation) writePrompt(caller proto.Principal) {
	instructions := cmp.Or(strings.TrimSpace(c.Setup.Prompt), strings.TrimSpace(builtInPrompt))
	c.prompt = llm.Request{
		Tools:        c.offer.Tools,
		Instructions: strings.TrimSpace(instructions + "\n\n" + c.Setup.PromptExtra),
		Asker:        describeAsker(caller),
	}
	if !c.Setup.MemoryEnabled {
		return
	}
	contents, err := c.Setup.Memory().Read(caller)
	c.prompt.Memory = "# Persistent memory\n\n" + section("Server memory", contents.Server) + section("Capability memory", contents.Capability)
	if notes := section("Private notes", contents.OwnNotes); notes != "" && c.addressable {
		c.prompt.Asker, c.sawPrivate = notes+c.prompt.Asker, true
	}
	if err != nil {
		c.recordError(err)
		c.prompt.Asker = "Memory is incomplete: " + err.Error() + "\n\n" + c.prompt.Asker
	}
}

func describeAsker(caller proto.Principal) string {
	text := fmt.Sprintf("# Who is asking\n\nThe player %s, whose role is %s.", caller.Player.Name, caller.Role)
	if !caller.Player.Verified {
		text += " The server cannot verify this name."
	}
	if caller.MayRequest(proto.Admin) {
		return text + " They are an operator. If they ask for something that needs the admin role, such as a kick or a ban, make the call: an admin is then asked to approve it."
	}
	if caller.Player.Operator {
		return text + " They are an operator."
	}
	return text + "\n\n" + strings.TrimSpace(plainPlayerPrompt)
}

// section returns a Markdown file as a section of the prompt, with every heading one level lower.
// title is used only if the file has no title of its own.
func section(title, markdown string) string {
	if markdown = strings.TrimSpace(markdown); markdown == "" {
		return ""
	}
	if !strings.HasPrefix(markdown, "# ") {
		markdown = "# " + title + "\n\n" + markdown
	}
	var out strings.Builder
	inCode := false
	for line := range strings.Lines(markdown) {
		if strings.HasPrefix(line, "```") {
			inCode = !inCode
		}
		if !inCode && strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "#"), " ") {
			out.WriteByte('#')
		}
		out.WriteString(line)
	}
	return out.String() + "\n\n"
}
