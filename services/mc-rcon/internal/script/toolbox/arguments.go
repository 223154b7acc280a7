package toolbox

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

// A Coordinate is a block coordinate in a script's arguments. Its schema has the type
// "number", so a player's exact position is accepted and means the block that they are in.
type Coordinate int

// UnmarshalJSON rounds down.
func (c *Coordinate) UnmarshalJSON(data []byte) error {
	var exact float64
	err := json.Unmarshal(data, &exact)
	*c = Coordinate(math.Floor(exact))
	return err
}

// Corners are the arguments that give a box in a dimension.
type Corners struct {
	X1        *Coordinate `json:"x1"`
	Y1        *Coordinate `json:"y1"`
	Z1        *Coordinate `json:"z1"`
	X2        *Coordinate `json:"x2"`
	Y2        *Coordinate `json:"y2"`
	Z2        *Coordinate `json:"z2"`
	Dimension string      `json:"dimension"`
}

// Box returns the box between the corners. X1, Z1, X2 and Z2 must be set. Unless both y values are, the
// box has every height.
func (c Corners) Box() world.Box {
	first, second := world.Pos{X: int(*c.X1), Y: world.MinY, Z: int(*c.Z1)}, world.Pos{X: int(*c.X2), Y: world.MaxY, Z: int(*c.Z2)}
	if c.Y1 != nil && c.Y2 != nil {
		first.Y, second.Y = int(*c.Y1), int(*c.Y2)
	}
	return world.Between(first, second)
}

// Convert returns a script's arguments as Run would pass them to it. Empty args mean no arguments.
func (t *Toolbox) Convert(script Script, args json.RawMessage) (proto.Arguments, error) {
	schema, err := script.schema()
	if err != nil {
		return proto.Arguments{}, fmt.Errorf("contract of the script %q: inputSchema: %w", script.Name, err)
	}
	converted, err := schema.Convert(t.dropForeignBlanks(script, args))
	if err != nil {
		return converted, proto.Errorf(proto.CodeOf(err), "wrong arguments for %s: %w", script.Name, err)
	}
	return converted, nil
}

// dropForeignBlanks removes each null or "" that is given for an argument of another
// script. run_script lists the arguments of all scripts, and some clients fill in every one.
func (t *Toolbox) dropForeignBlanks(script Script, args json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if proto.CheckSize(args) != nil || json.Unmarshal(args, &fields) != nil {
		return args
	}
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
		_, own := script.outline.Properties[name]
		return !own && t.arguments[name] != nil && (string(value) == "null" || string(value) == `""`)
	})
	args, _ = wire.Marshal(fields) // It was just decoded from JSON, so it encodes.
	return args
}

// outline is a JSON Schema cut down to its names and types.
type outline struct {
	Type       json.RawMessage    `json:"type,omitempty"`
	Items      *outline           `json:"items,omitempty"`
	Properties map[string]outline `json:"properties,omitempty"`
	AnyOf      []outline          `json:"anyOf,omitempty"`
}

// addArguments records the types of a script's arguments for AllProperties.
func (t *Toolbox) addArguments(script Script) {
	for name, form := range script.outline.Properties {
		if string(form.Type) == `"integer"` {
			// An integer is listed as a number, so that it shares one form with a coordinate of the
			// same name.
			form.Type = json.RawMessage(`"number"`)
		}
		if !slices.ContainsFunc(t.arguments[name], func(other outline) bool { return reflect.DeepEqual(other, form) }) {
			t.arguments[name] = append(t.arguments[name], form)
		}
	}
}

// AllProperties returns the "properties" of a schema that fits the arguments of every script.
func (t *Toolbox) AllProperties() json.RawMessage {
	properties := map[string]outline{}
	for name, forms := range t.arguments {
		if properties[name] = forms[0]; len(forms) > 1 {
			properties[name] = outline{AnyOf: forms}
		}
	}
	encoded, _ := wire.Marshal(properties) // It was decoded from JSON, so it encodes.
	return encoded
}
