package instance

import (
	"context"

	"github.com/waygate/waygate/proto"
	_ "github.com/waygate/waygate/services/mc-rcon/internal/script/live" // It registers its scripts.
	_ "github.com/waygate/waygate/services/mc-rcon/internal/script/maps" // It registers its scripts.
	"github.com/waygate/waygate/services/mc-rcon/internal/script/output"
	_ "github.com/waygate/waygate/services/mc-rcon/internal/script/players" // It registers its scripts.
	_ "github.com/waygate/waygate/services/mc-rcon/internal/script/restore" // It registers its scripts.
	_ "github.com/waygate/waygate/services/mc-rcon/internal/script/search"  // It registers its scripts.
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/setup"
)

// NewToolbox returns all the scripts of a server. i may be nil if they are only to be listed.
func NewToolbox(i *Instance) (*toolbox.Toolbox, error) {
	// The rcon script is defined here because it needs the server's command policy.
	rcon := func(ctx context.Context, env *toolbox.Env, request output.Request) (output.Page, error) {
		return i.RunCommandPaged(ctx, env, request)
	}
	return toolbox.New(toolbox.Define(proto.Contract(setup.Game, "scripts/rcon"), rcon))
}

// Env returns what a script may use during one call.
func (i *Instance) Env(call toolbox.Call) *toolbox.Env {
	env := &toolbox.Env{Call: call, Privacy: i.Privacy, Log: i.savingLog(), Paths: toolbox.Paths{
		Server:     i.Setup.Dir,
		World:      i.Setup.WorldDir(),
		Jar:        i.Setup.Jar,
		Structures: i.Setup.Structures,
		Data:       i.dataDir,
		Cache:      i.cacheDir,
	}}
	env.Snapshots = i.Snapshots()
	env.Index = i.Index
	if i.Setup.WantsRCON() {
		env.RCON = i.console
	}
	return env
}
