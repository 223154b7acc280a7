package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"

	"github.com/waygate/waygate/internal/spelling"
)

// Environment is the Source of a Stray that is in no file.
const Environment = "the environment"

// maxNameBytes is about twice the length of the longest setting's name. Longer names are not compared.
const maxNameBytes = 48

// Stray is a variable whose name is not one of Waygate's settings.
type Stray struct {
	// Source is the path of a .env file, or Environment.
	Source, Name string
	// Nearest is the setting that may have been meant, if any is close.
	Nearest string
}

// Strays returns every name in the files that Load reads that is not a setting,
// and then the near misses in the environment.
func (s Settings) Strays() (strays []Stray) {
	here, _ := filepath.Abs(".env") // Without a working folder there is no such file.
	for _, path := range slices.Compact([]string{here, filepath.Join(s.DataDir(), ".env")}) {
		file, _ := readDotenv(path, s, nil) // Load has already reported any error.
		names := slices.AppendSeq(slices.Collect(maps.Keys(file.values)), maps.Keys(file.mistakes))
		for _, name := range slices.Sorted(slices.Values(names)) {
			if !slices.Contains(known, name) {
				strays = append(strays, Stray{Source: path, Name: name, Nearest: nearest(name)})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env.ToMap(os.Environ()))) {
		stray := Stray{Source: Environment, Name: name, Nearest: nearest(name)}
		if !slices.Contains(known, name) && s.isNearMiss(stray) {
			strays = append(strays, stray)
		}
	}
	return strays
}

// NearMisses returns the strays that were very likely meant as settings.
func (s Settings) NearMisses() []Stray {
	return slices.DeleteFunc(s.Strays(), func(stray Stray) bool { return !s.isNearMiss(stray) })
}

// isNearMiss reports whether a name is very likely a misspelling of its nearest setting. The first word
// must match or nearly match, because it shows which program a variable belongs to. LC_NAME, API_TIMEOUT
// and WORK_DIR are each a typo or two from a setting, but belong to other programs.
func (s Settings) isNearMiss(stray Stray) bool {
	const longWord, maxTypos = 6, 2
	if !s.uses(stray.Nearest) {
		return false
	}
	name := strings.ToUpper(stray.Name)
	word, _, _ := strings.Cut(name, "_")
	wanted, _, _ := strings.Cut(stray.Nearest, "_")
	typos := spelling.Distance(name, stray.Nearest)
	switch {
	case word == "WAYGATE" || withoutUnderscores(name) == withoutUnderscores(stray.Nearest):
		return true
	case word == wanted:
		return typos <= maxTypos || isCutShort(name, stray.Nearest)
	}
	swapped := slices.Equal(slices.Sorted(slices.Values([]byte(word))), slices.Sorted(slices.Values([]byte(wanted))))
	return typos == 1 && (len(wanted) >= longWord || swapped)
}

func withoutUnderscores(name string) string { return strings.ReplaceAll(name, "_", "") }

// isCutShort reports whether name is a setting with its last word shortened, as RCON_PASS is.
func isCutShort(name, setting string) bool {
	const fewestLetters = 3
	return strings.HasPrefix(setting, name) && len(name)-strings.LastIndex(setting, "_") > fewestLetters
}

// nearest returns the setting that name may be a misspelling of, or "". It allows a typo for every four letters, a
// shortened last word, or an extra or missing WAYGATE_ prefix.
func nearest(name string) (best string) {
	if len(name) > maxNameBytes {
		return ""
	}
	name = strings.ToUpper(name)
	if bare := strings.TrimPrefix(name, "WAYGATE_"); isSetting(bare) {
		return bare
	}
	fewest := len(name)/4 + 1
	for _, setting := range known {
		typos := spelling.Distance(name, setting)
		if isCutShort(name, setting) {
			typos = 1
		}
		if typos < fewest {
			best, fewest = setting, typos
		}
	}
	if best == "" && slices.Contains(known, "WAYGATE_"+name) {
		return "WAYGATE_" + name
	}
	return best
}
