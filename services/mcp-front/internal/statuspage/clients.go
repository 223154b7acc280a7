package statuspage

import (
	"encoding/json"

	"github.com/waygate/waygate/internal/web"
)

// tokenPlaceholder stands where a client's token goes. The page never shows a real one.
const tokenPlaceholder = "YOUR_TOKEN"

// client is how to connect one MCP client.
type client struct {
	ID, Name string
	// Where says what to do with Config.
	Where  string
	Config string
	// IsCommand is false if Config is the text of a file.
	IsCommand bool
}

// configFile covers the clients' files, which differ only in the fields that they use.
type configFile struct {
	MCPServers servers `json:"mcpServers,omitzero"`
	Servers    servers `json:"servers,omitzero"`
}

type servers struct {
	Waygate *server `json:"waygate"`
}

type server struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

func (f configFile) String() string {
	text, _ := json.MarshalIndent(f, "", "  ") // Strings always encode.
	return string(text)
}

func clients(visitor Visitor) []client {
	endpoint := visitor.BaseURL + "/mcp"
	var token string
	var headers map[string]string
	env := map[string]string{"WAYGATE_URL": visitor.BaseURL}
	if visitor.NeedsToken {
		token = tokenPlaceholder
		headers = map[string]string{"Authorization": "Bearer " + token}
		env["WAYGATE_TOKEN"] = token
	}
	return []client{
		{
			ID: "claude-code", Name: "Claude Code", Config: web.ClaudeCodeCommand("waygate", visitor.BaseURL, token), IsCommand: true,
			Where: "Run this in a terminal. Add `--scope user` to have it in every project.",
		},
		{
			ID: "claude-desktop", Name: "Claude Desktop",
			Where: "Add this under Settings, Developer, Edit Config, and restart the app. " +
				"It needs the `waygate` program on that computer: make `command` its full path.",
			Config: configFile{MCPServers: servers{&server{Command: "waygate", Args: []string{"stdio"}, Env: env}}}.String(),
		},
		{
			ID: "vs-code", Name: "VS Code", Where: "Add this to `.vscode/mcp.json`, or to the `mcp.json` of your user profile.",
			Config: configFile{Servers: servers{&server{Type: "http", URL: endpoint, Headers: headers}}}.String(),
		},
		{
			ID: "cursor", Name: "Cursor", Where: "Add this to `~/.cursor/mcp.json`.",
			Config: configFile{MCPServers: servers{&server{URL: endpoint, Headers: headers}}}.String(),
		},
	}
}
