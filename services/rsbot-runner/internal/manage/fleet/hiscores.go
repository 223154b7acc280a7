package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/saves"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// Overall is the table of total levels.
const Overall = "Overall"

// Tables returns the names of the hiscores' tables: Overall, and then each skill.
func Tables() []string { return append([]string{Overall}, saves.SkillNames()...) }

// Table is one page of the hiscores, best first.
type Table struct {
	Skill string `json:"skill"`
	Ranks []Rank `json:"ranks"`
}

// Rank is an avatar's place in a table.
type Rank struct {
	Rank   int    `json:"rank"`
	Avatar string `json:"avatar"`
	Level  int    `json:"level"`
	XP     int64  `json:"xp"`
	// Saved is when the game wrote the save that this was read from.
	Saved time.Time `json:"saved"`
}

// Hiscores returns a table, by its name in any letter case. Empty means Overall. It is public.
func (f *Fleet) Hiscores(ctx context.Context, skill string) (Table, error) {
	tables := Tables()
	i := slices.IndexFunc(tables, func(name string) bool { return strings.EqualFold(name, cmp.Or(skill, Overall)) })
	if i < 0 {
		return Table{}, proto.Errorf(proto.NotFound, "there is no skill called %.40q: use one of %s", skill, strings.Join(tables, ", "))
	}
	scores, err := f.Store.Scores(ctx)
	return rank(scores, tables[i]), err
}

// rank builds one table, ordered by level and then by XP. Avatars that are equal share a rank.
func rank(scores []store.Score, table string) Table {
	ranks := make([]Rank, len(scores))
	for i, score := range scores {
		skill := SkillNamed(score.Skills, table)
		ranks[i] = Rank{Avatar: score.Avatar, Level: skill.Level, XP: skill.XP, Saved: score.Saved.UTC()}
	}
	better := func(a, b Rank) int { return cmp.Or(cmp.Compare(b.Level, a.Level), cmp.Compare(b.XP, a.XP)) }
	slices.SortStableFunc(ranks, better)
	for i := range ranks {
		if ranks[i].Rank = i + 1; i > 0 && better(ranks[i-1], ranks[i]) == 0 {
			ranks[i].Rank = ranks[i-1].Rank
		}
	}
	return Table{table, ranks}
}

// SkillNamed returns one of the skills, or their sum for the name Overall. A missing skill has level 0 and no XP.
func SkillNamed(skills []avatar.Skill, name string) avatar.Skill {
	sum := avatar.Skill{Name: name}
	for _, skill := range skills {
		if name == Overall || name == skill.Name {
			sum.Level += skill.Level
			sum.XP += skill.XP
		}
	}
	return sum
}
