// Package rssdk reads the operator's copy of rs-sdk: its layout, settings, keys and account database. It checks
// that the copy is complete, for the runner and for `waygate doctor`, and never changes it.
package rssdk

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/textfile"
	"github.com/waygate/waygate/proto"
)

// These are the folders of the server's parts, relative to the checkout.
const (
	EngineDir    = "server/engine"
	GatewayDir   = "server/gateway"
	webclientDir = "server/webclient"
)

const (
	instructionsFile = "CLAUDE.md"
	maxTextBytes     = 1 << 20
)

// agentParts is all that an agent may see. The rest of server/ holds account
// hashes, saves and the login key.
var agentParts = []string{
	"sdk", "mcp", "learnings", "wiki", "node_modules", "server/vendor",
	"package.json", "tsconfig.json", "bunfig.toml", ".mcp.json", "opencode.json",
}

// Checkout is an installed copy of rs-sdk.
type Checkout struct {
	// Dir is absolute, and has no symbolic link in it.
	Dir string
}

// Open checks that dir has what an avatar needs. It is cheap, and remembers
// nothing, so that calling it again picks up an update.
func Open(dir string) (*Checkout, error) {
	c, found := locate(dir)
	if found == nil {
		found = cmp.Or(c.checkLayout(), c.checkDependencies("."))
	}
	if found != nil {
		return nil, found.err()
	}
	return c, nil
}

// problem is something wrong with a checkout, and how to fix it.
type problem struct{ detail, fix string }

func (f *problem) err() error { return proto.Errorf(proto.NotConfigured, "%s. %s", f.detail, f.fix) }

// locate returns the checkout in dir, if that looks like a copy of rs-sdk at all.
func locate(dir string) (*Checkout, *problem) {
	const fix = "Install rs-sdk by its README, and set RSSDK_DIR to its top folder."
	if dir == "" {
		return nil, &problem{"RSSDK_DIR is not set", fix}
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if err == nil {
		_, err = os.ReadDir(resolved)
	}
	if err != nil {
		return nil, &problem{fmt.Sprintf("RSSDK_DIR cannot be read: %v", err), fix}
	}
	c := &Checkout{Dir: resolved}
	switch {
	case strings.Contains(resolved, "?"):
		return nil, &problem{"Bun cannot run programs in " + resolved, "Move rs-sdk to a path without a question mark."}
	case c.has("engine") && c.has("gateway") && !c.has(EngineDir):
		return nil, &problem{
			resolved + " has rs-sdk's layout of January 2026, which has no lite client",
			"Update rs-sdk to a version of August 2026 or later, and set RSSDK_DIR to its top folder.",
		}
	case !c.has("sdk") && !c.has("mcp"):
		return nil, &problem{resolved + " is not a copy of rs-sdk: it has neither sdk/ nor mcp/", fix}
	}
	return c, nil
}

func (c *Checkout) checkLayout() *problem {
	return c.require(restoreFix, instructionsFile, "package.json", "sdk", "mcp/server.ts",
		"server/vendor", webclientDir+"/src/lite/runner.ts")
}

const restoreFix = "Update rs-sdk, or restore its files with git."

// require returns a problem if any of the paths is missing.
func (c *Checkout) require(fix string, paths ...string) *problem {
	if missing := slices.DeleteFunc(paths, c.has); len(missing) > 0 {
		return &problem{fmt.Sprintf("rs-sdk in %s lacks %s", c.Dir, strings.Join(missing, ", ")), fix}
	}
	return nil
}

func (c *Checkout) path(parts ...string) string { return filepath.Join(c.Dir, filepath.Join(parts...)) }

func (c *Checkout) has(relative string) bool {
	_, err := os.Stat(c.path(relative))
	return err == nil
}

func (c *Checkout) text(parts ...string) (string, error) {
	return textfile.Read(c.path(parts...), maxTextBytes)
}

// AgentParts returns the relative paths to mount read-only in a workspace.
func (c *Checkout) AgentParts() []string {
	return slices.DeleteFunc(slices.Clone(agentParts), func(part string) bool { return !c.has(part) })
}

// Instructions returns rs-sdk's instructions for agents, as UTF-8.
func (c *Checkout) Instructions() ([]byte, error) {
	text, err := c.text(instructionsFile)
	if err != nil {
		return nil, proto.Errorf(proto.NotConfigured, "rs-sdk's instructions cannot be read: %w. %s", err, restoreFix)
	}
	return []byte(text), nil
}
