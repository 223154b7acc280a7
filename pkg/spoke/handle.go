package spoke

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// endpoint is a tool or a resource, with its types erased.
type endpoint struct {
	endpointKey
	role     Role
	timeout  time.Duration
	readOnly bool
	// input returns the input schema. It is nil for a resource without parameters.
	input  func() (*proto.Schema, error)
	handle func(ctx context.Context, call *Call, arguments []byte) (any, error)
}

type endpointKey struct {
	family wire.Family
	name   string
}

// Handle serves the tool that a JSON contract describes. Run reports a contract
// that is not valid.
//
// The handler gets only calls whose role and arguments meet the contract, once [proto.Schema.Convert] has
// converted them. It may be called concurrently. Its context ends at the call's deadline, or when the
// caller cancels. Its result must encode as a JSON object.
func Handle[In, Out any](s *Spoke, contract []byte, handler func(ctx context.Context, call *Call, in In) (Out, error)) {
	tool, err := parseContract(s.cfg.Game, contract)
	if err != nil {
		s.mistakes = append(s.mistakes, err)
		return
	}
	s.manifest.Tools = append(s.manifest.Tools, tool)
	s.add(&endpoint{
		endpointKey: endpointKey{wire.Calls, tool.Name},
		role:        tool.Role,
		timeout:     tool.Timeout(),
		readOnly:    tool.ReadOnly(),
		input:       compileAtFirstUse(tool.InputSchema),
		handle:      decoding(handler),
	})
}

// decoding wraps a typed handler in one that takes its arguments as JSON.
func decoding[In, Out any](handler func(context.Context, *Call, In) (Out, error)) func(context.Context, *Call, []byte) (any, error) {
	return func(ctx context.Context, call *Call, arguments []byte) (any, error) {
		var in In
		if err := wire.DecodeArguments(arguments, &in); err != nil {
			return nil, undecodable(err)
		}
		return handler(ctx, call, in)
	}
}

// SetListedSchema shows clients another input schema for a tool that [Handle] has
// added. Calls are still checked against the contract's. It is for a tool that
// takes a free-form object and checks it itself, since some models can send only
// the properties that a schema names.
func (s *Spoke) SetListedSchema(tool string, inputSchema []byte) {
	i := slices.IndexFunc(s.manifest.Tools, func(t wire.Tool) bool { return t.Name == tool })
	if i < 0 {
		s.mistakes = append(s.mistakes, fmt.Errorf("SetListedSchema: there is no tool %q", tool))
		return
	}
	s.manifest.Tools[i].InputSchema = inputSchema
}

func parseContract(game string, contract []byte) (tool wire.Tool, err error) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(contract, []byte("\ufeff"))))
	decoder.DisallowUnknownFields() // A misspelt key would otherwise be ignored.
	if err := decoder.Decode(&tool); err != nil {
		return tool, fmt.Errorf("contract %q: %w", tool.Name, err)
	}
	return tool, tool.Check(game)
}

// compileAtFirstUse puts off compiling a schema that has been checked, since many tools are never called.
func compileAtFirstUse(schema []byte) func() (*proto.Schema, error) {
	return sync.OnceValues(func() (*proto.Schema, error) { return proto.CompileSchema(schema) })
}

// undecodable explains arguments that meet the schema and still do not fit the
// handler's type, such as 1e30 for an int.
func undecodable(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Errorf(InvalidArguments, "%s: %.80s is not a plain %s", mismatch.Field, mismatch.Value, mismatch.Type.Kind())
	}
	return Errorf(InvalidArguments, "cannot read the arguments: %w", err)
}

func (s *Spoke) add(e *endpoint) { s.endpoints[e.endpointKey] = e }
