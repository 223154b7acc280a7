// Package setup reads and checks the runner's settings, the portal's among them. It also knows the runner's
// folders, and finds the outside programs that it needs.
package setup

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/world"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/egress"
)

// Game is the runner's game id.
const Game = "rsbot"

// Settings are the runner's environment variables, which docs/reference/avatars.md describes.
type Settings struct {
	Checkout    string `env:"RSSDK_DIR"`
	DatabaseURL string `env:"DATABASE_URL"`
	KeyFile     string `env:"RSBOT_KEY_FILE"`

	WorldURL   string `env:"RSBOT_WORLD_URL"`
	GatewayURL string `env:"RSBOT_GATEWAY_URL"`
	SavesDir   string `env:"RSBOT_SAVES_DIR"`

	MemoryMB        int `env:"RSBOT_MEMORY_MB" envDefault:"1536"`
	Processes       int `env:"RSBOT_PROCESSES" envDefault:"1024"`
	DiskMB          int `env:"RSBOT_DISK_MB" envDefault:"512"`
	MaxAvatars      int `env:"RSBOT_MAX_AVATARS" envDefault:"100"`
	AvatarsPerOwner int `env:"RSBOT_AVATARS_PER_OWNER" envDefault:"3"`
	MaxStreams      int `env:"RSBOT_MAX_STREAMS" envDefault:"2"`
	SessionTurns    int `env:"RSBOT_SESSION_TURNS" envDefault:"30"`

	TurnPause   time.Duration `env:"RSBOT_TURN_PAUSE" envDefault:"5s"`
	TurnTimeout time.Duration `env:"RSBOT_TURN_TIMEOUT" envDefault:"30m"`
	Lease       time.Duration `env:"RSBOT_LEASE" envDefault:"30s"`

	EgressHosts      List   `env:"RSBOT_EGRESS"`
	PrivateProviders List   `env:"RSBOT_PRIVATE_PROVIDERS"`
	AnthropicURL     string `env:"RSBOT_ANTHROPIC_URL"`
	PriceList        List   `env:"RSBOT_PRICES"`

	Portal PortalSettings
}

// Setup is the checked settings, with absolute paths and parsed lists.
type Setup struct {
	Settings
	Folders
	// World is the world that the settings name. It is zero if the runner supervises its own.
	World world.Address
	// Egress lists the hosts that agents may reach. Trusted lists the private hosts that owners may name as providers.
	Egress, Trusted egress.List
	// Prices are the operator's, by the start of a model's name.
	Prices     map[string]avatar.Rates
	searchPath string
}

// Parse reads and checks the settings. Its error names every mistake in them.
func Parse(from config.Settings) (Setup, error) {
	s := Setup{Folders: FoldersOf(from), searchPath: from["PATH"]}
	if err := from.Parse(&s.Settings); err != nil {
		return s, err
	}
	s.KeyFile = cmp.Or(s.KeyFile, filepath.Join(s.top, "keys.json"))
	// The error is ignored, because the MCP front reports a mistake in its own public URL.
	if front, _ := from.PublicURL(); front != "" && from["RSBOT_MCP_URL"] == "" {
		s.Portal.MCPURL = front + "/mcp"
	}
	return s, errors.Join(
		config.Paths(&s.Checkout, &s.KeyFile, &s.SavesDir),
		config.Between("RSBOT_MEMORY_MB", s.MemoryMB, 64, 1<<20), config.Between("RSBOT_PROCESSES", s.Processes, 16, 1<<16), config.Between("RSBOT_DISK_MB", s.DiskMB, 16, 1<<20),
		config.Between("RSBOT_MAX_AVATARS", s.MaxAvatars, 0, 200), config.Between("RSBOT_AVATARS_PER_OWNER", s.AvatarsPerOwner, 1, 100),
		config.Between("RSBOT_MAX_STREAMS", s.MaxStreams, 0, 64), config.Between("RSBOT_SESSION_TURNS", s.SessionTurns, 1, 10_000),
		config.Between("RSBOT_TURN_PAUSE", s.TurnPause, 10*time.Millisecond, 24*time.Hour),
		config.Between("RSBOT_TURN_TIMEOUT", s.TurnTimeout, time.Second, 24*time.Hour), config.Between("RSBOT_LEASE", s.Lease, 6*time.Second, time.Hour),
		hosts("RSBOT_EGRESS", s.EgressHosts, &s.Egress), hosts("RSBOT_PRIVATE_PROVIDERS", s.PrivateProviders, &s.Trusted),
		s.parseWorld(), s.parsePrices(), s.checkAnthropicURL(), s.Portal.Check(),
	)
}

// Limits returns what each sandbox may use.
func (s Setup) Limits() sandbox.Limits {
	return sandbox.Limits{MemoryBytes: int64(s.MemoryMB) << 20, Processes: s.Processes, DiskBytes: int64(s.DiskMB) << 20}
}

// Supervises reports whether the runner starts the world itself.
func (s Setup) Supervises() bool { return s.World == world.Address{} }

func (s *Setup) parseWorld() (err error) {
	if s.WorldURL != "" || s.GatewayURL != "" {
		s.World, err = world.ParseAddress(s.WorldURL, s.GatewayURL)
	}
	return err
}

func (s Setup) checkAnthropicURL() error {
	// A request's path is appended to the address, so it can have no query.
	if _, ok := config.ParseWebURL(s.AnthropicURL); s.AnthropicURL != "" && !ok || strings.ContainsAny(s.AnthropicURL, "?#") {
		return errors.New("setting RSBOT_ANTHROPIC_URL is not a web address without a query: write it like https://api.anthropic.com")
	}
	return nil
}

// hosts parses a setting that lists hosts.
func hosts(setting string, entries []string, into *egress.List) (err error) {
	if *into, err = egress.ParseList(entries); err != nil {
		return fmt.Errorf("setting %s: %w", setting, err)
	}
	return nil
}

// Folders are the runner's places in the data folder.
type Folders struct {
	top string
	// Live holds all that a backup does not copy. The folders below are in it.
	Live string

	Database, Workspaces, Library, WorldState string
	// Dump is where a restore leaves the database's content, for the next start to load.
	Dump string
}

// FoldersOf returns the folders for any settings, valid or not.
func FoldersOf(from config.Settings) Folders {
	live := filepath.Join(from.DataDir(), filepath.FromSlash(datadir.AvatarsLive))
	return Folders{
		top: filepath.Dir(live), Live: live, Dump: filepath.Join(from.DataDir(), filepath.FromSlash(datadir.AvatarsDump)),
		Database: filepath.Join(live, "postgres"), Workspaces: filepath.Join(live, "workspaces"),
		Library: filepath.Join(live, "library"), WorldState: filepath.Join(live, "world"),
	}
}
