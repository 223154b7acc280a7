package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// instanceSchema converts the front's own argument by the rules that spokes use for theirs.
var instanceSchema = sync.OnceValue(func() *proto.Schema {
	schema, _ := proto.CompileSchema([]byte(`{"properties":{"` + wire.InstanceArgument + `":` + instanceProperty + `}}`)) // It is a constant, so it compiles.
	return schema
})

// splitArguments are a call's arguments, with the front's own taken out.
type splitArguments struct {
	forSpoke json.RawMessage
	instance string
	// own holds the instance argument after conversion. It records whether the argument was blank.
	own proto.Arguments
}

// takeInstance separates the front's own argument from the tool's.
func takeInstance(raw json.RawMessage) (splitArguments, error) {
	switch jsontext.Value(raw).Kind() {
	case 0, 'n': // The arguments are missing or null.
		return splitArguments{forSpoke: json.RawMessage("{}")}, nil
	case '{':
		// Most calls have neither the name nor an escape that could spell it, and need no parsing.
		if !bytes.Contains(raw, []byte(`"`+wire.InstanceArgument+`"`)) && !bytes.Contains(raw, []byte(`\u00`)) {
			return splitArguments{forSpoke: raw}, nil
		}
	case '"': // The client sent the whole object as a JSON string.
		var text string
		_ = json.Unmarshal(raw, &text) // The request that holds it was valid JSON.
		raw = []byte(cmp.Or(strings.TrimSpace(text), "{}"))
		if err := proto.CheckSize(raw); err != nil {
			return splitArguments{}, err
		}
	default:
	}
	var fields map[string]json.RawMessage // Raw values keep all the digits of large numbers.
	if json.Unmarshal(raw, &fields) != nil || fields == nil {
		return splitArguments{}, proto.Errorf(proto.InvalidArguments, "the arguments must be a JSON object")
	}
	ownJSON, _ := wire.Marshal(map[string]json.RawMessage{wire.InstanceArgument: fields[wire.InstanceArgument]}) // It was just decoded from JSON.
	delete(fields, wire.InstanceArgument)
	converted, err := instanceSchema().Convert(ownJSON)
	if err != nil {
		return splitArguments{}, proto.Errorf(proto.InvalidArguments, "%s must be a string", wire.InstanceArgument)
	}
	var named struct{ Instance string }
	_ = json.Unmarshal(converted.JSON, &named) // Convert has checked it against the schema.
	forSpoke, err := wire.Marshal(fields)
	return splitArguments{forSpoke, plaintext.Clip(named.Instance, 64), converted}, err
}
