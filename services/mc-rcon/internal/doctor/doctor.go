// Package doctor is the Minecraft part of `waygate doctor`. It checks the settings, RCON, the
// log and the world against what Waygate expects, and changes nothing in the game.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/instance"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/status"
	"github.com/waygate/waygate/services/mc-rcon/internal/volume"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const reportIt = "Please report this with your server's type and version."

// Examine runs every check that the settings allow.
func Examine(ctx context.Context, env service.Env) []service.Finding {
	server, err := instance.Open(env)
	if err != nil {
		return []service.Finding{service.Outcome("settings", "", err)}
	}
	defer server.Close()
	if server.Setup.Empty() {
		return []service.Finding{{Check: "Minecraft", Level: service.Note, Detail: "not set up", Fix: status.NextStep}}
	}
	c := &checker{Instance: server}
	c.checkRCON(ctx)
	c.checkLog()
	c.checkWorld()
	return c.findings
}

// checker runs the checks on one server, and collects their findings.
type checker struct {
	*instance.Instance
	findings []service.Finding
	online   game.Players // online lists the players whom the RCON check found.
}

func (c *checker) add(check string, level service.Level, detail, fix string) {
	c.findings = append(c.findings, service.Finding{Check: check, Level: level, Detail: detail, Fix: fix})
}

// usable reports whether a part can be used, and adds a finding if it cannot.
func (c *checker) usable(check string, part status.Part) bool {
	switch {
	case part.Unset:
		c.add(check, service.Note, part.Detail, "")
	case !part.Usable:
		c.add(check, service.Problem, part.Detail, "")
	}
	return part.Usable
}

func (c *checker) checkLog() {
	if part, _ := status.CheckLog(c.Setup); !c.usable("log", part) {
		return
	}
	lines, _, err := gamelog.Recent(c.Setup.LogPath)
	switch {
	case err != nil:
		c.add("log", service.Problem, err.Error(), "Check LOG_PATH.")
		return
	case len(lines) > 0 && !slices.ContainsFunc(lines, gamelog.HasHeader):
		c.add("log", service.Problem, fmt.Sprintf("no line of %s has a known header; the last is %.200q", c.Setup.LogPath, lines[len(lines)-1]),
			"Set LOG_PATH to the server's own logs/latest.log. If it is that: "+reportIt)
		return
	}
	c.add("log", service.OK, c.Setup.LogPath, "")
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); i >= 0 {
		c.add("log", service.Note, fmt.Sprintf("some lines are not UTF-8, so characters are lost, as in %.300q", gamelog.Clean(lines[i])),
			"Start the server with -Dfile.encoding=UTF-8, or with Java 18 or later.")
	}
	c.checkChat(lines)
	c.checkOperators()
	c.checkTrust(lines)
}

// checkChat reports whether the log's chat lines are understood.
func (c *checker) checkChat(lines []string) {
	var understood int
	var missed []string
	for _, line := range lines {
		if c.Parser.Parse(line).Kind == gamelog.Chat {
			understood++
		} else if c.Parser.MissedChat(line) {
			missed = append(missed, line)
		}
	}
	switch {
	case len(missed) > 0:
		c.add("chat", service.Note, fmt.Sprintf("lines that look like chat but give no event: %d, such as %.300q", len(missed), gamelog.Clean(missed[len(missed)-1])),
			"If a plugin formats your chat, set MC_CHAT_PATTERN to match it; docs/guides/minecraft.md has an example.")
	case understood == 0:
		c.add("chat", service.Note, "the log has no chat yet", "Say something in the game, then run this again.")
	default:
		c.add("chat", service.OK, fmt.Sprintf("lines understood: %d", understood), "")
	}
}

func (c *checker) checkOperators() {
	operators, malformed, err := c.Setup.Operators()
	c.reportMalformed(malformed)
	switch {
	case err != nil:
		c.add("operators", service.Problem, err.Error(), "Mend the file. Until then nobody counts as an operator.")
	case c.Setup.Dir == "":
		c.add("operators", service.Note, "without the server folder, chat events mark nobody as an operator", "Set MC_DIR.")
	default:
		var names []string
		for _, operator := range operators {
			names = append(names, operator.Name)
		}
		c.add("operators", service.OK, cmp.Or(strings.Join(names, ", "), "none"), "")
	}
}

func (c *checker) reportMalformed(entries []string) {
	const mostNamed = 10
	if len(entries) == 0 {
		return
	}
	detail := "in " + filepath.Join(c.Setup.Dir, "ops.json") + ", " + strings.Join(entries[:min(len(entries), mostNamed)], "; ")
	if len(entries) > mostNamed {
		detail += fmt.Sprintf("; and %d more", len(entries)-mostNamed)
	}
	c.add("operators", service.Problem, detail, "Mend or remove those entries. Until then they make nobody an operator.")
}

func (c *checker) checkWorld() {
	part, version := status.CheckWorld(c.Setup)
	if !c.usable("world", part) {
		return
	}
	dir := c.Setup.WorldDir()
	w, err := world.Open(dir)
	if err == nil {
		_, err = w.Dimension(world.Overworld) // This fails for a format that Waygate cannot read.
	}
	if err != nil {
		c.add("world", service.Problem, err.Error(), "")
		return
	}
	c.add("world", service.OK, fmt.Sprintf("%s, saved by %s", dir, cmp.Or(version, "an unknown version")), "")
	c.checkWorldIsOwn(dir)
	c.checkSnapshots()
	err = tryWriting(w.GeneratedDir(volume.OwnNamespace))
	generated := filepath.Join(dir, "generated")
	if err == nil {
		c.add("generated folder", service.OK, generated+" is writable", "")
		return
	}
	level := service.Problem
	if !c.Setup.WantsRCON() {
		level = service.Note // Without RCON nothing can be built anyway.
	}
	c.add("generated folder", level, "captured structures cannot be placed, nor builds undone: "+err.Error(), "Let Waygate's user write to "+generated+".")
}

// checkWorldIsOwn notes a WORLD_DIR that is not the world in the server's folder. Only a save
// could prove which of them the server uses, and the doctor sends none.
func (c *checker) checkWorldIsOwn(dir string) {
	withoutOverride := *c.Setup
	withoutOverride.WorldOverride = ""
	ownDir := withoutOverride.WorldDir()
	own, ownErr := os.Stat(ownDir)
	used, usedErr := os.Stat(dir)
	if ownErr == nil && usedErr == nil && !os.SameFile(own, used) {
		c.add("world", service.Note, "WORLD_DIR is not "+ownDir+", the world in the server's folder. If it is a copy, searches are out of date and nothing can be undone", "Unset WORLD_DIR to use the server's own world.")
	}
}

// tryWriting checks that a file can be created in dir, or in the nearest folder above it that
// exists. It leaves nothing behind.
func tryWriting(dir string) error {
	for {
		if _, err := os.Stat(dir); !os.IsNotExist(err) || dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	file, err := os.CreateTemp(dir, ".waygate-doctor-*")
	if err != nil {
		return err
	}
	file.Close()
	return os.Remove(file.Name())
}

// checkTrust explains whether chat events are marked as trusted. If they are, it names the first
// player, if any, whose UUID makes them an exception.
func (c *checker) checkTrust(lines []string) {
	trust := c.Setup.Trust()
	if !trust.Authenticated {
		level := service.Note
		if trust.Unreadable {
			level = service.Problem
		}
		c.add("trust", level, "no name in chat is trusted: "+trust.Reason, trust.Fix)
		return
	}
	c.add("trust", service.OK, "names in chat are trusted: "+trust.Reason, "")
	for _, login := range c.logins(lines) {
		if reason, fix := trust.WhyUnverified(login.name, login.uuid); reason != "" {
			c.add("trust", service.Note, "not every player is trusted: "+reason, fix)
			return
		}
	}
}

type login struct{ name, uuid string }

// logins returns the players who are online, and then those whose UUID is in the log, newest first.
func (c *checker) logins(lines []string) (logins []login) {
	for _, name := range c.online.Names {
		logins = append(logins, login{name, c.online.UUIDs[name]})
	}
	for _, line := range slices.Backward(lines) {
		if entry := c.Parser.Parse(line); entry.Kind == gamelog.Connecting && entry.Text != "" {
			logins = append(logins, login{entry.Name, entry.Text})
		}
	}
	return logins
}
