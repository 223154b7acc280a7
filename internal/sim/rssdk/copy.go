package rssdk

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const emptyAccounts = `
	const database = new (require("bun:sqlite").Database)("db.sqlite");
	for (const [table] of database.query("SELECT name FROM sqlite_master WHERE type = 'table'").values()) {
		database.run('DELETE FROM "' + table + '"');
	}`

// CopyReal makes dir a throwaway copy of the real rs-sdk in from, without its
// accounts, saves, bots and engine settings. Large folders that no server writes are linked.
func CopyReal(dir, from, bun string) error {
	from, err := filepath.Abs(from)
	if err != nil {
		return err
	}
	err = fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return copyEntry(filepath.Join(dir, name), filepath.Join(from, name), name, entry)
	})
	if err != nil {
		return err
	}
	empty := exec.Command(bun, "--no-install", "--eval", emptyAccounts)
	empty.Dir = filepath.Join(dir, "server/engine")
	if out, err := empty.CombinedOutput(); err != nil {
		return fmt.Errorf("emptying the copy's database: %w: %s", err, out)
	}
	return nil
}

func copyEntry(target, source, name string, entry fs.DirEntry) error {
	var leave error
	if entry.IsDir() {
		leave = fs.SkipDir
	}
	switch name {
	case ".git", "server/engine/.env", "server/engine/data/players", "server/engine/data/config/world.json":
		return leave
	}
	switch {
	case strings.HasPrefix(name, "bots/") || strings.HasPrefix(name, "server/engine/data/market.sqlite"):
		return leave
	case name == "server/content" || entry.Name() == "node_modules":
		if err := os.Symlink(source, target); err != nil {
			return err
		}
		return leave
	case entry.IsDir():
		return os.MkdirAll(target, 0o755)
	}
	// ReadFile follows links, so the copy gets real files, and no change to it can reach the original.
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return os.WriteFile(target, content, 0o644)
}
