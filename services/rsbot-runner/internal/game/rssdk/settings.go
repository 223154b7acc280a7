package rssdk

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/waygate/waygate/internal/config"
)

// engineSettings are the engine's settings that the runner has to know.
type engineSettings struct {
	Node        struct{ Profile string }
	DB          struct{ Backend string }
	BannedWords string `json:"-"`
}

// settings reads the engine's settings as the engine does: .env overrides world.json. A file that
// cannot be read sets nothing.
func (c *Checkout) settings() (s engineSettings) {
	dotenv, _ := config.ReadFile(c.path(EngineDir, ".env"))
	world, _ := c.text(EngineDir, "data/config/world.json")
	_ = json.Unmarshal([]byte(world), &s)
	s.Node.Profile = cmp.Or(dotenv["NODE_PROFILE"], s.Node.Profile, "main")
	s.DB.Backend = cmp.Or(dotenv["DB_BACKEND"], s.DB.Backend, "sqlite")
	s.BannedWords = dotenv["BANNED_USERNAME_WORDS"]
	return s
}

// SavesDir returns the folder of player saves. It may not exist before the first save.
func (c *Checkout) SavesDir() string {
	return c.path(EngineDir, "data/players", c.settings().Node.Profile)
}

// BannedWords returns the operator's comma-separated words that no new account's name may hold.
func (c *Checkout) BannedWords() string { return c.settings().BannedWords }

func (c *Checkout) usesSQLite() bool { return c.settings().DB.Backend == "sqlite" }

var (
	defaultRevision = regexp.MustCompile(`\brevision: (\d+)`)
	commitID        = regexp.MustCompile(`^[0-9a-f]{7}`)
)

// Revision describes the copy for people: "274 (commit 3078116)", "274" or "unknown".
func (c *Checkout) Revision() string {
	revision := "unknown"
	source, _ := c.text(EngineDir, "src/util/WorldConfig.ts")
	if match := defaultRevision.FindStringSubmatch(source); match != nil {
		revision = match[1]
	}
	if commit := commitID.FindString(c.head()); commit != "" {
		revision += " (commit " + commit + ")"
	}
	return revision
}

// head returns text that begins with the id of the commit checked out, if git has one.
func (c *Checkout) head() string {
	head, _ := c.text(".git/HEAD")
	ref, onBranch := strings.CutPrefix(strings.TrimSpace(head), "ref: ")
	if !onBranch {
		return head
	}
	if id, err := c.text(".git", ref); err == nil {
		return id
	}
	packed, _ := c.text(".git/packed-refs")
	for line := range strings.Lines(packed) {
		if strings.HasSuffix(line, " "+ref+"\n") {
			return line
		}
	}
	return ""
}
