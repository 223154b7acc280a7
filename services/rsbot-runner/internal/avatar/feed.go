package avatar

import "time"

// Entry is one line of an avatar's feed.
type Entry struct {
	// ID is larger for each later entry.
	ID   int64     `json:"id"`
	At   time.Time `json:"at"`
	Kind EntryKind `json:"kind"`
	// Subject is the tool of a call or result, or the other player in chat.
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text"`
}

// EntryKind says what an entry records.
type EntryKind string

// These are the kinds.
const (
	TurnStarted EntryKind = "turn"
	// AgentText is what the agent wrote between tool calls.
	AgentText  EntryKind = "text"
	ToolCall   EntryKind = "tool_call"
	ToolResult EntryKind = "tool_result"
	ToolError  EntryKind = "tool_error"
	ChatHeard  EntryKind = "heard"
	ChatSaid   EntryKind = "said"
	GoalChange EntryKind = "goal"
	// Notice is from Waygate: a change of state, or something that it refused.
	Notice EntryKind = "notice"
)
