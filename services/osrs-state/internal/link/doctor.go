package link

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	pluginCheck = "RuneLite plugin"
	updateFix   = "update the plugin and Waygate; meanwhile Waygate serves the last good copy of this, and the rest goes on"
)

// Doctor says what RuneLite's folder holds, and checks the MCP Server plugin.
func Doctor(ctx context.Context, env service.Env) []service.Finding {
	s, err := parseSettings(env.Settings)
	if err != nil {
		return []service.Finding{service.Outcome(pluginCheck, "", err)}
	}
	return append(checkFiles(env, s), checkPlugin(ctx, s)...)
}

// checkPlugin reports the running plugin's version, and checks its live answers
// against what Waygate needs and against the plugin's own schemas.
func checkPlugin(ctx context.Context, s settings) []service.Finding {
	only := func(level service.Level, detail, fix string) []service.Finding {
		return []service.Finding{{Check: pluginCheck, Level: level, Detail: detail, Fix: fix}}
	}
	if s.pluginOff() {
		return only(service.Note, "switched off by RUNELITE_BRIDGE_HOST", "")
	}
	client := plugin.NewClient(s.Host, s.Port)
	defer client.Close()

	const checkAddress = "check that RUNELITE_BRIDGE_HOST and RUNELITE_BRIDGE_PORT match the plugin's settings"
	health, err := client.Health(ctx)
	switch {
	case errors.Is(err, plugin.ErrNotRunning):
		return only(service.Note, "nothing answers at "+client.Addr(),
			"none is needed; the sideloaded MCP Server plugin is optional, and adds bank tabs and live timers (docs/guides/osrs.md)")
	case err != nil:
		return only(service.Problem, fmt.Sprintf("%s/health: %v", client.Addr(), err), checkAddress)
	case health.Service != plugin.Service:
		return only(service.Problem, "another program answers at "+client.Addr(), checkAddress)
	}
	found := only(service.OK, fmt.Sprintf("version %s, build %s (%s), at %s", health.Version, health.Build, health.BuiltAt, client.Addr()), "")

	seen, err := takeSample(ctx, client, plugin.PartState)
	if err == nil && !seen.id.Valid() {
		return append(found, service.Finding{
			Check: "live answers", Level: service.Note, Detail: "not checked, because nobody is logged in", Fix: "log in, and run this again",
		})
	}
	return append(found, checkAnswers(ctx, client)...)
}

// checkAnswers reads every route and tool once, and returns a finding for each that Waygate cannot use.
func checkAnswers(ctx context.Context, client *plugin.Client) []service.Finding {
	checks := map[string]func() error{"/snapshot": func() error { return checkSnapshot(ctx, client) }}
	for part := range plugin.Routes {
		checks[routeOf(part)] = func() error { return checkPart(ctx, client, part) }
	}
	tools, err := client.Tools(ctx)
	checks["tools/list"] = func() error { return err }
	schemas := 0
	for _, tool := range tools {
		// Only tools that are known to do nothing but read are ever called.
		if arguments, known := toolArguments[tool.Name]; known && tool.OutputSchema != nil {
			checks["schema of "+tool.Name] = func() error { return checkTool(ctx, client, tool, arguments) }
			schemas++
		}
	}

	names := slices.Sorted(maps.Keys(checks))
	results := make([]error, len(names))
	var all errgroup.Group
	all.SetLimit(maxReads)
	for i, name := range names {
		all.Go(func() error {
			results[i] = checks[name]()
			return nil
		})
	}
	_ = all.Wait() // The errors are in results.

	var findings []service.Finding
	failed := 0
	for i, err := range results {
		switch {
		case errors.Is(err, plugin.ErrUnknown):
			if hint, ok := hints[names[i]]; ok {
				findings = append(findings, service.Finding{Check: names[i], Level: service.Note, Detail: err.Error(), Fix: hint})
			}
		case err != nil:
			findings = append(findings, service.Finding{Check: names[i], Level: service.Problem, Detail: err.Error(), Fix: updateFix})
			failed++
		}
	}
	if failed > 0 {
		return findings
	}
	detail := fmt.Sprintf("%d routes are readable, and %d tools match the plugin's own schemas", len(plugin.Routes)+1, schemas)
	return append(findings, service.Finding{Check: "live answers", Detail: detail})
}

// hints says what the player can do when a route has nothing to show yet.
var hints = map[string]string{
	"/bank":         "open your bank once",
	"farming_state": "enable RuneLite's Time Tracking plugin, and visit a patch",
}

// toolArguments holds the arguments with which the doctor calls each of the plugin's tools.
var toolArguments = map[string]string{
	"client_status": "{}", "game_state": "{}", "combat_achievements": "{}", "collection_log": "{}", "bank_snapshot": "{}",
	"grand_exchange": "{}", "find_item": `{"query":"e"}`, "farming_state": `{"includeBare":true}`,
}

func checkSnapshot(ctx context.Context, client *plugin.Client) error {
	sections, err := fetch(ctx, client, wholeSnapshot)
	if err != nil {
		return err
	}
	for _, part := range plugin.Sections {
		if sections[part] == nil {
			return fmt.Errorf("the section %s is missing", part)
		}
	}
	return nil
}

func checkPart(ctx context.Context, client *plugin.Client, part plugin.Part) error {
	body, err := client.Read(ctx, part)
	if err != nil {
		return err
	}
	if part == plugin.PartState {
		if _, err := sampleOf(body); err != nil {
			return err
		}
	}
	_, ignored, err := plugin.Decode(part, body)
	if len(ignored) > 0 {
		return fmt.Errorf("the type of %s has changed", strings.Join(ignored, ", "))
	}
	return err
}

// checkTool calls a tool, and validates the answer against the schema that the plugin declares for it.
func checkTool(ctx context.Context, client *plugin.Client, tool plugin.Tool, arguments string) error {
	schema, err := proto.CompileSchema(tool.OutputSchema)
	if err != nil {
		return err
	}
	body, err := client.Call(ctx, tool.Name, arguments)
	if err != nil {
		return err
	}
	if body, err = checkable(body); err != nil {
		return err
	}
	return schema.Validate(body)
}

// checkable removes from an answer the usernames, which a schema error could
// quote, and the bosses without a count, which break the schema on any client.
func checkable(body []byte) ([]byte, error) {
	members, err := plugin.Members(body)
	if err != nil {
		return nil, err
	}
	delete(members, "username")
	if state, err := plugin.Members(members["state"]); err == nil {
		delete(state, "username")
		if members["state"], err = json.Marshal(state); err != nil {
			return nil, err
		}
	}
	var kills plugin.Kills
	if json.Unmarshal(members["bossKc"], &kills) == nil {
		kills.Bosses = slices.DeleteFunc(kills.Bosses, func(b plugin.Boss) bool { return b.Kills == nil })
		if members["bossKc"], err = json.Marshal(kills); err != nil {
			return nil, err
		}
	}
	return json.Marshal(members)
}
