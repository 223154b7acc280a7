package tools

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/setup"
)

// registerScripts adds list_scripts, run_script, and a tool for each script whose contract asks for one.
func (h handlers) registerScripts(s *spoke.Spoke) {
	spoke.Handle(s, proto.Contract(setup.Game, "list_scripts"), h.listScripts)
	spoke.Handle(s, proto.Contract(setup.Game, "run_script"), h.runScript)
	s.SetListedSchema("run_script", runScriptSchema(h.server.Toolbox))
	for _, script := range h.server.Toolbox.Scripts {
		if script.IsTool {
			contract, _ := wire.Marshal(script.Tool) // It was decoded from JSON, so it encodes.
			spoke.Handle(s, contract, func(ctx context.Context, call *spoke.Call, args json.RawMessage) (any, error) {
				return h.server.Toolbox.Run(ctx, h.server.Env(scriptCall{call}), script.Name, args)
			})
		}
	}
}

// runScriptSchema returns run_script's input schema, with the names and types of all
// scripts' arguments in place of the empty "properties" of args. Gemini refuses an
// object without properties, and sends only those that are named.
func runScriptSchema(scripts *toolbox.Toolbox) []byte {
	var contract wire.Tool
	_ = json.Unmarshal(proto.Contract(setup.Game, "run_script"), &contract) // Handle reports a bad contract.
	return []byte(strings.Replace(string(contract.InputSchema), `"properties": {}`, `"properties":`+string(scripts.AllProperties()), 1))
}

type scriptArgs struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

func (h handlers) runScript(ctx context.Context, call *spoke.Call, in scriptArgs) (any, error) {
	scripts := h.server.Toolbox
	script, err := scripts.Find(in.Name)
	if err != nil {
		return nil, err
	}
	// The audit log shows the arguments as the script gets them. If they cannot be
	// converted, Run reports that after it has checked the role.
	if converted, err := scripts.Convert(script, in.Args); err == nil {
		if err := call.SetAuditArguments(scriptArgs{in.Name, converted.JSON}); err != nil {
			return nil, err
		}
	}
	return scripts.Run(ctx, h.server.Env(scriptCall{call}), in.Name, in.Args)
}

type scriptList struct {
	Scripts []listedScript `json:"scripts"`
}

// listedScript is an entry of list_scripts. It has Takes in the list of all scripts, and the schemas when one is asked for.
type listedScript struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Role        proto.Role      `json:"role"`
	Takes       string          `json:"takes,omitempty"`
	Args        json.RawMessage `json:"args,omitempty"`
	Result      json.RawMessage `json:"result,omitempty"`
}

func (h handlers) listScripts(_ context.Context, call *spoke.Call, in struct{ Name string }) (list scriptList, err error) {
	if in.Name != "" {
		s, err := h.server.Toolbox.Find(in.Name)
		return scriptList{[]listedScript{{Name: s.Name, Description: s.Description, Role: s.Role, Args: s.InputSchema, Result: s.OutputSchema}}}, err
	}
	for _, s := range h.server.Toolbox.Scripts {
		// A player who is not an operator is not shown the scripts that they may not run, which would
		// only cost the model tokens.
		if h.server.Privacy.Limits(call.Principal()) && (!call.Role.Allows(s.Role) || s.Role == proto.Read && s.Privacy == toolbox.Hidden) {
			continue
		}
		list.Scripts = append(list.Scripts, listedScript{Name: s.Name, Description: wire.FirstSentence(s.Description), Role: s.Role, Takes: argumentNames(s.InputSchema)})
	}
	return list, nil
}

// argumentNames lists a schema's properties on one line, as in "x z radius?". The optional ones come last.
func argumentNames(inputSchema json.RawMessage) string {
	var schema struct {
		Required   []string
		Properties map[string]json.RawMessage
	}
	_ = json.Unmarshal(inputSchema, &schema) // The toolbox has compiled it.
	names := schema.Required
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !slices.Contains(schema.Required, name) {
			names = append(names, name+"?")
		}
	}
	return strings.Join(names, " ")
}
