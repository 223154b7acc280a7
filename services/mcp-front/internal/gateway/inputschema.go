package gateway

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const (
	instanceProperty = `{"type":"string","description":"Which server, if there are several."}`
	// placeholderProperty is added to an object schema that has no properties. Gemini refuses the
	// whole list of tools if one has such a schema.
	placeholderProperty = `"_":{"type":"string","description":"A placeholder. Leave it out."}`
)

// listedSchema returns a tool's input schema as clients get it: with the instance
// argument, without Waygate's own keyword, and with no object that has no
// properties. The order of the members is kept. The catalog has checked the schema.
func listedSchema(schema json.RawMessage) json.RawMessage {
	return json.RawMessage(rewriteSchema(schema, `"`+wire.InstanceArgument+`":`+instanceProperty))
}

// rewriteSchema rewrites a schema or a list of schemas. extraProperty may be empty.
func rewriteSchema(schema []byte, extraProperty string) string {
	var members, properties []string
	kind, isObjectType := jsontext.Value(schema).Kind(), false
	if kind != '[' && kind != '{' {
		return string(schema)
	}
	for keyword, value := range wire.Members(schema) {
		switch keyword {
		case "":
			members = append(members, rewriteSchema(value, ""))
		case `"` + proto.EmptyKeyword + `"`:
		case `"properties"`:
			for name, property := range wire.Members(value) {
				properties = append(properties, name+":"+rewriteSchema(property, ""))
			}
		case `"items"`, `"prefixItems"`, `"additionalProperties"`, `"anyOf"`, `"oneOf"`, `"allOf"`:
			members = append(members, keyword+":"+rewriteSchema(value, ""))
		default:
			members = append(members, keyword+":"+string(value))
			isObjectType = isObjectType || keyword == `"type"` && bytes.Contains(value, []byte(`"object"`))
		}
	}
	if kind == '[' {
		return "[" + strings.Join(members, ",") + "]"
	}
	if extraProperty != "" {
		properties = append(properties, extraProperty)
	}
	if len(properties) == 0 && isObjectType {
		properties = append(properties, placeholderProperty)
	}
	if len(properties) > 0 {
		members = append(members, `"properties":{`+strings.Join(properties, ",")+"}")
	}
	return "{" + strings.Join(members, ",") + "}"
}
