// Package build holds the scripts that build, draw, list, inspect and capture, and the undo of
// builds and of the commands fill, setblock and clone.
//
// Whatever is built becomes a job: a planner makes one from a template's name, a stepBuild from
// steps, and Place from any volume. A chunkLoader force-loads the job's chunks, what it will
// replace is copied to the undo log, and the server runs a place command for each piece. The
// package writes templates to the world's generated folder, and never touches region files.
package build

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/saving"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
)

// capturedDir returns the folder of captured templates.
func capturedDir(env *toolbox.Env) string {
	return cmp.Or(env.Paths.Structures, filepath.Join(env.Paths.Data, "structures"))
}

func openLibrary(env *toolbox.Env) *volume.Library {
	w, _ := env.World() // The library's other sources work without a world.
	return volume.OpenLibrary(volume.Sources{Captured: capturedDir(env), World: w, Jar: env.Paths.Jar, Server: env.Paths.Server})
}

// lockBuilding waits until no other call, in any process, is building on this instance. Two
// builds at once would release each other's chunks and spoil each other's undo.
func lockBuilding(ctx context.Context, env *toolbox.Env) (unlock func(), err error) {
	unlock, err = saving.Lock(ctx, filepath.Join(env.Paths.Data, "build.lock"), pollInterval)
	if err != nil && ctx.Err() != nil {
		return nil, proto.Errorf(proto.Busy, "The call ended while it waited for another build, so nothing was changed. Try again.")
	}
	return unlock, err
}
