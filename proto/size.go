package proto

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// These limit the shape of a call's arguments. Checking one value against a schema can take 600 bytes of
// memory, so a limit on the length alone is not enough.
const (
	// MaxValues limits the numbers, strings, lists, objects and other values together.
	MaxValues = 10_000
	// MaxDepth limits how deep lists and objects nest.
	MaxDepth = 100
)

// CheckSize returns a TooLarge error if a JSON document is past MaxValues or
// MaxDepth. It builds nothing in memory, and leaves bad syntax to the parser.
func CheckSize(document []byte) error {
	_, err := countValues(document, 0)
	return err
}

// countValues returns count plus the number of values in document. For a small document it returns a quick
// upper bound instead.
func countValues(document []byte, count int) (int, error) {
	// Each value but the first follows one of these bytes, and counting them costs far less than parsing.
	if most := 1 + bytes.Count(document, []byte(",")) + bytes.Count(document, []byte("[")) + bytes.Count(document, []byte("{")); most <= MaxDepth && count+most <= MaxValues {
		return count + most, nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		container, position := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && position%2 == 0
		token, err := decoder.ReadToken()
		if err != nil {
			return count, nil //nolint:nilerr // this is the end, or a mistake that the parser reports
		}
		if !isName && token.Kind() != ']' {
			count++
		}
		switch {
		case count > MaxValues:
			return count, Errorf(TooLarge, "the arguments hold more than %d values, so nothing was done; send fewer", MaxValues)
		case decoder.StackDepth() > MaxDepth:
			return count, Errorf(TooLarge, "the arguments nest more than %d levels deep, so nothing was done", MaxDepth)
		}
	}
}
