package sandbox

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/safefs"
)

// makeMountPoint makes the file or folder on which a placement inside a writable mount is mounted. Bubblewrap
// would follow a link that an earlier turn left there.
func (l layout) makeMountPoint(it placement) error {
	outer, ok := l.enclosing(it.Target)
	if !ok || !outer.Writable {
		return nil
	}
	above, err := os.OpenRoot(filepath.Dir(outer.Source))
	if err != nil {
		return err
	}
	defer above.Close()
	dir, err := safefs.Enter(above, filepath.Base(outer.Source))
	if err != nil {
		return err
	}
	defer dir.Close()

	name, _, deeper := strings.Cut(strings.TrimPrefix(it.Target, outer.Target+"/"), "/")
	if !deeper && !it.isFolder() {
		return safefs.MakeFile(dir, name, nil)
	}
	made, err := safefs.MakeFolder(dir, name)
	if err != nil {
		return err
	}
	made.Close()
	if !deeper {
		return nil
	}
	// Each folder on the path is bind-mounted on itself, so that the avatar cannot rename it and
	// put another in its place.
	step := Mount{Source: filepath.Join(outer.Source, name), Target: path.Join(outer.Target, name), Writable: true}
	l[step.Target] = placement{Mount: step}
	return l.makeMountPoint(it)
}

// enclosing returns the nearest placement above target.
func (l layout) enclosing(target string) (placement, bool) {
	for above := path.Dir(target); above != "/"; above = path.Dir(above) {
		if it, ok := l[above]; ok {
			return it, true
		}
	}
	return placement{}, false
}

func (it placement) isFolder() bool {
	if it.Source == "" {
		return !it.isData
	}
	info, err := os.Stat(it.Source)
	return err == nil && info.IsDir()
}

// writableSources returns the host paths that the sandbox can write to, none of them within another.
func (l layout) writableSources() []string {
	var sources []string
	for target, it := range l {
		outer, nested := l.enclosing(target)
		counted := nested && outer.Writable && strings.HasPrefix(it.Source, outer.Source+"/")
		if it.Writable && it.Source != "" && !counted {
			sources = append(sources, it.Source)
		}
	}
	return sources
}

// chownToSandboxUser makes hostID the owner of source and all in it.
func chownToSandboxUser(source string) error {
	if err := os.Lchown(source, hostID, hostID); err != nil {
		return err
	}
	if info, err := os.Lstat(source); err != nil || !info.IsDir() {
		return err
	}
	top, err := os.OpenRoot(source)
	if err != nil {
		return err
	}
	defer top.Close()
	return safefs.Walk(top, func(entry safefs.Entry) error {
		if entry.Sys().(*syscall.Stat_t).Uid == hostID {
			return nil
		}
		return entry.Dir.Lchown(entry.Name(), hostID, hostID)
	})
}
