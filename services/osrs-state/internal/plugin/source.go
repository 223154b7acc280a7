package plugin

import (
	"cmp"
	"slices"
)

// Source names where an observation came from. The zero value is the MCP Server plugin.
type Source string

// The sources besides the MCP Server plugin. They give their parts in that plugin's shapes.
const (
	SourceRuneLite        Source = "runelite" // This is stock RuneLite's profile file.
	SourceQuestHelper     Source = "quest-helper"
	SourceDataExporter    Source = "account-data-exporter"
	SourceCharacterExport Source = "character-export"
	SourceHiscores        Source = "hiscores"
)

// FileSources lists the sources in RuneLite's folder.
var FileSources = []Source{SourceRuneLite, SourceQuestHelper, SourceDataExporter, SourceCharacterExport}

// IsFile reports whether the source is in RuneLite's folder.
func (s Source) IsFile() bool { return slices.Contains(FileSources, s) }

// IsExporter reports whether the source is a plugin that writes only while its player is logged in.
func (s Source) IsExporter() bool { return s == SourceDataExporter || s == SourceCharacterExport }

// Label returns the name that results give the source.
func (s Source) Label() string { return cmp.Or(string(s), "mcp-server-plugin") }

// These parts come only from files.
const (
	PartProfile   Part = "profile"
	PartLoot      Part = "loot"
	PartTrades    Part = "trades"
	PartSeedVault Part = "seedVault"
)

// FileParts lists the parts that come only from files.
var FileParts = []Part{PartProfile, PartLoot, PartTrades, PartSeedVault}

// Profile says which character an account is, and what RuneLite calls it. No tool shows it.
type Profile struct {
	// Character is a digest of the account hash and the profile's type. It survives a change of name.
	Character string `json:"character"`
	Name      string `json:"name"`
}

// CombatLevel computes the combat level, or returns nil if one of its seven skills is unknown.
func CombatLevel(skills map[string]Skill) *int {
	known := true
	level := func(name string) int {
		known = known && skills[name].Level > 0
		return skills[name].Level
	}
	base := level("Defence") + level("Hitpoints") + level("Prayer")/2
	style := max(level("Attack")+level("Strength"), level("Ranged")*3/2, level("Magic")*3/2)
	if !known {
		return nil
	}
	return new((base*250 + style*325) / 1000)
}
