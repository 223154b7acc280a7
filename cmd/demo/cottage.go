package main

import (
	_ "embed" // cottage.json is built in.
	"fmt"
)

// cottageSteps are the steps of a cottage with a garden and a pond, as docs/guides/building.md
// shows them. It reaches from -1, -1, -1 to 13, 8, 9, and its chest is at 5, 0, 1.
//
//go:embed cottage.json
var cottageSteps string

// cottageArgs returns the arguments with which the build script puts the cottage on ground whose
// surface is just below y.
func cottageArgs(x, y, z int) string {
	return fmt.Sprintf(`{"x":%d,"y":%d,"z":%d,"steps":%s}`, x, y, z, cottageSteps)
}
