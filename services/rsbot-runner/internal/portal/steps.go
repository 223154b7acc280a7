package portal

import (
	"cmp"
	"strings"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// gameTool is the tool with which an agent acts in the game.
const gameTool = "execute_code"

// toolLabels say what the engines' own tools do, by their names in lower case.
var toolLabels = map[string]string{
	"bash": "Ran a command", "read": "Read a file", "write": "Wrote a file", "edit": "Edited a file",
	"glob": "Searched its files", "grep": "Searched its files", "todowrite": "Made a plan", "webfetch": "Read a web page",
}

// step is a tool's call, result or error, as the feed shows it.
type step struct {
	// Detail is empty if there is nothing to unfold.
	Label, Detail string
}

// stepOf puts a tool's entry in an owner's terms, without the tool's name, a shell command, a stack trace or an
// internal address. The avatar_log tool has the whole entry.
func stepOf(entry avatar.Entry) step {
	switch tool := strings.ToLower(entry.Subject); {
	case entry.Kind == avatar.ToolError:
		return step{"Error", avatar.HidePaths(entry.Text)}
	case entry.Kind == avatar.ToolResult:
		return step{"Result", avatar.CleanOutput(entry.Text)}
	case tool == gameTool:
		return step{"Acted", entry.Text}
	default:
		return step{Label: cmp.Or(toolLabels[tool], "Used a tool")}
	}
}
