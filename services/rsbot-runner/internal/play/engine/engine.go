// Package engine drives the coding agents, opencode and Claude Code. For each, it builds the command for one turn,
// and turns that command's output into feed entries and a Result. It runs nothing itself.
package engine

import (
	_ "embed"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox"
)

// Engine is a coding agent, run once for each turn.
type Engine struct {
	// Program is the name under which Command expects to find it on PATH.
	// It also needs bun and rg there.
	Program string
	Command func(Turn) Command
	// newParser returns the parser of one turn's output.
	newParser func() parser
}

var engines = map[avatar.Engine]*Engine{
	avatar.OpenCode:   {openCodeProgram, openCodeCommand, func() parser { return parseOpenCode }},
	avatar.ClaudeCode: {claudeProgram, claudeCommand, func() parser { return (&claudeEvents{running: map[string]string{}}).parse }},
}

// For returns the engine of that name, or nil if there is none.
func For(name avatar.Engine) *Engine { return engines[name] }

// Turn is one prompt, and the sandbox in which it is answered.
type Turn struct {
	Provider avatar.Provider
	Model    string
	// Responses selects the Responses API instead of chat completions, for an OpenAI provider.
	Responses bool
	// Session is from an earlier Result. Empty starts a new one.
	Session string
	Prompt  string
	// The ports are on the sandbox's own loopback.
	ModelPort, EgressPort, GatewayPort int
	// Siblings are the owner's other avatars.
	Siblings []string
}

// Command is what to run in the sandbox. It holds no credential.
type Command struct {
	Argv, Env []string
	Stdin     io.Reader
	// Files are to be mounted read-only, by their paths inside.
	Files map[string][]byte
}

// Result is how a turn went. Code in the sandbox can forge the output that it
// comes from, so it must decide nothing for anyone but that avatar.
type Result struct {
	// Session is empty if the engine named none, or if it cannot be resumed.
	Session string
	// Text is the agent's last message. Of a long message, only the end is kept.
	Text      string
	ToolCalls int
	// Fault is nil for a turn that finished.
	Fault *avatar.Fault
}

// DefaultModel returns the model to use when the owner names none. It is empty
// for OpenAI-compatible servers, which have no model in common.
func DefaultModel(provider avatar.Provider) string {
	if provider == avatar.OpenAI {
		return ""
	}
	return "claude-sonnet-5-6"
}

// validModel matches a model's id. Braces are left out because opencode expands {env:…} and {file:…} in its
// configuration.
var validModel = regexp.MustCompile(`^[A-Za-z0-9@][A-Za-z0-9._:/@+-]*$`)

// CheckModel returns an error if model is not a valid model id.
func CheckModel(model string) error {
	switch {
	case model == "":
		return proto.Errorf(proto.InvalidArguments, "name a model: use its id from your provider's list of models")
	case len(model) > 128, !validModel.MatchString(model):
		return proto.Errorf(proto.InvalidArguments, "%.40q cannot be a model: use the provider's id for it, such as claude-sonnet-5-6, of at most 128 letters, digits and . _ : / @ + -", model)
	}
	return nil
}

const (
	// placeholder stands where the engines expect a credential. The model proxy replaces it.
	placeholder = "waygate-placeholder"
	preloadPath = "/opt/waygate/siblings.ts"

	// toolTimeout is the time limit of a tool call. It is longer than the hour that execute_code
	// allows.
	toolTimeout = 61 * time.Minute
	// contextTokens is the window within which a session is compacted. Larger
	// ones exist, but every request pays for the whole history.
	contextTokens = 200_000
)

//go:embed siblings.ts
var preload []byte

// command returns what the two engines' commands have in common.
func (t Turn) command(argv ...string) Command {
	egress := localURL(t.EgressPort)
	const direct = "localhost,127.0.0.1,::1"
	command := Command{
		Argv:  argv,
		Stdin: strings.NewReader(t.Prompt),
		Files: map[string][]byte{},
		Env: []string{
			"HOME=" + sandbox.Home,
			"PWD=" + sandbox.Work,
			"HTTP_PROXY=" + egress, "http_proxy=" + egress,
			"HTTPS_PROXY=" + egress, "https_proxy=" + egress,
			"NO_PROXY=" + direct, "no_proxy=" + direct,
			fmt.Sprintf("GATEWAY_URL=ws://localhost:%d", t.GatewayPort),
			"TELEMETRY=false", // This turns off rs-sdk's bug reports.
			"DO_NOT_TRACK=1",
			"NO_COLOR=1",
		},
	}
	if len(t.Siblings) > 0 {
		command.Files[preloadPath] = preload
		command.Env = append(command.Env, "BUN_OPTIONS=--preload="+preloadPath, "WAYGATE_SIBLINGS="+strings.Join(t.Siblings, ","))
	}
	return command
}

func localURL(port int) string { return fmt.Sprintf("http://127.0.0.1:%d", port) }
