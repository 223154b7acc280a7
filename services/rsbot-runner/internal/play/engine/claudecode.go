package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// idleClaudeTools are Claude Code's tools that are turned off, because they need the web or a process that
// outlives the turn.
const idleClaudeTools = "WebSearch,RemoteTrigger,CronCreate,CronDelete,CronList,ScheduleWakeup"

// claudeProgram is Claude Code's name on PATH.
const claudeProgram = "claude"

func claudeCommand(turn Turn) Command {
	command := turn.command(claudeProgram, "--print", "--output-format=stream-json", "--verbose",
		"--model="+turn.Model,
		"--mcp-config=.mcp.json", "--strict-mcp-config",
		"--permission-mode=bypassPermissions",
		"--disallowedTools="+idleClaudeTools,
		// Only the project's settings are loaded. The user's are in HOME, where the agent could
		// change them and break its own next turn.
		"--setting-sources=project",
	)
	if turn.Session != "" {
		command.Argv = append(command.Argv, "--resume="+turn.Session)
	}
	credential := "ANTHROPIC_API_KEY="
	if turn.Provider == avatar.ClaudePlan {
		credential = "CLAUDE_CODE_OAUTH_TOKEN="
	}
	command.Env = append(command.Env,
		credential+placeholder,
		"ANTHROPIC_BASE_URL="+localURL(turn.ModelPort),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"ENABLE_TOOL_SEARCH=false",
		"CLAUDE_CODE_MAX_RETRIES=5",
		"MCP_TIMEOUT=120000",
		fmt.Sprint("MCP_TOOL_TIMEOUT=", toolTimeout.Milliseconds()),
		fmt.Sprint("CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT=", toolTimeout.Milliseconds()),
		fmt.Sprint("CLAUDE_CODE_AUTO_COMPACT_WINDOW=", contextTokens),
		// The proxy passes one model, so helpers and fallbacks must not ask for another.
		"CLAUDE_CODE_NO_MODEL_FALLBACK=1",
		"CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP=1",
		"CLAUDE_CODE_SUBAGENT_MODEL="+turn.Model,
		"ANTHROPIC_DEFAULT_HAIKU_MODEL="+turn.Model,
		"ANTHROPIC_DEFAULT_SONNET_MODEL="+turn.Model,
		"ANTHROPIC_DEFAULT_OPUS_MODEL="+turn.Model,
	)
	return command
}

const (
	// maxRunningCalls bounds the calls remembered until their results come.
	maxRunningCalls = 256
	maxCallIDBytes  = 128
)

var claudeSession = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// claudeEvent is one line of Claude Code's output.
type claudeEvent struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`
	// Parent is set on the events of a subagent.
	Parent  string `json:"parent_tool_use_id"`
	Message struct {
		Model   string        `json:"model"`
		Content []claudeBlock `json:"content"`
	} `json:"message"`
	Servers []struct {
		Name   string `json:"name"`
		Status string `json:"status"`
	} `json:"mcp_servers"`
	Limit struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`

	IsError        bool     `json:"is_error"`
	Result         string   `json:"result"`
	Errors         []string `json:"errors"`
	APIError       string   `json:"api_error"`
	APIStatus      int      `json:"api_error_status"`
	StartupFailure string   `json:"startup_failure_reason"`
}

// claudeBlock is one part of a message: text, a tool call or a tool's result.
type claudeBlock struct {
	Type    string          `json:"type"`
	Text    string          `json:"text"`
	ID      string          `json:"id"`
	Name    string          `json:"name"`
	Input   json.RawMessage `json:"input"`
	CallID  string          `json:"tool_use_id"`
	Content json.RawMessage `json:"content"`
	IsError bool            `json:"is_error"`
}

// claudeEvents reads Claude Code's stream-json output.
type claudeEvents struct {
	running map[string]string // This maps a call's id to its tool.
	resets  time.Time
}

func (c *claudeEvents) parse(r *Reader, line []byte) {
	var event claudeEvent
	if json.Unmarshal(line, &event) != nil {
		return
	}
	r.session(event.Session, claudeSession)
	switch event.Type {
	case "system":
		event.notices(r)
	case "assistant", "user":
		c.message(r, event)
	case "rate_limit_event":
		if event.Limit.Status == "rejected" && event.Limit.ResetsAt > 0 {
			c.resets = time.Unix(event.Limit.ResetsAt, 0)
		}
	case "result":
		r.finished = true
		r.result.Fault = c.fault(event)
	}
}

// notices adds to the feed what a system event says about compaction and MCP servers.
func (e claudeEvent) notices(r *Reader) {
	if e.Subtype == "compact_boundary" {
		r.add(avatar.Notice, "", "The session was compacted.")
	}
	for _, server := range e.Servers {
		if server.Status == "failed" {
			r.add(avatar.Notice, "", "The MCP server "+server.Name+" did not start, so its tools are missing. Tell the operator.")
		}
	}
}

// message adds a message's text, tool calls and tool results to the feed.
func (c *claudeEvents) message(r *Reader, event claudeEvent) {
	// Claude Code reports its own errors as assistant messages from the model "<synthetic>". Those,
	// and subagents' messages, are not the agent's words.
	fromAgent := event.Type == "assistant" && event.Message.Model != "<synthetic>" && event.Parent == ""
	for _, block := range event.Message.Content {
		switch block.Type {
		case "text":
			if fromAgent {
				r.said(block.Text)
			}
		case "tool_use":
			tool := clip(strings.TrimPrefix(block.Name, "mcp__rs-agent__"), maxSubjectBytes)
			if len(c.running) < maxRunningCalls && len(block.ID) <= maxCallIDBytes {
				c.running[block.ID] = strings.Clone(tool)
			}
			r.called(tool, block.Input)
		case "tool_result":
			r.returned(c.running[block.CallID], block.output(), block.IsError)
			delete(c.running, block.CallID)
		}
	}
}

// output returns a tool result's content, which is a string or a list of blocks.
func (b claudeBlock) output() string {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(b.Content, &parts) != nil {
		return wire.PlainValue(b.Content)
	}
	var texts []string
	for _, part := range parts {
		texts = append(texts, cmp.Or(part.Text, "["+part.Type+"]"))
	}
	return strings.Join(texts, "\n")
}

// fault returns why a result event is an error, or nil if it is not.
func (c *claudeEvents) fault(result claudeEvent) *avatar.Fault {
	if !result.IsError {
		return nil
	}
	fault := apiFault(result.APIStatus, cmp.Or(result.Result, strings.Join(result.Errors, "; "), result.Subtype))
	switch {
	case result.APIError == "usage_limit_reached":
		fault.Kind, fault.Until = avatar.PlanLimit, c.resets
	case result.APIError == "no_credential":
		fault.Kind = avatar.BadKey
	case strings.HasPrefix(result.StartupFailure, "resume_"):
		fault.Kind = avatar.LostSession
	}
	// Remove Claude Code's advice to run /login or to pass --model, which an owner cannot follow.
	fault.Message = strings.TrimSuffix(fault.Message, " Run --model to pick a different model.")
	if fault.Kind == avatar.BadKey {
		fault.Message = "the provider does not accept the credential"
	}
	return fault
}
