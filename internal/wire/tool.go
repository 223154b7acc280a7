package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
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

const (
	maxFullNameLength = 40 // This leaves room for the prefixes that clients add.
	maxSchemaDepth    = 32
)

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
	arguments, err := checkSchema(t.InputSchema)
	if err != nil {
		return fmt.Errorf("inputSchema: %w", err)
	}
	if _, taken := arguments[InstanceArgument]; taken {
		return fmt.Errorf("inputSchema: the front adds the argument %q, so choose another name", InstanceArgument)
	}
	if _, err := checkSchema(t.OutputSchema); err != nil {
		return fmt.Errorf("outputSchema: %w", err)
	}
	return nil
}

// checkSchema checks one of a tool's schemas, and returns its properties.
func checkSchema(raw json.RawMessage) (map[string]any, error) {
	// This is a map because a schema is free-form, and because a struct would match keywords in any letter case.
	var root map[string]any
	if !IsObject(raw) || json.Unmarshal(raw, &root) != nil || root["type"] != "object" {
		return nil, errors.New(`must be a JSON Schema with "type": "object"`)
	}
	if root["oneOf"] != nil || root["anyOf"] != nil || root["allOf"] != nil {
		return nil, errors.New("oneOf, anyOf and allOf are not allowed at the root")
	}
	properties, _ := root["properties"].(map[string]any)
	for name, property := range properties {
		if _, ok := property.(map[string]any); !ok {
			return nil, fmt.Errorf("property %.64q must be described by an object", name)
		}
	}
	if err := checkKeywords(root, 0); err != nil {
		return nil, err
	}
	return properties, checkCompiles(raw)
}

// compiled holds the digests of schemas that are known to compile. Compiling is most of the work
// of reading a manifest, and one process can read the same manifest for several services.
var compiled = struct {
	sync.Mutex
	digests map[[sha256.Size]byte]bool
}{digests: map[[sha256.Size]byte]bool{}}

func checkCompiles(schema []byte) error {
	const maxDigests = 1024
	digest := sha256.Sum256(schema)
	compiled.Lock()
	known := compiled.digests[digest]
	compiled.Unlock()
	if known {
		return nil
	}
	_, err := proto.CompileSchema(schema)
	compiled.Lock()
	defer compiled.Unlock()
	if err == nil && len(compiled.digests) < maxDigests {
		compiled.digests[digest] = true
	}
	return err
}

// checkKeywords refuses the parts of JSON Schema that some MCP clients cannot read.
func checkKeywords(node any, depth int) error {
	if depth > maxSchemaDepth {
		return fmt.Errorf("nests deeper than %d levels", maxSchemaDepth)
	}
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			if err := checkKeywords(child, depth+1); err != nil {
				return err
			}
		}
	case map[string]any:
		if node["type"] == "array" && node["items"] == nil {
			return errors.New(`an array needs "items"`)
		}
		for keyword, child := range node {
			switch keyword {
			case "$ref", "$dynamicRef", "$recursiveRef", "x-mcp-header":
				return fmt.Errorf("%s is not allowed", keyword)
			}
			if err := checkKeywords(child, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// FirstSentence returns a description's first sentence without its full stop, for a list with one line for each tool.
func FirstSentence(description string) string {
	sentence, _, _ := strings.Cut(description, ". ")
	return strings.TrimSuffix(sentence, ".")
}
