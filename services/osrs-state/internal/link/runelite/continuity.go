package runelite

import (
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	// leapXP is the most that a character gains in a moment, and hourlyXP the most in an hour.
	leapXP   = 500_000
	hourlyXP = 2_000_000
	// maxSilence is a little more than the time between two of Account Data Exporter's writes about an idle player.
	maxSilence = 3 * time.Minute
)

// sample is what one export shows of who is playing.
type sample struct {
	Name  string           `json:"name"`          // It is folded by foldName.
	Mode  string           `json:"mode,omitzero"` // It is empty if the exporter does not name it.
	World whole            `json:"world"`
	At    time.Time        `json:"at"`
	Total int64            `json:"total"`
	XP    map[string]int64 `json:"xp"` // The key is the skill's name.

	slayer    *slayerTotals
	writtenAt time.Time // It is the file's modification time.
}

func sampleOf(p player, at, writtenAt time.Time) sample {
	s := sample{Name: foldName(p.name), World: p.details.World, At: at, Total: int64(p.details.Overall.XP), XP: map[string]int64{}, writtenAt: writtenAt}
	for name, skill := range p.skills {
		s.XP[name] = skill.XP
	}
	if p.worldTypes != nil {
		s.Mode = plugin.ModeOf(p.worldTypes)
	}
	return s
}

// inOrder returns two samples, the earlier first.
func inOrder(a, b sample) (earlier, later sample) {
	if b.At.Before(a.At) {
		return b, a
	}
	return a, b
}

// possible reports whether two samples can be of one character: the mode is the same, no more XP was lost than
// the mode or a rollback explains, and a gain across worlds could have been made in the time between them.
func possible(a, b sample) bool {
	a, b = inOrder(a, b)
	if a.Mode != "" && b.Mode != "" && a.Mode != b.Mode {
		return false
	}
	if a.World == b.World && (losesXP(a.Mode) || losesXP(b.Mode)) || a.Total == 0 || b.Total == 0 {
		return true
	}
	var lost int64
	for skill, before := range a.XP {
		if after, ok := b.XP[skill]; ok {
			lost += max(before-after, 0)
		}
	}
	if max(lost, a.Total-b.Total) > plugin.RollbackXP {
		return false
	}
	return a.World == b.World || b.Total-a.Total <= leapXP+int64(b.At.Sub(a.At).Hours()*hourlyXP)
}

// losesXP reports whether XP can fall in a mode, by a death or because levels are handed out.
func losesXP(mode string) bool { return mode != "" && mode != plugin.Standard && mode != seasonal }

// continuous reports whether two samples are of one character beyond reasonable doubt. A world has one mode, and on
// another world the XP must be nearly the same.
func continuous(a, b sample) bool {
	a, b = inOrder(a, b)
	near := a.Total > 0 && b.Total > 0 && b.Total-a.Total <= max(leapXP, a.Total/5)
	return possible(a, b) && (a.World == b.World || near)
}

// streak is an unbroken run of one exporter's writes about one character. Game modes share an exporter's files, so
// whatever was written before the streak may be another character's.
type streak struct {
	Last sample `json:"last"`
	// Mode is the game mode of the character that the streak was last taken for.
	Mode string `json:"mode,omitzero"`
	// End is the time of the last part that was taken for this character. It can be later than Last.
	End time.Time `json:"end,omitzero"`
	// PreviousEnd is the last write about another character, or zero if none was ever seen.
	PreviousEnd time.Time `json:"previousEnd,omitzero"`

	// start is the streak's first write that this run of the link saw. Any mode may have been played while it was off.
	start time.Time
	// arrived is the first write of the player's present stay on one world, and beforeArrival the write before that.
	arrived, beforeArrival time.Time
}

func streakKey(source plugin.Source, name string) string { return string(source) + "/" + name }

// follow adds a sample to its exporter's streak, or starts a new streak with it.
func (m *folderMemory) follow(source plugin.Source, s sample) *streak {
	key := streakKey(source, s.Name)
	current := m.Streaks[key]
	if current == nil {
		m.makeRoom()
		current, m.changed = &streak{}, true
	}
	previous := current.Last
	end := times.Earlier(times.Later(previous.At, current.End), s.At.Add(-time.Nanosecond))
	if !previous.At.IsZero() && !continuous(previous, s) {
		current, m.changed = &streak{PreviousEnd: end}, true
	}
	if current.arrived.IsZero() || s.World != previous.World || s.At.Sub(previous.At) > maxSilence {
		current.arrived, current.beforeArrival = s.At, end
	}
	if current.Last = s; current.start.IsZero() {
		current.start = s.At
	}
	m.Streaks[key] = current
	return current
}

// setMode notes the game mode that a streak's last write turned out to have. If that is a new mode, the streak starts
// again at the player's arrival on this world, because a beta world can copy a character's XP. It returns the mode that
// earlier writes from this world were wrongly given, or "".
func (m *folderMemory) setMode(s *streak, mode string) (mistaken string) {
	if s.Mode == mode {
		return ""
	}
	if s.Mode != "" {
		s.PreviousEnd, s.start = s.beforeArrival, s.arrived
		if s.arrived.Before(s.Last.At) {
			mistaken = s.Mode
		}
	}
	s.Mode, m.changed = mode, true
	return mistaken
}
