package portal

import (
	"slices"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const historyDays = 7

type progressView struct {
	Avatar string
	// Skills starts with their sum. It is empty until the avatar has been in the world.
	Skills []avatar.Skill
	Chosen avatar.Skill
	// Chart is nil if the chosen skill has not risen.
	Chart *xpChart
}

// progress returns an avatar's skills, and a chart of the one that the request chose.
func (p *Portal) progress(v *request, a store.Avatar) (progressView, error) {
	view := progressView{Avatar: a.Name}
	if a.Sighting == nil {
		return view, nil
	}
	now := time.Now()
	samples, err := p.store.Progress(v.context(), v.viewer.scope(), a.Name, now.AddDate(0, 0, -historyDays))
	if err != nil {
		return view, err
	}
	view.Skills = append([]avatar.Skill{fleet.SkillNamed(a.Sighting.Skills, fleet.Overall)}, a.Sighting.Skills...)
	chosen := slices.IndexFunc(view.Skills, func(s avatar.Skill) bool { return s.Name == v.query("skill") })
	view.Chosen = view.Skills[max(chosen, 0)]
	var points []xpPoint
	for _, sample := range samples {
		if skill := fleet.SkillNamed(sample.Skills, view.Chosen.Name); skill.Level > 0 { // A sample may lack the skill.
			points = append(points, xpPoint{sample.At, skill.XP})
		}
	}
	view.Chart, err = drawChart(points, now)
	return view, err
}

// daySpend is what was used on one day.
type daySpend struct {
	Day    time.Time
	Tokens int64
	// Estimated is part of Cost, and Unanswered is not, as in avatar.Usage.
	Cost, Estimated, Unanswered avatar.Money
}

// spend returns an owner's spend on each recent day, newest first. With an avatar's name, it counts only that
// avatar.
func (p *Portal) spend(v *request, owner, avatarName string) ([]daySpend, error) {
	spending, err := p.store.Spending(v.context(), v.viewer.scope(), owner, historyDays)
	var days []daySpend
	for _, spent := range spending {
		if avatarName != "" && spent.Avatar != avatarName {
			continue
		}
		if len(days) == 0 || !days[len(days)-1].Day.Equal(spent.Day) {
			days = append(days, daySpend{Day: spent.Day})
		}
		day := &days[len(days)-1]
		day.Tokens += spent.Input + spent.Output + spent.CacheRead + spent.CacheWrite
		day.Cost += spent.Cost
		day.Estimated += spent.Estimated
		day.Unanswered += spent.Unanswered
	}
	return days, err
}

type hiscoresView struct {
	fleet.Table
	Tables []string
}

func (p *Portal) showHiscores(v *request) error {
	if v.viewer == nil {
		if err := p.limitAddress(v, p.limits.hiscores); err != nil {
			return err
		}
	}
	table, err := p.fleet.Hiscores(v.context(), v.query("skill"))
	if err != nil {
		return err
	}
	return render(v, "hiscores", table.Skill+" hiscores", hiscoresView{table, fleet.Tables()})
}
