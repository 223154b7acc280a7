package toolbox

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// A Script is a contract and the function that implements it.
type Script struct {
	Contract
	run     func(ctx context.Context, env *Env, args json.RawMessage) (any, error)
	outline outline
	// schema compiles the input schema when it is first needed, because most scripts are seldom run.
	schema func() (*proto.Schema, error)
	// invalid says what is wrong with the contract. New reports it.
	invalid error
}

// registered holds the scripts that every Toolbox has. Each contract is parsed once, on first use.
var registered = map[string]func() Script{}

// Register makes run the script whose contract is proto/tools/mc/scripts/<name>.json.
// Call it from an init function. It panics if there is no such file, or the name is taken.
func Register[In, Out any](name string, run func(context.Context, *Env, In) (Out, error)) {
	if _, taken := registered[name]; taken {
		panic("two scripts are registered as " + name)
	}
	contract := proto.Contract("mc", "scripts/"+name)
	registered[name] = sync.OnceValue(func() Script { return Define(contract, run) })
}

// Define makes a script to pass to New. The arguments have met the contract's input
// schema before they are decoded into In, and Out is the script's result.
func Define[In, Out any](contract []byte, run func(context.Context, *Env, In) (Out, error)) (s Script) {
	if s.Contract, s.invalid = parseContract(contract); s.invalid == nil {
		s.invalid = json.Unmarshal(s.InputSchema, &s.outline)
	}
	s.schema = sync.OnceValues(func() (*proto.Schema, error) { return proto.CompileSchema(s.InputSchema) })
	s.run = func(ctx context.Context, env *Env, args json.RawMessage) (any, error) {
		var in In
		if err := wire.DecodeArguments(args, &in); err != nil {
			return nil, proto.Errorf(proto.InvalidArguments, "wrong arguments: %w", err)
		}
		return run(ctx, env, in)
	}
	return s
}
