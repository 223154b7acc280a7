package setup

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"
	"go.yaml.in/yaml/v4"

	"github.com/waygate/waygate/internal/textfile"
)

const maxFileSize = 1 << 20

// readText reads one of the server's files. Bytes that are not UTF-8 become U+FFFD, because the
// server runs with such a file, and they are usually in a message that Waygate does not use.
func readText(path string) (string, error) {
	text, err := textfile.Read(path, maxFileSize)
	return strings.ToValidUTF8(text, "\uFFFD"), err
}

// Properties is the content of server.properties.
type Properties map[string]string

// Properties reads server.properties. It is empty when no such file is set up.
func (s *Setup) Properties() (Properties, error) {
	if s.PropertiesPath == "" {
		return Properties{}, nil
	}
	text, err := readText(s.PropertiesPath)
	if err != nil {
		return nil, err
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	file, err := loader.LoadBytes([]byte(joinSurrogates(text) + "\n"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.PropertiesPath, err)
	}
	return file.Map(), nil
}

var surrogatePair = regexp.MustCompile(`\\\\|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})`)

// joinSurrogates replaces each pair of \u escapes, in which Java saves an emoji, with the
// character itself. The properties library would decode the halves separately. The pattern
// also matches an escaped backslash, only so that it is skipped.
func joinSurrogates(text string) string {
	return surrogatePair.ReplaceAllStringFunc(text, func(escapes string) string {
		var high, low rune
		if _, err := fmt.Sscanf(escapes, `\u%4x\u%4x`, &high, &low); err != nil {
			return escapes
		}
		return string(utf16.DecodeRune(high, low))
	})
}

// spigotCommands is the part of spigot.yml that is about what commands log.
type spigotCommands struct {
	Commands struct {
		// Despite the key's name, this silences every sender but the console.
		Silent bool `yaml:"silent-commandblock-console"`
	} `yaml:"commands"`
}

// LogsRCON reports whether the server's settings let it log the feedback of commands sent over
// RCON.
func (s *Setup) LogsRCON() bool {
	file, _ := s.Properties() // Without the file, the game's default is the best guess.
	if broadcast, set := file["broadcast-rcon-to-ops"]; set && !strings.EqualFold(broadcast, "true") {
		return false
	}
	if s.Dir == "" {
		return true
	}
	var spigot spigotCommands
	_, err := readSettings(filepath.Join(s.Dir, "spigot.yml"), yaml.Unmarshal, &spigot)
	return err == nil && !spigot.Commands.Silent
}
