package wire

import (
	"bytes"
	"slices"
	"testing"
)

// A running Waygate relies on this test, and does not check these schemas.
func TestTheBuiltInSchemasAreGood(t *testing.T) {
	tools := builtInContracts()
	for _, tool := range tools {
		if err := tool.checkSchemas(); err != nil {
			t.Errorf("%s: %v", tool.Name, err)
		}
	}
	for _, name := range []string{"ge_price", "undo_build"} {
		if !slices.ContainsFunc(tools, func(tool Tool) bool { return tool.Name == name }) {
			t.Errorf("%s was not checked", name)
		}
	}
}

func TestAChangedBuiltInSchemaIsCheckedEveryTime(t *testing.T) {
	good := builtInManifests()["osrs"].Tools[0]
	misspelt := func(schema []byte) []byte { return bytes.Replace(schema, []byte(`"string"`), []byte(`"strnig"`), 1) }
	input, output, cut := good, good, good
	input.InputSchema, output.OutputSchema, cut.InputSchema = misspelt(good.InputSchema), misspelt(good.OutputSchema), good.InputSchema[1:]
	for name, tool := range map[string]Tool{"input": input, "output": output, "cut": cut} {
		for range 2 {
			if tool.Check("osrs") == nil {
				t.Errorf("the bad %s schema passed", name)
			}
		}
	}
}
