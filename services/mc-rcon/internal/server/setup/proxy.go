package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v4"
)

// proxy describes a proxy, such as Velocity, that logs players in for the server.
type proxy struct {
	name string
	path string // path is the file that turns the proxy on.
	// offlineSetting, if set, names the setting of Paper's which says that the proxy is in offline mode.
	offlineSetting string
	// condition is what must hold for the proxy's logins to prove who a player is.
	condition string
}

const (
	velocityCondition = `velocity.toml has online-mode = true and player-info-forwarding-mode = "modern"`
	bungeeCondition   = "the proxy is in online mode, and a firewall or BungeeGuard keeps everyone else from this server's port"
)

// paperSettings is the part of config/paper-global.yml that is about proxies.
type paperSettings struct {
	Proxies struct {
		Velocity struct {
			Enabled    bool   `yaml:"enabled"`
			OnlineMode *bool  `yaml:"online-mode"` // It defaults to true.
			Secret     string `yaml:"secret"`
		} `yaml:"velocity"`
		BungeeCord struct {
			OnlineMode *bool `yaml:"online-mode"` // It defaults to true.
		} `yaml:"bungee-cord"`
	} `yaml:"proxies"`
}

// spigotSettings is the part of spigot.yml that is about proxies.
type spigotSettings struct {
	Settings struct {
		BungeeCord bool `yaml:"bungeecord"`
	} `yaml:"settings"`
}

// fabricProxySettings is a part of config/FabricProxy-Lite.toml, which that mod writes at each start.
type fabricProxySettings struct {
	Secret string `toml:"secret"`
}

// findProxy returns the proxy that the server's files name, or nil.
func (s *Setup) findProxy() (*proxy, error) {
	var (
		paper      paperSettings
		spigot     spigotSettings
		fabric     fabricProxySettings
		paperPath  = filepath.Join(s.Dir, "config", "paper-global.yml")
		spigotPath = filepath.Join(s.Dir, "spigot.yml")
		fabricPath = filepath.Join(s.Dir, "config", "FabricProxy-Lite.toml")
	)
	_, paperErr := readSettings(paperPath, yaml.Unmarshal, &paper)
	_, spigotErr := readSettings(spigotPath, yaml.Unmarshal, &spigot)
	hasFabricProxy, fabricErr := readSettings(fabricPath, toml.Unmarshal, &fabric)
	if err := errors.Join(paperErr, spigotErr, fabricErr); err != nil {
		return nil, err
	}

	offline := func(key string, onlineMode *bool) string {
		if onlineMode == nil || *onlineMode {
			return ""
		}
		return key + " in " + paperPath
	}
	switch velocity := paper.Proxies.Velocity; {
	case spigot.Settings.BungeeCord: // This is checked first, because it has no secret and so is the weakest.
		return &proxy{
			name: "BungeeCord or Velocity's legacy forwarding", path: spigotPath, condition: bungeeCondition,
			offlineSetting: offline("proxies.bungee-cord.online-mode", paper.Proxies.BungeeCord.OnlineMode),
		}, nil
	case velocity.Enabled:
		return &proxy{
			name: "Velocity", path: paperPath, condition: modernForwarding(velocity.Secret, "PAPER_VELOCITY_SECRET"),
			offlineSetting: offline("proxies.velocity.online-mode", velocity.OnlineMode),
		}, nil
	case hasFabricProxy:
		return &proxy{
			name: "FabricProxy-Lite", path: fabricPath, condition: modernForwarding(fabric.Secret, "FABRIC_PROXY_SECRET or FABRIC_PROXY_SECRET_FILE"),
		}, nil
	}
	return nil, nil
}

// modernForwarding returns the condition for Velocity's modern forwarding. A secret
// that is not in the file may be in the server's environment, which Waygate cannot see.
func modernForwarding(secret, variables string) string {
	if secret != "" {
		return velocityCondition
	}
	return velocityCondition + ", and this server gets the forwarding secret from " + variables + ", as that file has none"
}

// readSettings decodes a YAML or TOML file, and reports whether the file exists.
func readSettings(path string, unmarshal func([]byte, any) error, into any) (exists bool, err error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return true, err
	}
	err = unmarshal([]byte(text), into)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return true, fmt.Errorf("%s: line %d: %w", path, line, err)
	} else if err != nil {
		return true, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}
