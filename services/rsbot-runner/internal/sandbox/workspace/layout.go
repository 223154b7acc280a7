package workspace

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox"
)

// LibraryPath is where an agent sees the approved skills, from its working folder.
// It is as deep as a bot folder, so a script's imports from ../../sdk work in both.
const LibraryPath = "skills/library"

// LibraryIndex is the name of the list of approved scripts, in the library's folder.
const LibraryIndex = "INDEX.md"

// BotPath is where an agent sees its bot folder, from its working folder.
func BotPath(name string) string { return "bots/" + name }

// PathOf returns where the agent sees a key of a snapshot, from its working folder.
func (w *Workspace) PathOf(key string) string {
	if name, inBot := strings.CutPrefix(key, botFolder+"/"); inBot {
		return BotPath(w.name) + "/" + name
	}
	return key
}

// OffersPath is where an agent saves the scripts that it offers, from its working folder.
func OffersPath(name string) string { return BotPath(name) + "/" + offersName }

// The engines look in these places in HOME for instructions, settings and MCP servers, so they are mounted read-only.
var (
	sealedFolders = []string{".config/opencode", ".opencode", ".agents", ".claude/rules", ".claude/skills", ".claude/agents", ".claude/commands"}
	sealedFiles   = map[string]string{
		".claude/CLAUDE.md":     "",
		".claude/settings.json": "{}\n",
		".bunfig.toml":          "",
		// opencode exits if these files are missing and it cannot create them.
		".config/opencode/.gitignore": "\n",
		".opencode/.gitignore":        "\n",
	}
)

// Parts are what a sandbox shows besides the workspace, all of it read-only.
type Parts struct {
	// Checkout is rs-sdk's folder, and AgentParts the paths within it to show.
	Checkout   string
	AgentParts []string
	// Instructions become both CLAUDE.md and AGENTS.md.
	Instructions []byte
	BotEnv       []byte
	// Library is the host's folder of approved skills, readable by all. Empty means none.
	Library string
}

// Layout returns the Mounts and Files of a sandbox.Spec.
func (w *Workspace) Layout(parts Parts) ([]sandbox.Mount, map[string][]byte) {
	bot := path.Join(sandbox.Work, BotPath(w.name))
	mounts := []sandbox.Mount{
		{Source: filepath.Join(w.dir, botFolder), Target: bot, Writable: true},
		{Source: filepath.Join(w.dir, TaskFile), Target: path.Join(sandbox.Work, TaskFile), Writable: true},
		{Source: filepath.Join(w.dir, homeFolder), Target: sandbox.Home, Writable: true},
		{Source: parts.Library, Target: path.Join(sandbox.Work, LibraryPath)},
	}
	for _, part := range parts.AgentParts {
		mounts = append(mounts, sandbox.Mount{Source: filepath.Join(parts.Checkout, part), Target: path.Join(sandbox.Work, part)})
	}
	for _, folder := range sealedFolders {
		mounts = append(mounts, sandbox.Mount{Target: path.Join(sandbox.Home, folder)})
	}
	files := map[string][]byte{
		path.Join(sandbox.Work, "CLAUDE.md"): parts.Instructions,
		path.Join(sandbox.Work, "AGENTS.md"): parts.Instructions,
		path.Join(bot, botEnvName):           parts.BotEnv,
	}
	for name, content := range sealedFiles {
		files[path.Join(sandbox.Home, name)] = []byte(content)
	}
	return mounts, files
}
