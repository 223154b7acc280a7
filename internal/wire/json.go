package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Marshal is like json.Marshal, but does not escape HTML characters, since models would have to read the escapes.
func Marshal(value any) ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), nil
}

// IsObject reports whether data is one valid JSON object, in UTF-8.
func IsObject(data []byte) bool {
	// With these options jsontext accepts what json.Valid does, in a third of the time.
	value := jsontext.Value(data)
	return value.Kind() == '{' && utf8.Valid(data) && value.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// ErrNewer is wrapped by DecodeVersioned for a document of a later release.
var ErrNewer = errors.New("newer than this Waygate knows")

// DecodeVersioned reads a document whose "v" field is its format's version.
// It refuses one that is newer than known, before looking at anything else.
func DecodeVersioned(data []byte, known int, into any) error {
	var header struct {
		V int `json:"v"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return fmt.Errorf("not a JSON object with a version: %w", err)
	}
	if header.V < 1 {
		return fmt.Errorf(`the format version is missing: expected "v": %d`, known)
	}
	if header.V > known {
		return fmt.Errorf("format version %d is %w (%d): upgrade Waygate", header.V, ErrNewer, known)
	}
	return json.Unmarshal(data, into)
}

// Members yields an object's members in order, with each name in its quotes.
// It yields a list's items with empty names. A value is valid only until the next is yielded.
func Members(container []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(container), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		opening, err := decoder.ReadToken()
		for isObject := opening.Kind() == '{'; err == nil; {
			name := ""
			if isObject {
				quoted, _ := decoder.ReadValue() // At the end, reading the value fails too.
				name = string(quoted)
			}
			var value []byte
			if value, err = decoder.ReadValue(); err == nil && !yield(name, value) {
				return
			}
		}
	}
}

// PlainValue returns the text of a JSON string, or any other value as it is written.
func PlainValue(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
