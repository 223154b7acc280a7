package toolbox

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// A Script is a contract and the function that implements it.
type Script struct {
	Contract
	source []byte // source is the contract's JSON, which New parses.
	run    func(ctx context.Context, env *Env, args json.RawMessage) (any, error)

	// New sets these from the contract.
	schema  *proto.Schema
	outline outline
}

// registered holds the scripts that every Toolbox has.
var registered = map[string]Script{}

// Register makes run the script whose contract is proto/tools/mc/scripts/<name>.json.
// Call it from an init function. It panics if there is no such file, or the name is taken.
func Register[In, Out any](name string, run func(context.Context, *Env, In) (Out, error)) {
	if _, taken := registered[name]; taken {
		panic("two scripts are registered as " + name)
	}
	registered[name] = Define(proto.Contract("mc", "scripts/"+name), run)
}

// Define makes a script to pass to New. The arguments have met the contract's input
// schema before they are decoded into In, and Out is the script's result.
func Define[In, Out any](contract []byte, run func(context.Context, *Env, In) (Out, error)) Script {
	return Script{source: contract, run: func(ctx context.Context, env *Env, args json.RawMessage) (any, error) {
		var in In
		if err := wire.DecodeArguments(args, &in); err != nil {
			return nil, proto.Errorf(proto.InvalidArguments, "Bad arguments: %w", err)
		}
		return run(ctx, env, in)
	}}
}

// compile parses the script's contract and its input schema.
func (s *Script) compile() (err error) {
	if s.Contract, err = parseContract(s.source); err != nil {
		return err
	}
	if s.schema, err = proto.CompileSchema(s.InputSchema); err != nil {
		return fmt.Errorf("inputSchema: %w", err)
	}
	return json.Unmarshal(s.InputSchema, &s.outline)
}
