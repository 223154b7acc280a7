package proto

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/waygate/waygate/internal/spelling"
)

// These limit how many problems an error lists, and how long each is, since they quote the input.
const (
	maxProblems     = 5
	maxProblemRunes = 400
	maxUnknownNames = 100 // This is enough to fill maxProblemRunes.
)

// These limit the length of a number. The library reads each one exactly, which takes seconds for a very
// long one. Every float64 fits these limits, however it is written.
const (
	maxNumberLength   = 400
	maxExponentDigits = 3
)

var english = message.NewPrinter(language.English)

// Schema is a compiled JSON Schema (2020-12). It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
	shape    *shape
}

// CompileSchema compiles raw. It never loads a file or a URL that raw names.
func CompileSchema(raw []byte) (*Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, fmt.Errorf("schema is not JSON: %w", err)
	}
	const location = "waygate:///schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if err != nil {
		return nil, fmt.Errorf("schema does not compile: %w", err)
	}
	shape, err := shapeOf(document)
	if err != nil {
		return nil, fmt.Errorf("schema does not compile: %w", err)
	}
	return &Schema{compiled, shape}, nil
}

// Validate checks a JSON document as it is. Its error has the code
// InvalidArguments, and names the fields that are wrong.
func (s *Schema) Validate(document []byte) error {
	value, err := parseArguments(document)
	if err != nil {
		return err
	}
	return s.validate(value, nil)
}

func parseArguments(document []byte) (any, error) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		return nil, Errorf(InvalidArguments, "the arguments are not valid JSON: %w", err)
	}
	return value, nil
}

func (s *Schema) validate(value any, otherNames []string) error {
	if hasLongNumber(value) {
		return Errorf(InvalidArguments, "a number has more than %d characters, or more than %d digits in its exponent", maxNumberLength, maxExponentDigits)
	}
	err := s.compiled.Validate(value)
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	causes := leaves(invalid, nil)
	slices.SortStableFunc(causes, func(a, b *jsonschema.ValidationError) int {
		return slices.Compare(a.InstanceLocation, b.InstanceLocation)
	})
	var problems []string
	for _, cause := range causes[:min(len(causes), maxProblems)] {
		problems = append(problems, s.describe(cause, otherNames))
	}
	if more := len(causes) - maxProblems; more > 0 {
		problems = append(problems, fmt.Sprintf("and %d more", more))
	}
	return Errorf(InvalidArguments, "%s", strings.Join(problems, "; "))
}

func hasLongNumber(value any) bool {
	switch value := value.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(value)), "e")
		return len(value) > maxNumberLength || len(strings.TrimLeft(exponent, "+-0")) > maxExponentDigits
	case []any:
		return slices.ContainsFunc(value, hasLongNumber)
	case map[string]any:
		for _, field := range value {
			if hasLongNumber(field) {
				return true
			}
		}
	}
	return false
}

// leaves appends the leaves of an error tree, which are the specific errors.
func leaves(err *jsonschema.ValidationError, list []*jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(err.Causes) == 0 {
		return append(list, err)
	}
	for _, cause := range err.Causes {
		list = leaves(cause, list)
	}
	return list
}

func (s *Schema) describe(err *jsonschema.ValidationError, otherNames []string) string {
	unknown, hasUnknown := err.ErrorKind.(*kind.AdditionalProperties)
	if hasUnknown { // There may be thousands of names.
		slices.Sort(unknown.Properties)
		unknown.Properties = unknown.Properties[:min(len(unknown.Properties), maxUnknownNames)]
	}
	problem := fmt.Sprintf("%.*s", maxProblemRunes, err.ErrorKind.LocalizedString(english))
	// The library words a bound as "minimum: got 0, want 1", which reads as if only 1 would do.
	switch err.ErrorKind.(type) {
	case *kind.Minimum, *kind.MinLength, *kind.MinItems, *kind.MinProperties:
		problem = strings.Replace(problem, "want ", "want at least ", 1)
	case *kind.Maximum, *kind.MaxLength, *kind.MaxItems, *kind.MaxProperties:
		problem = strings.Replace(problem, "want ", "want at most ", 1)
	}
	if utf8.RuneCountInString(problem) == maxProblemRunes {
		problem += "…"
	}
	if len(err.InstanceLocation) > 0 {
		problem = fmt.Sprintf("%.*s: %s", maxProblemRunes, strings.Join(err.InstanceLocation, "."), problem)
		otherNames = nil
	}
	if hasUnknown {
		problem += " (" + suggestNames(unknown.Properties, s.shape.namesAt(err.InstanceLocation), otherNames) + ")"
	}
	return problem
}

// namesAt returns the properties of the object at a location in the arguments.
func (s *shape) namesAt(location []string) []string {
	switch {
	case s == nil:
		return nil
	case len(location) == 0:
		return slices.Sorted(maps.Keys(s.properties))
	case s.items != nil:
		return s.items.namesAt(location[1:])
	default:
		return s.properties[location[0]].namesAt(location[1:])
	}
}

// suggestNames says which names the unknown ones may have meant, and which there are.
func suggestNames(unknown, known, otherNames []string) string {
	var advice strings.Builder
	for _, name := range unknown[:min(len(unknown), maxProblems)] {
		if nearest := spelling.Nearest(name, slices.Concat(known, otherNames)); nearest != "" && nearest != name {
			fmt.Fprintf(&advice, "for '%s', did you mean '%s'? ", name, nearest)
		}
	}
	if len(known) == 0 {
		return advice.String() + "it takes no arguments"
	}
	return advice.String() + "it takes " + strings.Join(known, ", ")
}
