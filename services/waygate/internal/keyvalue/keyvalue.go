// Package keyvalue turns a command line's key=value words into JSON arguments.
package keyvalue

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/wire"
)

// schema is the part of a JSON Schema that says how to read a word.
type schema struct {
	Type       json.RawMessage
	Items      *schema
	Properties map[string]*schema
}

func (s *schema) property(name string) *schema {
	if s == nil {
		return nil
	}
	return s.Properties[name]
}

// kind returns the schema's type, or "" unless it has exactly one.
func (s *schema) kind() (kind string) {
	if s != nil {
		_ = json.Unmarshal(s.Type, &kind)
	}
	return kind
}

// Parse reads words as the arguments that inputSchema describes.
//
// A string is taken as it is, a list may be a,b,c or JSON, and a.b=1 sets a
// field of an object. Where the schema gives no type, valid JSON is kept, and anything else becomes a string.
func Parse(words []string, inputSchema json.RawMessage) (json.RawMessage, error) {
	var root schema
	_ = json.Unmarshal(inputSchema, &root) // A schema that cannot be read gives no types.
	return parseObject(words, &root, "")
}

func parseObject(words []string, s *schema, prefix string) (json.RawMessage, error) {
	fields := map[string]json.RawMessage{}
	nested := map[string][]string{}
	for _, word := range words {
		key, text, ok := strings.Cut(word, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf("%q is not key=value; put a value with spaces in quotes", prefix+word)
		}
		key, inner, isNested := strings.Cut(key, ".")
		if fields[key] != nil || nested[key] != nil && !isNested {
			return nil, fmt.Errorf("%s is given twice", prefix+key)
		}
		if isNested {
			nested[key] = append(nested[key], inner+"="+text)
			continue
		}
		value, err := parseValue(text, s.property(key))
		if err != nil {
			return nil, fmt.Errorf("%s=%s: %w", prefix+key, text, err)
		}
		fields[key] = value
	}
	for key, words := range nested {
		value, err := parseObject(words, s.property(key), prefix+key+".")
		if err != nil {
			return nil, err
		}
		fields[key] = value
	}
	return wire.Marshal(fields)
}

func parseValue(text string, s *schema) (json.RawMessage, error) {
	valid := json.Valid([]byte(text))
	switch kind := s.kind(); {
	case kind == "string" || text == "" && kind != "array":
		return wire.Marshal(text) // The spoke decides whether an empty value means that the argument is unset.
	case text == "null":
		return json.RawMessage(text), nil
	case kind == "boolean":
		truth, err := strconv.ParseBool(text)
		if err != nil {
			return nil, errors.New("expected true or false")
		}
		return wire.Marshal(truth)
	case kind == "integer" || kind == "number":
		number, err := wire.Marshal(json.Number(strings.TrimPrefix(text, "+")))
		if err != nil {
			return nil, errors.New("expected a number")
		}
		return number, nil
	case kind == "object":
		if !valid {
			return nil, errors.New("expected a JSON object, or one key.field=value for each field")
		}
	case kind == "array":
		if !valid || !strings.HasPrefix(text, "[") {
			return parseList(text, s.Items)
		}
	}
	if valid {
		return json.RawMessage(text), nil
	}
	return wire.Marshal(text)
}

func parseList(text string, item *schema) (json.RawMessage, error) {
	list := []json.RawMessage{}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		value, err := parseValue(strings.TrimSpace(part), item)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	return wire.Marshal(list)
}
