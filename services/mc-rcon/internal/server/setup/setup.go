// Package setup reads mc-rcon's settings and the Minecraft server's own configuration files.
// From them it works out where RCON, the log and the world are, who the operators are, and
// whether players' names can be trusted.
package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/rcon"
)

// Game is the id of the game that the service serves.
const Game = "mc"

// The values of MC_CHAT_SEARCH.
const (
	ForOperators = "operators"
	ForEveryone  = "everyone"
)

const (
	propertiesName = "server.properties"
	defaultPort    = 25575
)

// Setup is mc-rcon's settings. Paths are absolute, and empty when neither set
// nor found. Its methods read the server's files afresh each time.
type Setup struct {
	Name           string `env:"MC_NAME"`
	Dir            string `env:"MC_DIR"`
	PropertiesPath string `env:"SERVER_PROPERTIES"`
	LogPath        string `env:"LOG_PATH"`
	WorldOverride  string `env:"WORLD_DIR"`
	Jar            string `env:"MINECRAFT_JAR"`
	Structures     string `env:"STRUCTURES_DIR"`

	Host     string `env:"RCON_HOST" envDefault:"localhost"`
	Port     uint16 `env:"RCON_PORT"`
	Password string `env:"RCON_PASSWORD"`

	// ProxyOnlineMode is the operator's statement of whether a proxy authenticates players. It
	// is nil if they have made none.
	ProxyOnlineMode *bool `env:"MC_PROXY_ONLINE_MODE"`

	// ChatSearch says who may ask in chat for what the game hides: ForOperators or ForEveryone.
	ChatSearch string `env:"MC_CHAT_SEARCH" envDefault:"operators"`

	Snapshots Snapshots `env:"-"` // It is parsed by itself, so that an error names its setting.

	ChatPattern   string   `env:"MC_CHAT_PATTERN"`
	ReadCommands  []string `env:"MC_READ_COMMANDS"`
	WriteCommands []string `env:"MC_WRITE_COMMANDS"`
	AdminCommands []string `env:"MC_ADMIN_COMMANDS"`
}

// Parse reads the settings. Files that they name need not exist yet.
func Parse(settings config.Settings) (*Setup, error) {
	s := &Setup{}
	if err := settings.Parse(s); err != nil {
		return nil, err
	}
	if _, _, err := net.SplitHostPort(s.Host); err == nil {
		return nil, config.Invalid("RCON_HOST", s.Host, "give only the host, and put the port in RCON_PORT")
	}
	if s.ChatSearch = strings.ToLower(s.ChatSearch); s.ChatSearch != ForOperators && s.ChatSearch != ForEveryone {
		return nil, config.Invalid("MC_CHAT_SEARCH", s.ChatSearch, fmt.Sprintf("use %s or %s", ForOperators, ForEveryone))
	}
	s.Host = strings.Trim(s.Host, "[]")
	if err := s.Snapshots.parse(settings); err != nil {
		return nil, err
	}

	if s.Dir == "" && s.PropertiesPath == "" {
		if _, err := os.Stat(propertiesName); err == nil {
			s.PropertiesPath = propertiesName
		}
	}
	if err := config.Paths(&s.Dir, &s.PropertiesPath, &s.LogPath, &s.WorldOverride, &s.Jar, &s.Structures); err != nil {
		return nil, err
	}
	if s.Dir == "" && s.PropertiesPath != "" {
		s.Dir = filepath.Dir(s.PropertiesPath)
	}
	if s.Dir != "" {
		s.PropertiesPath = cmp.Or(s.PropertiesPath, filepath.Join(s.Dir, propertiesName))
		s.LogPath = cmp.Or(s.LogPath, filepath.Join(s.Dir, "logs", "latest.log"))
	}
	return s, nil
}

// Empty reports whether nothing leads to a server, a world or a log.
func (s *Setup) Empty() bool {
	return !s.WantsRCON() && s.WorldOverride == "" && s.LogPath == ""
}

// WantsRCON reports whether there is a password, or a file that should have one.
func (s *Setup) WantsRCON() bool { return s.Password != "" || s.PropertiesPath != "" }

// RCON returns the address and password to connect with. It fails without a password from the
// settings or from server.properties, so that Waygate never connects to a server on a guess.
func (s *Setup) RCON() (rcon.Target, error) {
	port, password := s.Port, s.Password
	if port == 0 || password == "" {
		file, err := s.Properties()
		optional := password != "" && errors.Is(err, fs.ErrNotExist)
		if err != nil && !optional {
			return rcon.Target{}, proto.Errorf(proto.NotConfigured, "Cannot read the server's settings: %v. Set MC_DIR to the folder that holds server.properties, or set RCON_PORT and RCON_PASSWORD.", err)
		}
		if password == "" {
			if password, err = s.passwordFrom(file); err != nil {
				return rcon.Target{}, err
			}
		}
		if port == 0 {
			if port, err = s.portFrom(file); err != nil {
				return rcon.Target{}, err
			}
		}
	}
	return rcon.Target{Addr: net.JoinHostPort(s.Host, strconv.Itoa(int(port))), Password: password}, nil
}

func (s *Setup) passwordFrom(file Properties) (string, error) {
	switch {
	case s.PropertiesPath == "":
		return "", proto.Errorf(proto.NotConfigured, "RCON is not set up. Set MC_DIR to the Minecraft server's folder, or set RCON_PASSWORD (and RCON_HOST if the server is elsewhere).")
	case !strings.EqualFold(file["enable-rcon"], "true"):
		return "", proto.Errorf(proto.NotConfigured, "RCON is off: enable-rcon is %q in %s. Set enable-rcon=true and an rcon.password there, then restart the server.", file["enable-rcon"], s.PropertiesPath)
	case file["rcon.password"] == "":
		return "", proto.Errorf(proto.NotConfigured, "RCON is off because rcon.password is empty in %s. Set one there, then restart the server.", s.PropertiesPath)
	case strings.ContainsRune(file["rcon.password"], utf8.RuneError):
		return "", proto.Errorf(proto.NotConfigured, "rcon.password in %s has a character that is not UTF-8. Save the file as UTF-8, or set RCON_PASSWORD.", s.PropertiesPath)
	}
	return file["rcon.password"], nil
}

func (s *Setup) portFrom(file Properties) (uint16, error) {
	text := file["rcon.port"]
	if text == "" {
		return defaultPort, nil
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, proto.Errorf(proto.NotConfigured, "rcon.port is %q in %s. Use a whole number from 1 to 65535, with nothing after it.", text, s.PropertiesPath)
	}
	return uint16(port), nil
}

// WorldDir returns the world folder, or "" when none is set up.
func (s *Setup) WorldDir() string {
	if s.WorldOverride != "" || s.Dir == "" {
		return s.WorldOverride
	}
	file, _ := s.Properties() // Without the file, the game's default name is the best guess.
	name := filepath.FromSlash(cmp.Or(file["level-name"], "world"))
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}
