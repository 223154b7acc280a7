package setup

import (
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/wire"
)

func (s *Setup) checkExtraTools() error {
	names := strings.Fields(strings.Join(s.ExtraTools, " "))
	slices.Sort(names)
	s.ExtraTools = slices.Compact(names)
	for _, name := range s.ExtraTools {
		if fix := whyNotExtra(name); fix != "" {
			return config.Invalid("AI_EXTRA_TOOLS", name, fix)
		}
	}
	return nil
}

// whyNotExtra returns why chat may not use a tool, or "". It knows only the built-in
// games. The toolset judges the others by their manifests, once they connect.
func whyNotExtra(name string) string {
	game, tool, _ := strings.Cut(name, "_")
	public := wire.BuiltInTools(game, func(t wire.Tool) bool { return t.Public })
	switch {
	case game == Game:
		return "this server's tools are already offered, as far as the asker's role allows"
	case game == wire.HubGame:
		return "the hub's tools show every game's data, so chat cannot have them"
	case tool == "" || wire.CheckGame(game) != nil:
		return "give each tool's full name, such as osrs_ge_price"
	case wire.HasOwners(game) && !slices.Contains(public, tool):
		return "chat may use only tools that show nobody's account or bank, and " + game + " has " + listTools(game, public)
	}
	return ""
}

// listTools joins the full names of a game's tools for a message.
func listTools(game string, tools []string) string {
	if len(tools) == 0 {
		return "none"
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = wire.FullName(game, tool)
	}
	return "these: " + strings.Join(names, ", ")
}
