package proto_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/waygate/waygate/proto"
)

func TestOnlyNumbersThatNoFloatNeedsAreRefused(t *testing.T) {
	schema, err := proto.CompileSchema([]byte(`{"type":"object"}`))
	if err != nil {
		t.Fatal(err)
	}
	for number, valid := range map[string]bool{
		strconv.FormatFloat(-math.MaxFloat64, 'f', -1, 64):            true,
		strconv.FormatFloat(math.SmallestNonzeroFloat64, 'f', -1, 64): true,
		"5E-0324":                       true,
		"1E-1000":                       false,
		"0." + strings.Repeat("9", 399): false,
	} {
		if err := schema.Validate([]byte(`{"a":[{"b":` + number + `}]}`)); (err == nil) != valid {
			t.Errorf("%.20s: %v", number, err)
		}
	}
}

func TestABoundSaysWhichSideIsAllowed(t *testing.T) {
	schema, err := proto.CompileSchema([]byte(`{"minimum": 1, "maximum": 9, "maxLength": 2}`))
	if err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]string{`0`: "want at least 1", `10`: "want at most 9", `"abc"`: "want at most 2"} {
		if err := schema.Validate([]byte(value)); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", value, err, want)
		}
	}
}
