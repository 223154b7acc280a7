// Package config reads settings from the environment and from .env files.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"

	"github.com/caarlos0/env/v11"
)

// Settings holds values by name. An empty value counts as unset.
type Settings map[string]string

// Load reads the environment, then .env in the working folder, then .env in
// the data folder. The first to give a setting wins. WAYGATE_DATA is always
// set in the result, to an absolute path. Lines that are not Waygate's may have
// any syntax and encoding.
func Load() (Settings, error) {
	settings := Settings{}
	settings.fill(env.ToMap(os.Environ()))
	given := maps.Clone(settings)
	here, err := readDotenv(".env", given, nil)
	if err != nil {
		return nil, err
	}
	settings.fill(here.values)
	if settings["WAYGATE_DATA"], err = dataDir(settings["WAYGATE_DATA"]); err != nil {
		return nil, err
	}

	// References in the second file can see the environment and Waygate's settings from the first. The
	// first file's other names belong to another program, and must not hide the second file's own.
	outer := maps.Clone(settings)
	maps.DeleteFunc(outer, func(name, _ string) bool { return given[name] == "" && !isSetting(name) })
	there, err := readDotenv(filepath.Join(settings.DataDir(), ".env"), outer, settings)
	if err != nil {
		return nil, err
	}
	settings.fill(there.values)

	// A line that cannot be read matters only if its value would have been used.
	err = cmp.Or(
		here.firstMistake(func(name string) bool { return settings.uses(name) && given[name] == "" }),
		there.firstMistake(func(name string) bool { return settings.uses(name) && given[name] == "" && here.values[name] == "" }),
	)
	if err != nil {
		return nil, err
	}
	return settings, nil
}

// DataDir returns the data folder.
func (s Settings) DataDir() string { return s["WAYGATE_DATA"] }

// Parse fills the struct that into points to, from its `env` and `envDefault`
// tags. An error names the setting.
func (s Settings) Parse(into any) error {
	values := map[string]string{} // With a nil map, the library would read the process's environment.
	Settings(values).fill(s)
	err := env.ParseWithOptions(into, env.Options{Environment: values})
	bad, ok := errors.AsType[env.ParseError](err)
	if !ok {
		return err
	}
	field, _ := reflect.TypeOf(into).Elem().FieldByName(bad.Name)
	name, _, _ := strings.Cut(field.Tag.Get("env"), ",")
	return Invalid(name, s[name], expected(bad))
}

// expected says what a setting of the field's type must look like.
func expected(bad env.ParseError) string {
	switch bad.Type.String() {
	case "bool", "*bool":
		return "use 1, 0, true or false"
	case "int", "int64", "uint", "uint64":
		return "use a whole number"
	case "uint16":
		return "use a whole number up to 65535"
	case "time.Duration":
		return "use a duration such as 30s or 5m"
	default:
		return bad.Err.Error()
	}
}

// fill copies the values whose names are not set yet.
func (s Settings) fill(values map[string]string) {
	for name, value := range values {
		if s[name] == "" && value != "" {
			s[name] = value
		}
	}
}

// Path makes a path from a setting absolute. It expands a leading ~, which no
// shell has done when the path comes from a file.
func Path(path string) (string, error) {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("expand %s: %w", path, err)
		}
		path = filepath.Join(home, path[1:])
	}
	return filepath.Abs(path)
}

// Invalid returns the error for a setting's value, with the way to fix it. It shows the value, so it is not
// for a setting that is a secret. It hides a value with an @, which may be a URL with a password.
func Invalid(setting string, value any, fix string) error {
	if shown := fmt.Sprint(value); !strings.Contains(shown, "@") {
		setting += "=" + strconv.Quote(shown)
	}
	return fmt.Errorf("setting %s is not valid: %s", setting, fix)
}

// Between returns an error unless a setting's value is from least to most.
func Between[T cmp.Ordered](setting string, value, least, most T) error {
	if value < least || value > most {
		return Invalid(setting, value, fmt.Sprintf("use a value from %v to %v", least, most))
	}
	return nil
}

// Paths applies Path to each of paths that is not empty, in place.
func Paths(paths ...*string) (err error) {
	for _, path := range paths {
		if *path == "" {
			continue
		}
		if *path, err = Path(*path); err != nil {
			return err
		}
	}
	return nil
}

// dataDir returns the data folder: the one in the setting, or else the system's usual place.
func dataDir(setting string) (string, error) {
	if setting != "" {
		return Path(setting)
	}
	base, err := userDataDir()
	if err != nil {
		return "", fmt.Errorf("find the data folder: %w; set WAYGATE_DATA", err)
	}
	return filepath.Join(base, "waygate"), nil
}

func userDataDir() (string, error) {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	return Path("~/.local/share")
}
