package runelite

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

const (
	// beginnerXP is the total XP up to which a character may really have done nothing.
	beginnerXP = 10_000
	// loadingTime is how long after a login the client may still show blanks.
	loadingTime = time.Minute
)

var errOtherPlayer = errors.New("it is not about the player that it is named after")

// export is what both exporters share: one player's last good state, and whose it turned out to be.
type export struct {
	source plugin.Source
	name   string // folded, from the file's name

	player player
	sample sample
	streak *streak    // nil until the player has been read
	owner  *character // nil while that is in doubt
	id     plugin.Identity
	doubt  error
	// expected says that the file's name is known to be a player's, so that the file is no stray.
	expected bool
	// foreign has the parts that were left out because they may be another character's.
	foreign map[plugin.Part]bool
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
		e.expected = e.streak != nil || len(d.profiles.named(e.name)) > 0
	}
	if e.streak == nil || e.owner != nil {
		return nil
	}
	if e.owner, e.doubt = d.identify(e.sample, e.streak.start); e.doubt != nil {
		return nil
	}
	e.id = d.identityOf(e.owner, e.player.name)
	p := newPart(plugin.PartState, e.player.state(e.id))
	p.at = e.sample.At
	return []Reading{e.reading(p)}
}

func (e *export) reading(p part) Reading {
	r := p.reading(e.id, e.owner.Profile, e.source)
	r.Experience = plugin.State{Skills: e.player.skills}.Experience()
	return r
}

// accept returns the reading of a part, unless the part may be another character's or a blank of the login.
// ThisLogin is the exporter's word that the part was seen since the player logged in.
func (e *export) accept(d *folder, p part, thisLogin bool) []Reading {
	if !e.streak.owns(p.at, d.onlyCharacter(e.owner), thisLogin) {
		e.foreign[p.name] = true
		return nil
	}
	delete(e.foreign, p.name)
	e.streak.End = latest(e.streak.End, p.at)
	if p.blank && e.sample.Total > beginnerXP && p.at.Sub(e.streak.start) < loadingTime {
		return nil
	}
	return []Reading{e.reading(p)}
}

// describe adds the export to a status. A file is named only after it has shown that its name is a player's.
func (e *export) describe(s *Status, problems ...error) {
	subject := string(e.source)
	if e.streak != nil {
		subject += ", " + e.player.name
	}
	for _, err := range problems {
		switch {
		case err == nil:
		case e.expected:
			s.Problems = append(s.Problems, fmt.Sprintf("%s: %v", subject, err))
		default:
			s.LeftOut = append(s.LeftOut, fmt.Sprintf("%s, a file of no known account: %v", subject, err))
		}
	}
	switch {
	case e.doubt != nil:
		s.LeftOut = append(s.LeftOut, fmt.Sprintf("%s: %v", subject, e.doubt))
	case e.owner != nil:
		s.found(e.source, e.id)
		var parts []string
		for _, part := range slices.Sorted(maps.Keys(e.foreign)) {
			parts = append(parts, string(part))
		}
		if len(parts) > 0 {
			s.LeftOut = append(s.LeftOut, fmt.Sprintf("%s: %s may be from another game mode or character; open it in game again", subject, strings.Join(parts, ", ")))
		}
	}
}
