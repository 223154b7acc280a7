package tools

import (
	"maps"
	"slices"
	"strings"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// partOf returns a part in the plugin's shape as of now, or nil if it was never
// observed and that shape cannot say so.
func partOf(v account.View, part plugin.Part) any {
	at := v.ObservedAt(part)
	switch part {
	case plugin.PartState:
		return ifKnown(v.State, func(s *plugin.State) { s.CapturedAt, s.LoggedIn, s.Username = at, v.Online, v.Name })
	case plugin.PartQuests:
		return ifKnown(v.Quests, func(q *plugin.Quests) { q.CapturedAt = at })
	case plugin.PartKills:
		return ifKnown(v.Kills, func(k *plugin.Kills) { k.CapturedAt = at })
	case plugin.PartInventory, plugin.PartEquipment, plugin.PartBank:
		return containerOf(v, part)
	case plugin.PartCombatTasks:
		return ifKnown(v.Combat, func(c *plugin.CombatTasks) { c.CapturedAt = at })
	case plugin.PartLogCatalog:
		return ifKnown(v.Log, func(l *plugin.CollectionLog) { l.CapturedAt, l.Catalog = at, filterLog(v, logFilter{}) })
	default:
		return ifKnown(v.Sections[part], func(s *plugin.Section) { s.CapturedAt = at })
	}
}

// ifKnown returns an updated copy of the value, or nil.
func ifKnown[T any](known *account.Known[T], update func(*T)) any {
	if known == nil {
		return nil
	}
	value := known.Value
	update(&value)
	return value
}

type gameStateArgs struct {
	accountArg
	Sections []string `json:"sections"`
	Detail   []string `json:"detail"`
}

// details gives the summary that each value of detail replaces, and with what.
var details = map[string]struct{ summary, full plugin.Part }{
	"combat_achievements": {plugin.PartCombatSummary, plugin.PartCombatTasks},
	"collection_log":      {plugin.PartLogSummary, plugin.PartLogCatalog},
}

// snapshot is some sections of an account.
type snapshot struct {
	Ignored string        `json:"ignoredSections,omitzero"`
	Unknown []plugin.Part `json:"unknownSections,omitzero"`
	Note    string        `json:"note,omitzero"`

	sections map[plugin.Part]any
}

func snapshotOf(v account.View, names []string) *snapshot {
	all := slices.AppendSeq(slices.Clone(plugin.Sections), maps.Keys(v.Sections))
	s := &snapshot{sections: map[plugin.Part]any{}}
	for _, part := range all {
		if len(names) > 0 && !slices.Contains(names, string(part)) {
			continue
		}
		if value := partOf(v, part); value != nil {
			s.sections[part] = value
		} else {
			s.Unknown = append(s.Unknown, part)
		}
	}
	ignored := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(all, plugin.Part(name)) })
	s.Ignored = strings.Join(ignored, ", ")
	return s
}

// document dates the whole by its oldest section. Beside other sections a
// container does not count: it has its own age, which is often days.
func (s *snapshot) document(v account.View) (document, error) {
	parts := slices.Collect(maps.Keys(s.sections))
	if others := slices.DeleteFunc(slices.Clone(parts), isContainer); len(others) > 0 {
		parts = others
	}
	date := datedBy(v, parts...)
	date.Sources = v.Origins(slices.Collect(maps.Keys(s.sections))...)
	return compose(s.sections, s, date)
}

func gameState(v account.View, in gameStateArgs) (document, error) {
	s := snapshotOf(v, in.Sections)
	result, err := s.document(v)
	if err != nil {
		return nil, err
	}
	tooLarge := len(result) > maxResult
	if !tooLarge && len(in.Detail) == 0 {
		return result, nil
	}
	if bank, ok := s.sections[plugin.PartBank].(plugin.Container); ok && tooLarge {
		bank.Items = nil
		s.sections[plugin.PartBank] = bank
		s.Note = "The bank's items are left out for size. Use find_item, or bank_snapshot with tab or cursor."
	}
	// The detail is added even past maxResult, because the caller has asked for it.
	for _, name := range in.Detail {
		detail := details[name]
		if value := partOf(v, detail.full); value != nil {
			s.sections[detail.summary] = value
			s.Unknown = slices.DeleteFunc(s.Unknown, func(part plugin.Part) bool { return part == detail.summary })
		} else {
			s.Note = strings.TrimSpace(s.Note + " The detail of " + name + " has not been read yet.")
		}
	}
	return s.document(v)
}
