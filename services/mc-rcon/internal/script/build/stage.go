package build

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/waygate/waygate/internal/atomicfile"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
)

// stagedID returns an id made from a template's content. The server caches templates by id, so
// an id that changes with the content makes sure that it places what was checked.
func stagedID(file []byte) string {
	return fmt.Sprintf("%s:%.12x", volume.OwnNamespace, sha256.Sum256(file))
}

// unusedID returns an id that the server has not cached and nobody can guess.
func unusedID() string { return volume.OwnNamespace + ":" + randomName(24) }

func randomName(length int) string { return strings.ToLower(rand.Text()[:length]) }

// stage puts a template where the server finds it under an id in Waygate's
// namespace. The caller removes the file once the server has read it.
func stage(env *toolbox.Env, id string, file []byte) (path string, err error) {
	w, err := env.World()
	if err != nil {
		return "", err
	}
	path = filepath.Join(w.GeneratedDir(volume.OwnNamespace), strings.TrimPrefix(id, volume.OwnNamespace+":")+".nbt")
	if err := writeReadable(path, file); err != nil {
		return "", proto.Errorf(proto.NotConfigured, "Waygate hands templates to the server through the world's generated folder, and cannot write there (%w). Give its user write access to that folder.", err)
	}
	return path, nil
}

// checkStaging fails if Waygate cannot write to the world's generated folder, without which no
// undo can run.
func checkStaging(env *toolbox.Env) error {
	path, err := stage(env, unusedID(), nil)
	if err != nil {
		return err
	}
	return os.Remove(path)
}

// writeReadable writes a file and its folder so that all may read them, because the server may run
// as another user.
func writeReadable(path string, file []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, file, 0o644)
}
