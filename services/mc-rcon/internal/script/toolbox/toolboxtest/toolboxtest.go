// Package toolboxtest runs scripts in tests, without a hub. It checks every result
// against the output schema in the script's contract.
package toolboxtest

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
)

// A Caller runs scripts, and records what they send besides their result.
type Caller struct {
	toolbox.LocalCall
	Paths     toolbox.Paths
	RCON      toolbox.RCON
	Log       saving.Log
	Index     *index.Index // Index is nil unless a test sets it.
	Snapshots toolbox.Snapshots

	tb    testing.TB
	tools *toolbox.Toolbox
}

// New returns a caller with the write role, an empty data folder and no RCON. It can
// run the extra scripts, and those that the test's package and its imports register.
func New(tb testing.TB, worldDir string, extra ...toolbox.Script) *Caller {
	tb.Helper()
	tools, err := toolbox.New(extra...)
	if err != nil {
		tb.Fatal(err)
	}
	call := toolbox.LocalCall{Principal: proto.Principal{Kind: proto.KindToken, Caller: "test", Role: proto.Write}}
	return &Caller{LocalCall: call, Paths: toolbox.Paths{World: worldDir, Data: testenv.TempDir(tb)}, tb: tb, tools: tools}
}

// Try runs a script, and returns its result or its error.
func (c *Caller) Try(ctx context.Context, name, args string) (any, error) {
	c.tb.Helper()
	result, err := c.tools.Run(ctx, &toolbox.Env{Call: c, Paths: c.Paths, Index: c.Index, RCON: c.RCON, Log: c.Log, Snapshots: c.Snapshots}, name, json.RawMessage(args))
	if _, timed := c.tb.(*testing.B); err == nil && !timed {
		script, _ := c.tools.Find(name) // Run has found it.
		CheckResult(c.tb, script.Contract, result)
	}
	return result, err
}

// Run runs a script that must succeed, and decodes its result as a client would.
func Run[Out any](c *Caller, name, args string) (out Out) {
	c.tb.Helper()
	result, err := c.Try(c.tb.Context(), name, args)
	if err != nil {
		c.tb.Fatalf("%s %s: %v", name, args, err)
	}
	encoded, err := json.Marshal(result)
	if err == nil {
		err = json.Unmarshal(encoded, &out)
	}
	if err != nil {
		c.tb.Fatal(err)
	}
	return out
}

// Fails runs a script that must fail with the code, and with text in its message.
func (c *Caller) Fails(name, args string, code proto.Code, text string) {
	c.tb.Helper()
	_, err := c.Try(c.tb.Context(), name, args)
	if proto.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		c.tb.Errorf("%s %s: got %s: %v; want %s with %q", name, args, proto.CodeOf(err), err, code, text)
	}
}
