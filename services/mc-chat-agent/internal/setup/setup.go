// Package setup reads and checks the chat agent's settings.
package setup

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/mcname"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/memory"
)

// Game is the id of the game that the agent serves.
const Game = "mc"

// The values of AI_REPLY_TO.
const (
	ToEveryone = "everyone"
	ToAsker    = "asker"
)

// Setup is the agent's settings. Paths are absolute.
type Setup struct {
	Instance string `env:"MC_NAME"`
	Enabled  bool   `env:"AI_CHAT_ENABLED"`
	Prefix   string `env:"AI_PREFIX" envDefault:"ai "`
	ReplyTo  string `env:"AI_REPLY_TO" envDefault:"everyone"`

	API string `env:"AI_API"`
	// APIKey and BaseURL come from the settings that KeySetting and URLSetting name.
	APIKey, BaseURL        string
	KeySetting, URLSetting string
	// ContextTokens is the size of the model's context. Zero leaves it to the API to refuse a long request.
	ContextTokens int `env:"AI_CONTEXT_TOKENS"`

	Model       string        `env:"AI_MODEL"`
	MaxContext  int           `env:"AI_MAX_CONTEXT" envDefault:"10"`
	MaxTokens   int64         `env:"AI_MAX_TOKENS" envDefault:"4096"` // Thinking counts against it.
	Timeout     time.Duration `env:"AI_TIMEOUT" envDefault:"3m"`
	Prompt      string        `env:"AI_SYSTEM_PROMPT"`
	PromptExtra string        `env:"AI_SYSTEM_PROMPT_EXTRA"`

	PlayerRole proto.Role `env:"AI_PLAYER_ROLE" envDefault:"read"`
	OpRole     proto.Role `env:"AI_OP_ROLE" envDefault:"write"`
	ExtraTools []string   `env:"AI_EXTRA_TOOLS"`

	PerMinute   int   `env:"AI_QUESTIONS_PER_MINUTE" envDefault:"6"`
	DailyTokens int64 `env:"AI_DAILY_TOKENS" envDefault:"1000000"`
	// PlayerShare is the percentage of DailyTokens that one player may spend.
	PlayerShare int64 `env:"AI_PLAYER_SHARE" envDefault:"20"`

	MemoryEnabled  bool   `env:"AI_MEMORY_ENABLED" envDefault:"1"`
	ServerPath     string `env:"SERVER_MEMORY_PATH"`
	CapabilityPath string `env:"CAPABILITY_MEMORY_PATH"`
	NotesDir       string

	// LogPath is only reported: mc-rcon reads the log, perhaps on another machine.
	LogPath string `env:"LOG_PATH"`
}

// Parse reads the settings. joinedAs is the hub user's instance, if it has one.
func Parse(settings config.Settings, joinedAs string) (*Setup, error) {
	s := &Setup{}
	if err := settings.Parse(s); err != nil {
		return nil, err
	}
	var err error
	if s.Instance, err = mcname.Instance(s.Instance, joinedAs); err != nil {
		return nil, err
	}
	if joinedAs != "" && s.Instance != joinedAs {
		return nil, fmt.Errorf("MC_NAME is %q, but NATS_URL was made for the instance %q; unset MC_NAME, or run `waygate join mc-chat-agent --instance %[1]s`", s.Instance, joinedAs)
	}
	err = errors.Join(s.checkAPI(settings), s.checkChat(), s.checkLimits(), s.checkRoles(), s.checkExtraTools(), s.findFiles(settings))
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Memory returns the memory files.
func (s *Setup) Memory() memory.Files {
	return memory.Files{Server: s.ServerPath, Capability: s.CapabilityPath, NotesDir: s.NotesDir}
}

func (s *Setup) checkChat() error {
	if strings.TrimSpace(s.Prefix) == "" {
		return config.Invalid("AI_PREFIX", s.Prefix, "use a word or a sign, such as ai or !")
	}
	if s.ReplyTo != ToEveryone && s.ReplyTo != ToAsker {
		return config.Invalid("AI_REPLY_TO", s.ReplyTo, "use everyone or asker")
	}
	return nil
}

func (s *Setup) checkLimits() error {
	return errors.Join(
		config.Between("AI_MAX_CONTEXT", s.MaxContext, 0, 100),
		config.Between("AI_CONTEXT_TOKENS", s.ContextTokens, 0, 100_000_000),
		config.Between("AI_MAX_TOKENS", s.MaxTokens, 1, 20_000),
		config.Between("AI_TIMEOUT", s.Timeout, time.Second, 10*time.Minute),
		config.Between("AI_QUESTIONS_PER_MINUTE", s.PerMinute, 0, 600),
		config.Between("AI_DAILY_TOKENS", s.DailyTokens, 0, 1e12),
		config.Between("AI_PLAYER_SHARE", s.PlayerShare, 1, 100),
	)
}

func (s *Setup) checkRoles() error {
	if err := errors.Join(checkRole("AI_PLAYER_ROLE", s.PlayerRole), checkRole("AI_OP_ROLE", s.OpRole)); err != nil {
		return err
	}
	if !s.OpRole.Allows(s.PlayerRole) {
		return config.Invalid("AI_OP_ROLE", s.OpRole, "it cannot be below AI_PLAYER_ROLE")
	}
	return nil
}

func checkRole(setting string, role proto.Role) error {
	switch role {
	case proto.Read, proto.Write:
		return nil
	case proto.Admin:
		return config.Invalid(setting, role, "chat can have at most the write role; to allow one more command, add it to mc-rcon's MC_WRITE_COMMANDS")
	}
	return config.Invalid(setting, role, "use read or write")
}

func (s *Setup) findFiles(settings config.Settings) error {
	data := settings.DataDir()
	s.ServerPath = cmp.Or(s.ServerPath, filepath.Join(data, "memory", s.Instance, "server.md"))
	s.CapabilityPath = cmp.Or(s.CapabilityPath, filepath.Join(data, "memory", "capability.md"))
	s.NotesDir = filepath.Join(data, Game, s.Instance, "notes") // It is outside the folder that goes into git.
	if dir := settings["MC_DIR"]; dir != "" {
		s.LogPath = cmp.Or(s.LogPath, filepath.Join(dir, "logs", "latest.log"))
	}
	if err := config.Paths(&s.ServerPath, &s.CapabilityPath, &s.LogPath); err != nil {
		return err
	}
	if s.ServerPath == s.CapabilityPath {
		return config.Invalid("CAPABILITY_MEMORY_PATH", s.CapabilityPath, "it must differ from SERVER_MEMORY_PATH")
	}
	return nil
}
