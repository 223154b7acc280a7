// Package instance puts together the parts that serve one Minecraft server: its
// settings, its console, the command policy and the scripts. The tools, the status
// monitor and `waygate script` all work through an [Instance].
package instance

import (
	"context"
	"path/filepath"
	"sync/atomic"

	"github.com/waygate/waygate/internal/mcname"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/policy"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/privacy"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/output"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/setup"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
)

// Instance is one Minecraft server. It is safe for concurrent use.
type Instance struct {
	Addr   wire.Address
	Setup  *setup.Setup
	Parser gamelog.Parser
	// RCON and Game apply no policy. A caller's own commands go through RunCommand.
	RCON *rcon.Client
	Game game.Server
	// Output keeps long outputs for their later pages.
	Output output.Pager
	// Privacy decides what a player in chat may learn.
	Privacy privacy.Guard
	// Toolbox holds the scripts. Env makes what it needs to run one.
	Toolbox *toolbox.Toolbox
	// Index makes searches of the world quick.
	Index *index.Index

	console    *game.Console
	policy     *policy.Policy
	paths      toolbox.Paths
	keptParser atomic.Pointer[gamelog.Parser]
}

// Open checks the settings and returns the server that they describe. It does not contact the server.
func Open(env service.Env) (*Instance, error) {
	s, err := setup.Parse(env.Settings)
	if err != nil {
		return nil, err
	}
	name, err := mcname.Instance(s.Name, env.Identity.Instance)
	if err != nil {
		return nil, err
	}
	i := &Instance{
		Addr:    wire.Address{Game: setup.Game, Instance: name, Service: env.Name},
		Setup:   s,
		RCON:    rcon.New(s.RCON),
		policy:  policy.New(policy.Lists{Read: s.ReadCommands, Write: s.WriteCommands, Admin: s.AdminCommands}),
		Privacy: privacy.Guard{SearchForEveryone: s.ChatSearch == setup.ForEveryone},
		paths: toolbox.Paths{
			Server:     s.Dir,
			Jar:        s.Jar,
			Structures: s.Structures,
			Data:       filepath.Join(env.Settings.DataDir(), setup.Game, name),
			Cache:      filepath.Join(env.Settings.DataDir(), "cache", setup.Game, name),
		},
	}
	i.Index = &index.Index{Dir: i.paths.Cache, Logger: env.Logger}
	i.RCON.Pause = setup.NewAutoPause(s)
	i.console = game.NewConsole(i.RCON)
	i.Game = i.console.Run
	if i.Parser, err = gamelog.NewParser(s.ChatPattern); err != nil {
		return nil, err
	}
	if i.Toolbox, err = NewToolbox(i); err != nil {
		return nil, err
	}
	return i, nil
}

// MaintainIndex keeps the world's index up to date until ctx ends.
func (i *Instance) MaintainIndex(ctx context.Context) error {
	i.Index.Maintain(ctx, i.Setup.WorldDir)
	return nil
}

// Close closes the RCON connection.
func (i *Instance) Close() { i.RCON.Close() }

// RepairSaving turns saving back on if Waygate was cut off after its own save-off. It runs until ctx ends.
func (i *Instance) RepairSaving(ctx context.Context) error { return i.Env(nil).Saver().Repair(ctx) }

// Snapshots returns the server's snapshot store. Each server has a folder of its own, so that
// several can share MC_SNAPSHOT_DIR without pruning each other's snapshots.
func (i *Instance) Snapshots() toolbox.Snapshots {
	const gigabyte = 1e9
	settings := i.Setup.Snapshots
	return toolbox.Snapshots{
		Store: snapshot.Store{Dir: filepath.Join(settings.Dir, i.Addr.Instance), MaxBytes: int64(settings.MaxGB * gigabyte)},
		Every: settings.Every,
	}
}
