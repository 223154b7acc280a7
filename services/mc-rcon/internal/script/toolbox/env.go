package toolbox

import (
	"context"
	"sync/atomic"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/privacy"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
)

// RCON runs one command with the server's full permissions and returns its output.
type RCON interface {
	Run(ctx context.Context, command string) (string, error)
}

// Paths are the files and folders that scripts use. An empty one is not set.
type Paths struct {
	Server     string // Server is the server folder.
	World      string // World is the world folder.
	Jar        string // Jar is MINECRAFT_JAR. Without it, scripts look under Server.
	Structures string // Structures is STRUCTURES_DIR. Without it, scripts use a folder in Data.
	Data       string // Data is this instance's folder, which scripts create when they need it.
	Cache      string // Cache is this instance's cache folder. Without it, nothing is cached.
}

// Env is all that one run of a script may use: its caller, the server and the files.
type Env struct {
	Call
	Paths Paths
	// RCON is nil when it is not set up. Scripts send commands with Command.
	RCON RCON
	// Log is where Saver learns whether saving is turned off.
	Log saving.Log
	// KeptParser holds the log's parser between calls. Without it, each call reads the server's jar.
	KeptParser *atomic.Pointer[gamelog.Parser]
	// Snapshots is where the world's snapshots are kept.
	Snapshots Snapshots
	// Privacy decides what a player in chat may learn.
	Privacy privacy.Guard
	// Index answers questions about the whole world. A nil one reads the files each time.
	Index *index.Index
}

// Command runs a command on the server. No command policy applies, so a script
// must validate whatever it puts into the command.
func (e *Env) Command(ctx context.Context, command string) (string, error) {
	if e.RCON == nil {
		return "", proto.Errorf(proto.NotConfigured, "This script needs RCON. Set enable-rcon=true and rcon.password in server.properties, restart the server, and set MC_DIR to its folder (or set RCON_PASSWORD).")
	}
	return e.RCON.Run(ctx, command)
}

// World opens the world's files without asking the server to save. Most scripts want FreshWorld.
func (e *Env) World() (*world.World, error) {
	if e.Paths.World == "" {
		return nil, proto.Errorf(proto.NotConfigured, "This script reads the world's files. Set MC_DIR to the server folder, or WORLD_DIR to the world folder.")
	}
	w, err := world.Open(e.Paths.World)
	if err != nil {
		return nil, proto.Errorf(proto.NotConfigured, "%w", err)
	}
	return w, nil
}

// Dimension opens one dimension's files without asking the server to save. An empty name means the overworld.
func (e *Env) Dimension(name string) (*world.Dimension, error) {
	w, err := e.World()
	if err != nil {
		return nil, err
	}
	return w.Dimension(name)
}
