package history

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Changes holds one day's changes by metric. It is what gets stored.
type Changes map[string][]point

var errShape = errors.New("a day's changes are not lists of pairs of numbers")

// UnmarshalJSON reads the pairs token by token. A year is over 100,000 of them
// for each account, and this takes a fraction of the time of reflection.
func (c *Changes) UnmarshalJSON(data []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	wellFormed := true
	next := func(want jsontext.Kind) jsontext.Token {
		token, err := decoder.ReadToken()
		wellFormed = wellFormed && err == nil && token.Kind() == want
		return token
	}
	number := func() (n int64) {
		if token := next('0'); wellFormed {
			n, _ = token.Int() // Only whole numbers are stored.
		}
		return n
	}

	*c = Changes{}
	var points []point
	next('{')
	for wellFormed && decoder.PeekKind() != '}' {
		metric := next('"').String()
		points = points[:0]
		for next('['); wellFormed && decoder.PeekKind() != ']'; next(']') {
			next('[')
			points = append(points, point{number(), number()})
		}
		next(']')
		(*c)[metric] = slices.Clone(points)
	}
	if !wellFormed {
		return errShape
	}
	return nil
}
