package proto

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// EmptyKeyword is the schema keyword that says what "" means for an optional
// property. Without it, "" is taken as left out by a tool that only reads, and
// is refused by any other.
const EmptyKeyword = "x-empty"

// The values of EmptyKeyword.
const (
	// EmptyIsUnset lets a write take "" as left out. Use it only where leaving the
	// property out can neither widen nor redirect the write.
	EmptyIsUnset = "unset"
	// EmptyIsUnsetInReads is for a tool whose arguments decide whether it writes. It
	// takes "" as left out, and refuses the call only when that needs more than Read.
	EmptyIsUnsetInReads = "unset-in-reads"
	// EmptyIsValue passes "" to the handler like any other string.
	EmptyIsValue = "value"
)

// Arguments are a call's arguments in the types that their schema names.
type Arguments struct {
	// JSON meets the schema. It has no padding, and no name twice.
	JSON []byte
	blanks
}

// blanks holds the paths of the optional properties that were empty or all spaces.
type blanks struct {
	plain        []string
	unsetInReads []string
}

// CheckForWrite returns an InvalidArguments error if an optional argument was
// blank. Call it before changing anything: a blank player or id is often a
// variable that was never filled in, and its default may be "everyone" or "the latest".
func (a Arguments) CheckForWrite() error {
	return refuseBlanks(slices.Concat(a.plain, a.unsetInReads))
}

// CheckForPossibleWrite is CheckForWrite for a call that may turn out only to read.
// It allows the properties that are marked [EmptyIsUnsetInReads].
func (a Arguments) CheckForPossibleWrite() error { return refuseBlanks(a.plain) }

func refuseBlanks(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	names := slices.Sorted(slices.Values(paths))
	return Errorf(InvalidArguments, "%.200s: an empty string is refused here, because the default could change something that was not meant; "+
		"nothing was done, so give a value, or leave it out for the default", strings.Join(names, ", "))
}

// Arguments over largeArgumentBytes are checked at most two at a time, because each check takes a few megabytes.
const largeArgumentBytes = 1 << 10

var largeChecks = make(chan struct{}, 2)

// Convert reads arguments as real clients send them, and validates the result.
// Where the schema leaves one meaning, it converts:
//
//   - a string that holds a JSON object, list, number or boolean, to that value;
//   - a number to a string;
//   - null or "" for an optional property, to leaving it out (see [EmptyKeyword]).
//
// An empty document means {}. The error for an unknown argument suggests the nearest
// of the schema's names and otherNames. The error's code is InvalidArguments or TooLarge.
func (s *Schema) Convert(document []byte, otherNames ...string) (Arguments, error) {
	if trimmed := bytes.TrimSpace(document); len(trimmed) == 0 || string(trimmed) == "null" {
		document = []byte("{}")
	}
	var c converter
	if c.values, c.err = countValues(document, 0); c.err != nil {
		return Arguments{}, c.err
	}
	if len(document) > largeArgumentBytes {
		largeChecks <- struct{}{}
		defer func() { <-largeChecks }()
	}
	value, err := parseArguments(document)
	if err != nil {
		return Arguments{}, err
	}
	if value = c.convert(value, s.shape, ""); c.err != nil {
		return Arguments{}, c.err
	}
	if err := s.validate(value, otherNames); err != nil {
		return Arguments{}, err
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return Arguments{JSON: bytes.TrimSpace(encoded.Bytes()), blanks: c.blanks}, err
}

// shape is the part of a schema that conversion follows.
type shape struct {
	types      []string // It is empty if the schema allows any type.
	properties map[string]*shape
	required   bool // It is true if the parent object requires this property.
	items      *shape
	empty      string // This is the value of EmptyKeyword.
}

// shapeOf reads a schema that has compiled. It returns nil for a missing or boolean one.
func shapeOf(schema any) (*shape, error) {
	keywords, ok := schema.(map[string]any) // A schema is free-form.
	if !ok {
		return nil, nil //nolint:nilnil // such a schema has nothing to convert by
	}
	s := &shape{types: stringsIn(keywords["type"]), properties: map[string]*shape{}}
	switch empty := keywords[EmptyKeyword]; {
	case empty == EmptyIsValue, slices.Contains(stringsIn(keywords["enum"]), ""):
		s.empty = EmptyIsValue
	case empty == EmptyIsUnset, empty == EmptyIsUnsetInReads:
		s.empty, _ = empty.(string)
	case empty != nil:
		return nil, fmt.Errorf("%s must be %q, %q or %q", EmptyKeyword, EmptyIsUnset, EmptyIsUnsetInReads, EmptyIsValue)
	}
	properties, _ := keywords["properties"].(map[string]any)
	required := stringsIn(keywords["required"])
	for name, schema := range properties {
		property, err := shapeOf(schema)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if property != nil {
			property.required = slices.Contains(required, name)
			s.properties[name] = property
		}
	}
	var err error
	s.items, err = shapeOf(keywords["items"])
	return s, err
}

// stringsIn returns the strings of a keyword that holds one value or a list.
func stringsIn(keyword any) (found []string) {
	list, ok := keyword.([]any)
	if !ok {
		list = []any{keyword}
	}
	for _, item := range list {
		if text, ok := item.(string); ok {
			found = append(found, text)
		}
	}
	return found
}

func (s *shape) allows(jsonType string) bool {
	return len(s.types) == 0 || slices.Contains(s.types, jsonType) || jsonType == "number" && slices.Contains(s.types, "integer")
}

// converter holds the state of one conversion.
type converter struct {
	values int // This counts the values so far, including those parsed out of strings.
	blanks blanks
	err    error
}

// convert returns value in the type that s names. It leaves what it cannot convert for the validator to refuse.
func (c *converter) convert(value any, s *shape, path string) any {
	if s == nil {
		return value
	}
	if text, ok := value.(string); ok && !s.allows("string") {
		value = c.fromString(text, s)
	}
	switch value := value.(type) {
	case json.Number:
		if !s.allows("number") && s.allows("string") {
			return numberToString(value)
		}
	case []any:
		for i, item := range value {
			value[i] = c.convert(item, s.items, path+strconv.Itoa(i)+".")
		}
	case map[string]any:
		for name, field := range value {
			switch property := s.properties[name]; {
			case property == nil:
			case c.leavesOut(field, property, path+name):
				delete(value, name)
			default:
				value[name] = c.convert(field, property, path+name+".")
			}
		}
	}
	return value
}

// leavesOut reports whether a property's value stands for "not set", and notes a blank one.
func (c *converter) leavesOut(value any, s *shape, path string) bool {
	if s.required {
		return false
	}
	text, isString := value.(string)
	if !isString || s.empty == EmptyIsValue {
		return value == nil && !s.allows("null")
	}
	// A string of spaces is passed on, since a search may be for spaces. It still counts as blank for a
	// write, since handlers trim their arguments.
	switch {
	case s.empty == EmptyIsUnset || strings.TrimSpace(text) != "":
	case s.empty == EmptyIsUnsetInReads:
		c.blanks.unsetInReads = append(c.blanks.unsetInReads, path)
	default:
		c.blanks.plain = append(c.blanks.plain, path)
	}
	return text == ""
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$`)

// fromString returns the JSON value that text holds, if s allows its type, and otherwise text.
func (c *converter) fromString(text string, s *shape) any {
	switch inner := strings.TrimSpace(text); {
	case s.allows("number") && len(inner) <= maxNumberLength && jsonNumber.MatchString(inner):
		return json.Number(inner)
	case s.allows("boolean") && (strings.EqualFold(inner, "true") || strings.EqualFold(inner, "false")):
		return strings.EqualFold(inner, "true")
	case c.err == nil && (s.allows("object") && strings.HasPrefix(inner, "{") || s.allows("array") && strings.HasPrefix(inner, "[")):
		document := []byte(inner)
		if c.values, c.err = countValues(document, c.values); c.err != nil {
			return text
		}
		if value, err := parseArguments(document); err == nil {
			return value
		}
	}
	return text
}

// numberToString converts a number for a property that takes a string. Some clients write every number as a
// float, so 4151.0 becomes "4151". A number such as 1e21 may have lost digits on the way, so it is returned
// as it is, for the validator to refuse.
func numberToString(number json.Number) any {
	if !strings.ContainsAny(string(number), ".eE") {
		return string(number)
	}
	value, err := number.Float64()
	switch {
	case err != nil || math.Abs(value) >= 1<<53:
		return number
	case value == math.Trunc(value):
		return strconv.FormatInt(int64(value), 10)
	default:
		return string(number)
	}
}
