// Package benchgame is the tool that the benchmark serves both directly and through Waygate. It
// does almost no work, so that the benchmark measures the cost of the call itself.
package benchgame

import (
	"context"
	"fmt"

	"github.com/waygate/waygate/pkg/spoke"
)

// Game is the game's id.
const Game = "bench"

// The same tool has two names: one needs the read role, and the other is audited.
const (
	ReadTool  = "look"
	WriteTool = "move"
)

// These counts of items make a result of about 200 bytes, and one of about 50 KB.
const (
	SmallCount = 2
	LargeCount = 570
)

// InputSchema is the tool's input schema, which both the direct server and Waygate validate.
const InputSchema = `{"type":"object","additionalProperties":false,"required":["ticket","count"],"properties":{
	"ticket":{"type":"integer"},"count":{"type":"integer","minimum":1,"maximum":570}}}`

// Arguments are the tool's arguments.
type Arguments struct {
	// Ticket comes back in the result, so that no two calls have the same answer.
	Ticket int `json:"ticket"`
	Count  int `json:"count"`
}

// Result is the tool's result.
type Result struct {
	Ticket int    `json:"ticket"`
	Items  []Item `json:"items"`
}

// Item is one row of a result, shaped like an item in an OSRS bank.
type Item struct {
	ID        int    `json:"id"`
	Name      string `json:"name"`
	Quantity  int    `json:"quantity"`
	Container string `json:"container"`
	Noted     bool   `json:"noted"`
}

var items = func() []Item {
	items := make([]Item, LargeCount)
	for i := range items {
		items[i] = Item{ID: 4000 + i, Name: fmt.Sprintf("Rune platebody %d", i), Quantity: 37 * i, Container: "bank", Noted: i%2 == 0}
	}
	return items
}()

// Answer returns the result for arguments that meet the schema.
func Answer(in Arguments) Result { return Result{in.Ticket, items[:in.Count]} }

// NewSpoke returns a spoke with both tools.
func NewSpoke(cfg spoke.Config) *spoke.Spoke {
	// The audit quota is still charged, but is raised because one token makes all the calls.
	cfg.AuditBytesPerDay = 1 << 30
	s := spoke.New(cfg)
	for name, role := range map[string]spoke.Role{ReadTool: spoke.Read, WriteTool: spoke.Write} {
		contract := fmt.Appendf(nil, `{"name":%q,"description":"Lists items.","role":%q,"annotations":{"readOnlyHint":%t},
			"inputSchema":%s,"outputSchema":{"type":"object"}}`, name, role, role == spoke.Read, InputSchema)
		spoke.Handle(s, contract, func(_ context.Context, _ *spoke.Call, in Arguments) (Result, error) {
			return Answer(in), nil
		})
	}
	return s
}
