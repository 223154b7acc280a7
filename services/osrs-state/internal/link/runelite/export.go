package runelite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// beginnerXP is the total XP up to which a character may really have done nothing.
const beginnerXP = 10_000

// The reasons for leaving a part out. Each follows the part's name in a sentence.
const (
	mayBeForeign = "may be from another game mode or character; open it in game again"
	mayBeBlank   = "shows no progress at all, as it does for a moment at every login"
)

var errOtherPlayer = errors.New("it is not about the player that it is named after")

// export is what both exporters share: one player's last good state, and whose it turned out to be.
type export struct {
	source plugin.Source
	name   string // It comes from the file's name, and is folded.
	// loginSlack is how long before the player's state another part may have been written at one login.
	loginSlack time.Duration

	player player
	sample sample
	streak *streak    // It is nil until the player has been read.
	owner  *character // It is nil while the character is in doubt.
	id     plugin.Identity
	doubt  error
	// expected is true if the file's name is known to be a player's. A problem with any other file
	// is not reported as an error.
	expected bool
	// leftOut has the reason for each part that was left out.
	leftOut map[plugin.Part]string
	// mistaken is the account that was given some exports of another game mode, if there is one.
	mistaken plugin.Identity
}

// setPlayer takes a new state of the player. It reports false for the zeros of a login in progress.
func (e *export) setPlayer(m *folderMemory, p player, s sample) bool {
	if (plugin.State{Skills: p.skills}).Loading() {
		return false
	}
	e.player, e.sample, e.streak, e.owner = p, s, m.follow(e.source, s), nil
	return true
}

// resolve decides whose the state is, if that is still open, and returns it as a reading once it is decided.
func (e *export) resolve(d *folder) (state []Reading) {
	if !e.expected {
		e.expected = d.memory.Streaks[streakKey(e.source, e.name)] != nil || len(d.profiles.named(e.name)) > 0
	}
	if e.streak == nil || e.owner != nil {
		return nil
	}
	if e.owner, e.doubt = d.identify(e.streak); e.doubt != nil {
		return nil
	}
	e.id = d.identityOf(e.owner, e.player.name)
	if mode := d.memory.setMode(e.streak, e.id.Mode); mode != "" {
		e.mistaken = plugin.Identity{Name: e.id.Name, Mode: mode}
	}
	p := newPart(plugin.PartState, e.player.state(e.id))
	p.at = e.sample.At
	return []Reading{e.reading(p)}
}

func (e *export) reading(p part) Reading {
	r := p.reading(e.id, e.owner.Profile, e.source)
	r.Experience = plugin.State{Skills: e.player.skills}.Experience()
	return r
}

// owns reports whether something that was seen at a time belongs to the export's character. Something from before the
// streak does only if the name has just one character, or the exporter says that it is from this login.
func (e *export) owns(d *folder, seenAt time.Time, thisLogin bool) bool {
	if !seenAt.After(e.streak.PreviousEnd) {
		return false
	}
	return !seenAt.Before(e.streak.start.Add(-e.loginSlack)) || thisLogin || d.onlyCharacter(e.owner) && e.streak.PreviousEnd.IsZero()
}

// accept returns the reading of a part, unless the part may be another character's or a blank of the login.
// ThisLogin is true if the exporter says that the part was seen since the player logged in.
func (e *export) accept(d *folder, p part, thisLogin bool) []Reading {
	if !e.owns(d, p.at, thisLogin) {
		e.leftOut[p.name] = mayBeForeign
		return nil
	}
	e.streak.End = times.Later(e.streak.End, p.at)
	if p.blank && e.sample.Total > beginnerXP {
		e.leftOut[p.name] = mayBeBlank
		return nil
	}
	delete(e.leftOut, p.name)
	if p.name == plugin.PartBank {
		d.memory.sawBank(e.owner.Profile, p)
	}
	return []Reading{e.reading(p)}
}

// describe adds the export to a status. A file is named only after it has shown that its name is a player's.
func (e *export) describe(s *Status, problems ...error) {
	subject := string(e.source)
	if e.expected {
		subject += ", " + cmp.Or(e.player.name, e.name)
	}
	for _, err := range problems {
		switch {
		case err == nil:
		case e.expected:
			s.cannotRead(e.source, fmt.Sprintf("%s: %v", subject, err))
		default:
			s.LeftOut = append(s.LeftOut, fmt.Sprintf("%s, a file of no known account: %v", subject, err))
		}
	}
	switch {
	case e.doubt != nil:
		s.LeftOut = append(s.LeftOut, fmt.Sprintf("%s: %v", subject, e.doubt))
	case e.owner != nil:
		s.found(e.source, e.id)
		for _, part := range slices.Sorted(maps.Keys(e.leftOut)) {
			s.LeftOut = append(s.LeftOut, fmt.Sprintf("%s: %s %s", subject, part, e.leftOut[part]))
		}
	}
	if e.mistaken.Valid() {
		s.LeftOut = append(s.LeftOut, fmt.Sprintf("%s: some exports of another game mode went to %s; forget_account starts that account afresh", subject, e.mistaken.Label()))
	}
}
