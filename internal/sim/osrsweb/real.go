package osrsweb

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// UseRealData replaces the made-up items and quests with the recordings in dir,
// the osrs folder of the real game data.
func (s *Server) UseRealData(dir string) error {
	items, err := RealItems(dir)
	if err != nil {
		return err
	}
	quests, err := RealQuests(dir)
	if err != nil {
		return err
	}
	s.SetItems(items)
	s.SetQuestTable(QuestTable(quests))
	return nil
}

// RealItems reads the recorded price list in dir.
func RealItems(dir string) ([]Item, error) {
	type record struct {
		ID       int    `json:"item_id"`
		Name     string `json:"name"`
		Members  bool   `json:"members"`
		Limit    int64  `json:"buy_limit"`
		HighAlch int64  `json:"high_alch"`
		Price    struct{ High, Low, CapturedAt int64 }
	}
	var file struct{ Records, PricedButUnmapped []record }
	if err := readJSON(filepath.Join(dir, "prices", "joined-2026-06-17.json"), &file); err != nil {
		return nil, err
	}
	var items []Item
	for _, r := range slices.Concat(file.Records, file.PricedButUnmapped) {
		items = append(items, Item{r.ID, r.Name, r.Members, r.Limit, r.HighAlch, r.Price.High, r.Price.Low, r.Price.CapturedAt})
	}
	return items, nil
}

// A Quest is an entry of the recorded table, which was saved already parsed.
type Quest struct {
	Name    string
	Prereqs []struct {
		Quest string
		Stage string // Stage is "completed" or "in_progress".
	}
	Skills []struct {
		Skill              string
		Level              int
		Ironman, Boostable bool
	} `json:"skill_reqs"`
}

// RealQuests reads the recorded quest table in dir.
func RealQuests(dir string) ([]Quest, error) {
	var quests []Quest
	err := readJSON(filepath.Join(dir, "quests", "questreq-2026-06-17.json"), &quests)
	return quests, err
}

// QuestTable writes quests as the wiki's Lua module.
func QuestTable(quests []Quest) string {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `\'`) + "'" }
	var lua strings.Builder
	lua.WriteString("local questReqs = {\n")
	for _, quest := range quests {
		fmt.Fprintf(&lua, "    [%s] = {\n        ['quests'] = {\n", quote(quest.Name))
		for _, p := range quest.Prereqs {
			if p.Stage == "in_progress" {
				p.Quest = "Started:" + p.Quest
			}
			fmt.Fprintf(&lua, "            %s,\n", quote(p.Quest))
		}
		lua.WriteString("        },\n        ['skills'] = {\n")
		for _, s := range quest.Skills {
			flags := ""
			if s.Ironman {
				flags += ", 'ironman'"
			}
			if s.Boostable {
				flags += ", 'boostable'"
			}
			fmt.Fprintf(&lua, "            {%s, %d%s},\n", quote(s.Skill), s.Level, flags)
		}
		lua.WriteString("        }\n    },\n")
	}
	lua.WriteString("}\n\nreturn questReqs\n")
	return lua.String()
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
