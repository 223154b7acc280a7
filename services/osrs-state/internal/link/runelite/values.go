package runelite

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var (
	errNotWhole = errors.New("it is not a whole number")
	errNotJSON  = errors.New("it is half written, or is not the JSON that Waygate knows")
)

// whole is an integer, which Java's writers sometimes give as 209.0.
type whole int64

// parseWhole reads a whole number from a property's value.
func parseWhole(text string) (n whole, ok bool) {
	ok = n.UnmarshalJSON([]byte(text)) == nil
	return n, ok
}

// UnmarshalJSON implements json.Unmarshaler.
func (w *whole) UnmarshalJSON(data []byte) error {
	if n, err := strconv.ParseInt(string(data), 10, 64); err == nil {
		*w = whole(n)
		return nil
	}
	n, err := strconv.ParseFloat(string(data), 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) > 1<<53 {
		return errNotWhole
	}
	*w = whole(n)
	return nil
}

// instant is a time in Unix milliseconds, or as {seconds, nanos}.
type instant struct{ at time.Time }

// UnmarshalJSON implements json.Unmarshaler. Null, or a time before 1970 or after 9999, reads as zero.
func (i *instant) UnmarshalJSON(data []byte) error {
	var ms whole
	if jsontext.Value(data).Kind() == '{' {
		var split struct {
			Seconds whole `json:"seconds"`
			Nanos   whole `json:"nanos"`
		}
		if err := json.Unmarshal(data, &split); err != nil {
			return err
		}
		ms = split.Seconds*1000 + split.Nanos/1e6
	} else if err := ms.UnmarshalJSON(data); err != nil && string(data) != "null" {
		return err
	}
	i.at = unixMilli(ms)
	return nil
}

// unixMilli converts a time in milliseconds. It returns zero for one that JSON could not hold.
func unixMilli(ms whole) time.Time {
	const year9999 = 253_370_764_800_000
	if ms <= 0 || ms > year9999 {
		return time.Time{}
	}
	return time.UnixMilli(int64(ms)).UTC()
}

// objects holds the members of a JSON object that are objects themselves. Each must be a T.
type objects[T any] map[string]T

// UnmarshalJSON implements json.Unmarshaler.
func (f *objects[T]) UnmarshalJSON(data []byte) error {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(data, &members); err != nil {
		return err
	}
	*f = objects[T]{}
	for name, raw := range members {
		var value T
		if raw.Kind() != '{' {
			continue
		}
		if err := json.Unmarshal(raw, &value); err != nil {
			return err
		}
		(*f)[name] = value
	}
	return nil
}

// decode reads JSON into a T. Members that T does not name are dropped, and the error quotes nothing.
func decode[T any](data []byte, options ...json.Options) (value T, err error) {
	if json.Unmarshal(data, &value, options...) != nil {
		return *new(T), errNotJSON
	}
	return value, nil
}

// encode writes one of this package's own values, whose types always encode.
func encode(value any) jsontext.Value {
	data, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return data
}

// member returns a JSON object with one member, for the Extra of a plugin's type.
func member[T any](name string, value T) jsontext.Value { return encode(map[string]T{name: value}) }
