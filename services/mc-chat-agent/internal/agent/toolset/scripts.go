package toolset

import (
	"encoding/json"
	"fmt"
	"maps"
	"sync"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

// shortenFor returns a tool as a caller's model sees it. run_script's schema names the arguments of
// every script. A plain player, who is no operator and has only the read role, gets only the
// arguments of the scripts that they may run. That leaves a small model room for results.
func shortenFor(caller proto.Principal, tool wire.Tool) wire.Tool {
	if tool.Name == "run_script" && !caller.Player.Operator && !caller.Role.Allows(proto.Write) {
		tool.InputSchema = plainRunScriptSchema()
	}
	return tool
}

// plainRunScriptSchema names the arguments of the scripts that are not hidden from plain players.
// It allows others too, because a server can open its searches to everyone.
var plainRunScriptSchema = sync.OnceValue(func() json.RawMessage {
	type property struct {
		Type json.RawMessage `json:"type,omitempty"`
	}
	properties := map[string]property{}
	for _, contract := range proto.Contracts(setup.Game + "/scripts") {
		var script struct {
			Role        proto.Role
			Privacy     string
			InputSchema struct{ Properties map[string]property }
		}
		_ = json.Unmarshal(contract, &script) // The contracts are compiled in, and tested.
		if script.Role == proto.Read && script.Privacy != "" && script.Privacy != "hidden" {
			maps.Copy(properties, script.InputSchema.Properties)
		}
	}
	named, _ := wire.Marshal(properties) // It was decoded from JSON, so it encodes.
	return fmt.Appendf(nil, `{"type":"object","required":["name"],"properties":{"name":{"type":"string"},`+
		`"args":{"type":"object","properties":%s,"additionalProperties":true}}}`, named)
})
