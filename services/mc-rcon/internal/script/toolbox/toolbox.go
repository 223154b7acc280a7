// Package toolbox holds and runs Minecraft scripts.
//
// A script is a JSON contract in proto/tools/mc/scripts and a typed Go function, which
// [Register] joins. The function gets an [Env], through which it reaches the server and
// the world's files. run_script, a script's own tool and `waygate script` all end in
// [Toolbox.Run], so the checks of role, privacy and arguments are the same for each.
package toolbox

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/spelling"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/edit"
)

// A Toolbox is the scripts of one Minecraft server. It is safe for concurrent use.
type Toolbox struct {
	// Scripts is sorted by name, and must not be changed.
	Scripts []Script
	// arguments has every script's argument names, each with the types that it is given.
	arguments map[string][]outline
}

// New returns a toolbox of the registered scripts and the extra ones. It fails on a
// contract that it cannot read, and on a repeated name. A faulty input schema fails at its script's first run.
func New(extra ...Script) (*Toolbox, error) {
	t := &Toolbox{Scripts: slices.Clone(extra), arguments: map[string][]outline{}}
	for _, script := range registered {
		t.Scripts = append(t.Scripts, script())
	}
	slices.SortFunc(t.Scripts, func(a, b Script) int { return strings.Compare(a.Name, b.Name) })
	for i, script := range t.Scripts {
		if script.invalid != nil {
			return nil, fmt.Errorf("contract of the script %q: %w", script.Name, script.invalid)
		}
		if i > 0 && t.Scripts[i-1].Name == script.Name {
			return nil, fmt.Errorf("two scripts are named %s", script.Name)
		}
		t.addArguments(script)
	}
	return t, nil
}

// Find returns the script of that name, or a NotFound error that lists them all.
func (t *Toolbox) Find(name string) (Script, error) {
	var names []string
	for _, script := range t.Scripts {
		if script.Name == name {
			return script, nil
		}
		names = append(names, script.Name)
	}
	advice := "The scripts are: " + strings.Join(names, ", ") + "."
	if nearest := spelling.Nearest(name, names); nearest != "" {
		advice = "Did you mean " + nearest + "? " + advice
	}
	return Script{}, proto.Errorf(proto.NotFound, "There is no script named %.80q. %s", name, advice)
}

// Run runs the named script. It first checks the caller's role, then the script's
// privacy, and then the arguments. env must be made for this run alone.
func (t *Toolbox) Run(ctx context.Context, env *Env, name string, args json.RawMessage) (any, error) {
	script, err := t.Find(name)
	if err != nil {
		return nil, err
	}
	converted, invalid := t.Convert(script, args)
	env.Call = &scriptCall{Call: env.Call, args: converted}
	if who := env.Who(); invalid != nil && !who.Role.Allows(script.Role) && who.MayRequest(script.Role) {
		return nil, invalid // No admin is asked to approve a call that would fail.
	}
	if err := env.Require(ctx, script.Role); err != nil {
		return nil, err
	}
	if err := env.Privacy.Check(env.Call, script.Role, scopes[script.Privacy]); err != nil {
		return nil, err
	}
	if invalid != nil {
		return nil, invalid
	}
	if script.Role != proto.Read && !script.TracksChanges {
		defer env.Saver().Track(context.WithoutCancel(ctx), func() (bool, []edit.Change) { return true, edit.Within() })
	}
	return script.run(ctx, env, converted.JSON)
}
