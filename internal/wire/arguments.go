package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"strconv"
)

// DecodeArguments is like json.Unmarshal, but also reads 10.0 and 1e1 into an int. JSON Schema counts those
// as integers, and some clients write every number that way.
func DecodeArguments(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); !mismatch {
		return err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // Large integers then keep their digits.
	if err := decoder.Decode(&tree); err != nil {
		return err
	}
	plain, err := json.Marshal(withPlainIntegers(tree))
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, into)
}

// withPlainIntegers rewrites each whole number in a decoded document without a fraction or an exponent.
func withPlainIntegers(node any) any {
	switch node := node.(type) {
	case json.Number:
		if value, err := node.Float64(); err == nil && value == math.Trunc(value) && math.Abs(value) < 1<<53 {
			return json.Number(strconv.FormatInt(int64(value), 10))
		}
	case []any:
		for i, child := range node {
			node[i] = withPlainIntegers(child)
		}
	case map[string]any:
		for key, child := range node {
			node[key] = withPlainIntegers(child)
		}
	}
	return node
}
