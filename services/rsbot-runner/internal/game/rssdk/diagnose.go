package rssdk

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/waygate/waygate/internal/service"
)

// check is one line of the doctor's report. The line shows the text in passed, unless found is set.
type check struct {
	name, passed string
	found        *problem
}

// Diagnose checks everything that avatars and a supervised world rely on.
func Diagnose(ctx context.Context, dir, bun string) []service.Finding {
	return diagnose(dir, func(c *Checkout) []check {
		return slices.Concat(c.avatarChecks(), c.serverChecks(ctx, bun), []check{{"rs-sdk botclient", "bundled", c.checkBotclient()}})
	})
}

// DiagnoseForAvatars is Diagnose without the checks that only a supervised world needs.
func DiagnoseForAvatars(dir string) []service.Finding { return diagnose(dir, (*Checkout).avatarChecks) }

// diagnose locates the checkout in dir, and turns the checks that list returns into findings.
func diagnose(dir string, list func(*Checkout) []check) (findings []service.Finding) {
	c, found := locate(dir)
	checks := []check{{name: "rs-sdk", found: found}}
	if found == nil {
		checks = list(c)
	}
	for _, check := range checks {
		finding := service.Finding{Check: check.name, Level: service.OK, Detail: check.passed}
		if check.found != nil {
			finding.Level, finding.Detail, finding.Fix = service.Problem, check.found.detail, check.found.fix
		}
		findings = append(findings, finding)
	}
	return findings
}

// CheckWorld returns the first reason why the checkout's servers cannot run.
func (c *Checkout) CheckWorld(ctx context.Context, bun string) error {
	for _, check := range c.serverChecks(ctx, bun) {
		if check.found != nil {
			return check.found.err()
		}
	}
	return nil
}

func (c *Checkout) avatarChecks() []check {
	return []check{
		{"rs-sdk", fmt.Sprintf("revision %s in %s", c.Revision(), c.Dir), c.checkLayout()},
		{"rs-sdk packages", "installed", c.checkDependencies(".")},
		{"rs-sdk lite client packages", "installed", c.checkDependencies(webclientDir)},
		{"rs-sdk MCP configuration", "starts mcp/server.ts for both engines", c.checkMCPConfig()},
		{"rs-sdk pathfinder", "present", c.require(restoreFix, "server/vendor/rsmod-pathfinder", "sdk/collision-data.json")},
	}
}

func (c *Checkout) serverChecks(ctx context.Context, bun string) []check {
	servers := c.require(restoreFix, EngineDir+"/src/app.ts", EngineDir+"/src/login.ts", EngineDir+"/src/friend.ts", GatewayDir+"/gateway.ts")
	content := c.require(c.runFix("bun run build", EngineDir), EngineDir+"/data/pack/server/script.dat")
	database := "has its tables"
	if !c.usesSQLite() {
		database = "not SQLite, so its tables were not checked"
	}
	return []check{
		{"rs-sdk servers", "engine, login, friend and gateway", servers},
		{"rs-sdk engine packages", "installed", c.checkDependencies(EngineDir)},
		{"rs-sdk key pair", "present and matching", c.checkKeyPair()},
		{"rs-sdk database", database, c.checkTables(ctx, bun)},
		{"rs-sdk saves", "can be written in " + c.SavesDir(), c.checkWritable()},
		{"rs-sdk content", "packed", content},
	}
}

// runFix returns the advice to run a command in one of the checkout's folders.
func (c *Checkout) runFix(command, folder string) string {
	return fmt.Sprintf("In %s, run: %s", c.path(folder), command)
}

// checkDependencies checks that a folder's npm packages are installed, since nothing is downloaded once the runner
// has started.
func (c *Checkout) checkDependencies(folder string) *problem {
	var manifest struct {
		Dependencies map[string]string `json:"dependencies"`
	}
	text, err := c.text(folder, "package.json")
	if err == nil {
		err = json.Unmarshal([]byte(text), &manifest)
	}
	if err != nil {
		return &problem{fmt.Sprintf("%s cannot be read: %v", c.path(folder, "package.json"), err), restoreFix}
	}
	var packages []string
	for _, name := range slices.Sorted(maps.Keys(manifest.Dependencies)) {
		if !c.has(path.Join("node_modules", name)) { // Bun also looks in the folders above.
			packages = append(packages, path.Join(folder, "node_modules", name))
		}
	}
	return c.require(c.runFix("bun install", folder), packages...)
}

// checkMCPConfig checks that both engines' configuration files start rs-sdk's MCP server.
func (c *Checkout) checkMCPConfig() *problem {
	for _, file := range []string{".mcp.json", "opencode.json"} {
		text, err := c.text(file)
		if err != nil {
			return &problem{fmt.Sprintf("%s cannot be read: %v", file, err), restoreFix}
		}
		// Claude Code lists its servers under mcpServers, and opencode under mcp.
		var config struct{ MCPServers, MCP map[string]json.RawMessage }
		err = json.Unmarshal([]byte(text), &config)
		server := config.MCP["rs-agent"]
		if file == ".mcp.json" {
			server = config.MCPServers["rs-agent"]
		}
		if err != nil || !bytes.Contains(server, []byte("mcp/server.ts")) {
			return &problem{file + " names no server rs-agent that runs mcp/server.ts", restoreFix}
		}
	}
	return nil
}

// checkWritable checks that accounts and saves can be stored. That includes the engine's own folder, where SQLite
// keeps its log.
func (c *Checkout) checkWritable() *problem {
	for _, target := range []string{c.path(EngineDir), c.path(databaseFile), c.SavesDir()} {
		if err := checkCreatable(target); err != nil {
			return &problem{
				fmt.Sprintf("accounts and saves cannot be stored: %v", err),
				"Let the runner's user write in " + c.path(EngineDir) + ", and do not mount it read-only.",
			}
		}
	}
	return nil
}
