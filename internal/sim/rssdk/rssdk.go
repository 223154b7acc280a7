// Package rssdk stands in for an installed copy of rs-sdk: small programs of
// our own, at the paths and with the behaviour that the runner relies on.
// They play in the world of package rsworld.
package rssdk

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed all:checkout
var files embed.FS

// BotPage stands in for the botclient, as rsworld.Config.BotPage. In the game
// its canvas is green with a moving white square. Its login form is red.
//
//go:embed botpage.html
var BotPage []byte

// Install writes the stand-in into dir, which can then be RSSDK_DIR.
func Install(dir string) error {
	checkout, err := fs.Sub(files, "checkout")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, checkout); err != nil {
		return err
	}
	for _, name := range []string{"sdk", "learnings", "wiki", "bots", "node_modules", "server/vendor/rsmod-pathfinder"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o755); err != nil {
			return err
		}
	}
	if err := generate(dir); err != nil {
		return err
	}
	return os.Symlink("CLAUDE.md", filepath.Join(dir, "AGENTS.md"))
}
