package toolboxtest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"sync"
	"testing"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
)

// Contract returns a contract for a script that exists only in a test. It allows any result.
func Contract(name string, role proto.Role, properties string) []byte {
	return fmt.Appendf(nil, `{"name":%q,"role":%q,"inputSchema":{"type":"object","properties":%s,"additionalProperties":false},"outputSchema":{}}`, name, role, properties)
}

var propertiesKeyword = regexp.MustCompile(`"properties"\s*:\s*\{\s*"\w+"\s*:\s*\{`)

// outputSchemas maps the text of each schema to a function that compiles it once, since that is slow.
var outputSchemas sync.Map

// CheckResult fails the test if a result breaks its contract's output schema. Unlike
// a client, it also refuses a field that the schema does not name.
func CheckResult(tb testing.TB, contract toolbox.Contract, result any) {
	tb.Helper()
	compile, _ := outputSchemas.LoadOrStore(string(contract.OutputSchema), sync.OnceValues(func() (*proto.Schema, error) {
		return proto.CompileSchema(propertiesKeyword.ReplaceAll(contract.OutputSchema, []byte(`"additionalProperties":false,$0`)))
	}))
	schema, err := compile.(func() (*proto.Schema, error))()
	if err != nil {
		tb.Fatalf("outputSchema of %s: %v", contract.Name, err)
	}
	encoded, err := json.Marshal(result)
	if err == nil {
		err = schema.Validate(encoded)
	}
	if err != nil {
		tb.Errorf("the result of %s breaks its output schema: %v\n%.2000s", contract.Name, err, encoded)
	}
}
