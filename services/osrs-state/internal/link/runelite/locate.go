package runelite

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/waygate/waygate/internal/config"
)

// Setting names RuneLite's folder, or is "off".
const Setting = "RUNELITE_DIR"

// Locate returns the folders to follow on a system such as runtime.GOOS: the one in the setting, or else every place
// where a launcher keeps one. They need not exist. The home folder comes from the settings, so that a program which
// is given none, such as a test, can find no real folder.
func Locate(settings config.Settings, system string) ([]string, error) {
	switch dir := strings.TrimSpace(settings[Setting]); {
	case strings.EqualFold(dir, "off"):
		return nil, nil
	case dir != "":
		dir, err := config.Path(dir)
		return []string{dir}, err
	}
	home := settings["HOME"]
	if system == "windows" {
		home = settings["USERPROFILE"]
	}
	if home == "" {
		return nil, nil
	}
	dirs := []string{filepath.Join(home, ".runelite")}
	if system == "windows" || system == "darwin" {
		return dirs, nil
	}
	data := settings["XDG_DATA_HOME"]
	if !filepath.IsAbs(data) {
		data = filepath.Join(home, ".local/share")
	}
	return append(dirs,
		filepath.Join(home, ".var/app/net.runelite.RuneLite/.runelite"),
		filepath.Join(data, "bolt-launcher/.runelite"),
		filepath.Join(home, ".var/app/com.adamcake.Bolt/data/bolt-launcher/.runelite"),
	), nil
}

// HasProfiles reports whether a folder has the one in which RuneLite keeps its profiles.
func HasProfiles(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, filepath.Dir(profilePath)))
	return err == nil
}
