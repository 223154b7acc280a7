package runelite

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	// saveLag is longer than RuneLite takes to save what has changed.
	saveLag = 10 * time.Minute
	// recentPlay is how long after a game mode was last known to be played an export may still be from that mode.
	recentPlay = 24 * time.Hour
	// maxCharacters is how many characters are remembered for one name.
	maxCharacters = 8
)

// The reasons for leaving an export out.
var (
	errAwaitingSave = errors.New("its XP does not continue from the last export, so it waits until RuneLite next saves its profiles, which takes up to five minutes")
	errModeUnknown  = errors.New("the files do not show which game mode or character it is; the Character Export plugin names the mode")
	errFormerName   = errors.New("no account in RuneLite has that name any more")
)

// character is someone whom an exporter has shown under a name.
type character struct {
	Profile string `json:"profile,omitzero"` // It is the profile's character id, once there is a profile.
	Last    sample `json:"last"`             // Its mode is always set.
}

// identify decides which character the last export of a streak shows, since the exporters give a display name and no
// account hash. The error says why the export must be left out for now.
func (d *folder) identify(run *streak) (*character, error) {
	s := run.Last
	if s.Mode != "" {
		// An exporter that names the mode corrects what was inferred for the same world.
		unnamed := s
		unnamed.Mode = ""
		d.forget(s.Name, func(c *character) bool {
			return c.Last.Mode != s.Mode && c.Last.World == s.World && s.At.Sub(c.Last.At).Abs() < saveLag && continuous(c.Last, unnamed)
		})
	}
	c := d.continued(s)
	if c == nil {
		p, err := d.chooseProfile(s, run.start)
		if err != nil {
			return nil, err
		}
		c = d.adopt(s.Name, p)
	} else if p := d.playedInstead(c, run); p != nil {
		d.forget(s.Name, func(known *character) bool { return known == c }) // Its XP is that of the other mode.
		c = d.adopt(s.Name, p)
	}
	if !s.At.Before(c.Last.At) {
		s.Mode = c.Last.Mode
		c.Last = s
	}
	d.claimProfile(c)
	return c, nil
}

// forget drops the known characters of a name that a test selects.
func (d *folder) forget(name string, selected func(*character) bool) {
	d.memory.Characters[name] = slices.DeleteFunc(d.memory.Characters[name], selected)
}

// continued returns the known character that a sample continues, or nil. Among several, it prefers one that was last
// seen on the same world, and then the closest in XP.
func (d *folder) continued(s sample) (best *character) {
	distance := func(c *character) int64 {
		gap := max(s.Total-c.Last.Total, c.Last.Total-s.Total)
		if c.Last.World == s.World {
			return math.MinInt64 + gap
		}
		return gap
	}
	for _, c := range d.memory.Characters[s.Name] {
		if continuous(c.Last, s) && (!s.At.After(c.Last.At) || !d.lostName(c)) && (best == nil || distance(c) < distance(best)) {
			best = c
		}
	}
	return best
}

// playedInstead returns a profile of another mode than c's that changed while the streak's player stayed on one world,
// or nil. That world is then of the profile's mode, although the XP continued from c's.
func (d *folder) playedInstead(c *character, run *streak) *profile {
	// A mode that Character Export named, and that no profile has, is saved under the type of another.
	if run.Last.Mode != "" || c.Profile == "" && c.Last.Mode != plugin.Standard {
		return nil
	}
	for _, p := range d.profiles.named(run.Last.Name) {
		if p.Mode != c.Last.Mode && p.touched.After(run.arrived.Add(saveLag)) && !p.touched.After(run.Last.At) {
			return p
		}
	}
	return nil
}

// lostName reports whether the profile file shows that another character has taken c's name since c was exported.
func (d *folder) lostName(c *character) bool {
	named := d.profiles.named(c.Last.Name)
	own := slices.IndexFunc(named, func(p *profile) bool { return p.character == c.Profile })
	return c.Profile != "" && slices.ContainsFunc(named, func(p *profile) bool {
		return p.Mode == c.Last.Mode && p.character != c.Profile && (own < 0 || p.touched.After(times.Later(named[own].touched, c.Last.At.Add(-saveLag))))
	})
}

// characterOf returns the known character of a profile, or nil.
func (d *folder) characterOf(name string, p *profile) *character {
	for _, c := range d.memory.Characters[name] {
		if c.Last.Mode == p.Mode && (c.Profile == p.character || c.Profile == "") {
			return c
		}
	}
	return nil
}

// adopt returns the character of a profile, and makes one if there is none.
func (d *folder) adopt(name string, p *profile) *character {
	c := d.characterOf(name, p)
	if c == nil {
		c = &character{Last: sample{Mode: p.Mode}}
		d.memory.Characters[name] = lists.AppendCapped(d.memory.Characters[name], c, maxCharacters)
	}
	c.Profile, d.memory.changed = p.character, true
	return c
}

// claimProfile binds a character to its profile. A new character is exported before RuneLite has saved one.
func (d *folder) claimProfile(c *character) {
	if c.Profile != "" {
		return
	}
	free := slices.DeleteFunc(d.profiles.named(c.Last.Name), func(p *profile) bool {
		return p.Mode != c.Last.Mode || slices.ContainsFunc(d.memory.Characters[c.Last.Name], func(other *character) bool { return other.Profile == p.character })
	})
	if len(free) == 1 {
		c.Profile, d.memory.changed = free[0].character, true
	}
}

// chooseProfile returns the profile of a sample that continues no known character. Began is when the sample's streak
// began. If RuneLite has not saved that profile yet, the result has only its mode.
func (d *folder) chooseProfile(s sample, began time.Time) (*profile, error) {
	firstSight := len(d.memory.Characters[s.Name]) == 0
	named := d.profiles.named(s.Name)
	if firstSight && len(named) == 0 && d.isFormerName(s) {
		return nil, errFormerName
	}
	unsaved := &profile{Identity: plugin.Identity{Mode: plugin.Standard}}
	if s.Mode != "" {
		unsaved.Mode = s.Mode
		named = slices.DeleteFunc(named, func(p *profile) bool { return p.Mode != s.Mode })
	}
	if len(named) == 0 {
		named = []*profile{unsaved}
	}
	open := slices.DeleteFunc(slices.Clone(named), func(p *profile) bool {
		c := d.characterOf(s.Name, p)
		return c != nil && !possible(c.Last, s)
	})
	matching := slices.DeleteFunc(slices.Clone(open), func(p *profile) bool {
		return s.slayer == nil || p.slayer == nil || *s.slayer == slayerTotals{} || *s.slayer != *p.slayer
	})
	switch {
	case len(matching) == 1:
		return matching[0], nil
	case s.Mode != "" && len(open) == 0:
		return unsaved, nil
	case s.Mode != "":
		return lastTouched(open)
	case firstSight:
		return chooseAtFirstSight(s, open)
	default:
		return d.chooseAfterBreak(s, began, named, open)
	}
}

// isFormerName reports whether RuneLite has saved its profiles well after an export, and would have the name if it
// were still in use.
func (d *folder) isFormerName(s sample) bool {
	nameless := slices.ContainsFunc(d.profiles.profiles, func(p *profile) bool { return p.Mode == plugin.Standard && p.Name == "" })
	return len(d.profiles.profiles) > 0 && !nameless && d.profiles.savedAt.Sub(s.writtenAt) > saveLag
}

// chooseAtFirstSight takes the first export of a name for the ordinary game, unless something points elsewhere.
func chooseAtFirstSight(s sample, named []*profile) (*profile, error) {
	ordinary := slices.DeleteFunc(slices.Clone(named), func(p *profile) bool { return p.Mode != plugin.Standard })
	if len(ordinary) == 0 {
		return lastTouched(named)
	}
	main, err := lastTouched(ordinary)
	if err != nil {
		return nil, err
	}
	beginner := s.slayer != nil && *s.slayer == slayerTotals{}
	if beginner && main.slayer != nil && main.slayer.points > 0 {
		return nil, errModeUnknown
	}
	playedLately := func(p *profile) bool { return p.touched.After(main.touched) && s.At.Sub(p.touched) < recentPlay }
	if slices.ContainsFunc(named, playedLately) {
		return nil, errModeUnknown
	}
	return main, nil
}

// chooseAfterBreak returns the profile that RuneLite shows being played since a break in XP. Named has all the profiles
// with the sample's name, and open those that their known XP does not rule out.
func (d *folder) chooseAfterBreak(s sample, began time.Time, named, open []*profile) (*profile, error) {
	recent := slices.DeleteFunc(slices.Clone(open), func(p *profile) bool { return p.touched.Before(began.Add(-saveLag)) })
	saved := d.profiles.savedAt.IsZero() || !d.profiles.savedAt.Before(began)
	// Before the next save, a known character's recent play may be what came before the break.
	if p, err := lastTouched(recent); err == nil && (saved || d.characterOf(s.Name, p) == nil) {
		return p, nil
	}
	if !saved {
		return nil, errAwaitingSave
	}
	if slices.ContainsFunc(named, func(p *profile) bool { return p.touched.After(began.Add(saveLag)) }) {
		return nil, errModeUnknown // The profile being played is one that the XP rules out, as on a Fresh Start world.
	}
	if len(open) > 1 {
		open = slices.DeleteFunc(open, func(p *profile) bool { return d.characterOf(s.Name, p) == nil })
	}
	if len(open) != 1 {
		return nil, errModeUnknown
	}
	return open[0], nil
}

// lastTouched returns the profile that was played last, if one was played later than all the others.
func lastTouched(profiles []*profile) (*profile, error) {
	slices.SortFunc(profiles, func(a, b *profile) int { return b.touched.Compare(a.touched) })
	if len(profiles) == 0 || len(profiles) > 1 && profiles[0].touched.Equal(profiles[1].touched) {
		return nil, errModeUnknown
	}
	return profiles[0], nil
}

// identityOf returns the account of a character that was exported under a name. The profile's name goes first, since
// an exporter's file stays behind under the old name after a change.
func (d *folder) identityOf(c *character, exported string) plugin.Identity {
	for _, p := range d.profiles.profiles {
		if p.character == c.Profile && p.Name != "" && foldName(p.Name) != foldName(exported) {
			return plugin.Identity{Name: p.Name, Mode: c.Last.Mode}
		}
	}
	return plugin.Identity{Name: exported, Mode: c.Last.Mode}
}

// onlyCharacter reports whether the folder shows no character but c under c's name.
func (d *folder) onlyCharacter(c *character) bool {
	other := func(p *profile) bool { return p.character != c.Profile }
	return c.Last.Mode == plugin.Standard && len(d.memory.Characters[c.Last.Name]) == 1 && !slices.ContainsFunc(d.profiles.named(c.Last.Name), other)
}

// othersIdle reports whether every other profile under c's name is known to have been last played well before a time.
func (d *folder) othersIdle(c *character, at time.Time) bool {
	return !slices.ContainsFunc(d.profiles.named(c.Last.Name), func(p *profile) bool {
		return p.character != c.Profile && (p.touched.IsZero() || at.Sub(p.touched) < recentPlay)
	})
}
