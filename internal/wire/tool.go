package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
)

// Time limits of a call.
const (
	DefaultTimeout = 30 * time.Second
	MaxTimeout     = 10 * time.Minute
)

// InstanceArgument is the argument that the front adds to every tool.
const InstanceArgument = "instance"

const maxFullNameLength = 40 // This leaves room for the prefixes that clients add.

// Tool is a tool's contract file.
type Tool struct {
	Name           string          `json:"name"`
	Title          string          `json:"title,omitempty"`
	Description    string          `json:"description"`
	Role           proto.Role      `json:"role"`
	TimeoutSeconds int             `json:"timeoutSeconds,omitempty"`
	InputSchema    json.RawMessage `json:"inputSchema"`
	OutputSchema   json.RawMessage `json:"outputSchema"`
	Annotations    Annotations     `json:"annotations"`

	// OwnerScoped promises that a call that names an owner reaches only that owner's data.
	OwnerScoped bool `json:"ownerScoped,omitempty"`
	// Public promises that an owner-scoped tool shows no owner's data to a caller in a game's chat.
	Public bool `json:"public,omitempty"`
	// Service names the service that serves a built-in tool, where several share a game.
	Service string `json:"service,omitempty"`
}

// Annotations are MCP's hints. They describe a tool's worst case.
type Annotations struct {
	ReadOnly    *bool `json:"readOnlyHint,omitempty"`
	Destructive *bool `json:"destructiveHint,omitempty"`
	Idempotent  *bool `json:"idempotentHint,omitempty"`
	OpenWorld   *bool `json:"openWorldHint,omitempty"`
}

// FullName is a tool's name where all games are listed together.
func FullName(game, tool string) string { return game + "_" + tool }

// Timeout returns how long a call may take.
func (t Tool) Timeout() time.Duration {
	return cmp.Or(time.Duration(t.TimeoutSeconds)*time.Second, DefaultTimeout)
}

// ReadOnly reports whether the contract says that no call changes anything.
func (t Tool) ReadOnly() bool { return t.Annotations.ReadOnly != nil && *t.Annotations.ReadOnly }

// Check makes sure that the contract is complete, and that it keeps to what
// every MCP client accepts. Some clients drop the whole list over one bad tool.
func (t Tool) Check(game string) error {
	if err := t.check(game); err != nil {
		return fmt.Errorf("tool %.64q: %w", t.Name, err)
	}
	return nil
}

func (t Tool) check(game string) error {
	switch {
	case !toolPattern.MatchString(t.Name):
		return errors.New("a name has lower-case letters, digits and underscores, and starts with a letter")
	case len(FullName(game, t.Name)) > maxFullNameLength:
		return fmt.Errorf("with the game id, a name has at most %d characters", maxFullNameLength)
	case t.Description == "":
		return errors.New("description is missing")
	case t.TimeoutSeconds < 0 || t.TimeoutSeconds > int(MaxTimeout.Seconds()):
		return fmt.Errorf("timeoutSeconds is from 1 to %.0f", MaxTimeout.Seconds())
	}
	if _, err := proto.ParseRole(string(t.Role)); err != nil {
		return err
	}
	return t.checkSchemasOnce()
}

// FirstSentence returns a description's first sentence without its full stop, for a list with one line for each tool.
func FirstSentence(description string) string {
	sentence, _, _ := strings.Cut(description, ". ")
	return strings.TrimSuffix(sentence, ".")
}
