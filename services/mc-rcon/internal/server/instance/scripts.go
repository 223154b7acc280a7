package instance

import (
	"context"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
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
		return i.RunCommand(ctx, env, request)
	}
	return toolbox.New(toolbox.Define(proto.Contract(setup.Game, "scripts/rcon"), rcon))
}

// Env returns what a script may use during one call.
func (i *Instance) Env(call toolbox.Call) *toolbox.Env {
	env := &toolbox.Env{
		Call:       call,
		Paths:      i.paths,
		Log:        saving.Log{Path: i.Setup.LogPath, Parser: i.Parser, OmitsRCON: !i.Setup.LogsRCON()},
		KeptParser: &i.keptParser,
		Snapshots:  i.Snapshots(),
		Privacy:    i.Privacy,
		Index:      i.Index,
	}
	env.Paths.World = i.Setup.WorldDir() // It changes with level-name.
	if i.Setup.WantsRCON() {
		env.RCON = i.console
	}
	return env
}
