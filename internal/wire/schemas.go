package wire

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/waygate/waygate/proto"
)

const (
	maxSchemaDepth = 32
	// maxGoodSchemas caps the table below, since any spoke can announce new schemas.
	maxGoodSchemas = 1024
)

// goodSchemas holds the digests of the tools' schemas that are known to pass checkSchemas. Compiling them would
// be most of the work of a start. It begins with those of the built-in contracts, which a test checks.
var goodSchemas = sync.OnceValue(func() map[[sha256.Size]byte]bool {
	digests := map[[sha256.Size]byte]bool{}
	for _, tool := range builtInContracts() {
		digests[tool.schemaDigest()] = true
	}
	return digests
})

var goodSchemasMu sync.Mutex

// builtInContracts returns the contract of every built-in tool and script.
func builtInContracts() (tools []Tool) {
	for game, manifest := range builtInManifests() {
		tools = append(tools, manifest.Tools...)
		tools = append(tools, parseContracts(game+"/scripts")...)
	}
	return tools
}

// schemaDigest identifies a tool's two schemas. It ignores white space, which a manifest leaves out.
func (t Tool) schemaDigest() [sha256.Size]byte {
	both, _ := Marshal([]json.RawMessage{t.InputSchema, t.OutputSchema}) // Bad JSON gives a digest that no good schema has.
	return sha256.Sum256(both)
}

// checkSchemasOnce calls checkSchemas, unless the same schemas are known to pass.
func (t Tool) checkSchemasOnce() error {
	good, digest := goodSchemas(), t.schemaDigest()
	goodSchemasMu.Lock()
	known := good[digest]
	goodSchemasMu.Unlock()
	if known {
		return nil
	}
	err := t.checkSchemas()
	goodSchemasMu.Lock()
	defer goodSchemasMu.Unlock()
	if err == nil && len(good) < maxGoodSchemas {
		good[digest] = true
	}
	return err
}

func (t Tool) checkSchemas() error {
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
	_, err := proto.CompileSchema(raw)
	return properties, err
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
