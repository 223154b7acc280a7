package gamelog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/mcname"
)

// Saving is what a line says about the server's automatic saving.
type Saving int

// What a line can say about saving.
const (
	SavingUnchanged Saving = iota
	SavingOn               // The line follows save-on.
	SavingOff              // The line follows save-off.
	SavingReset            // The server is starting, which turns saving on.
	SavingUnclear          // The line may be feedback of save-on or save-off, or only end like it.
)

// savingFeedback holds what save-on and save-off say, from 1.13 and before it.
var savingFeedback = map[string]Saving{
	"Automatic saving is now enabled":  SavingOn,
	"Automatic saving is now disabled": SavingOff,
	"Turned on world auto-saving":      SavingOn,
	"Turned off world auto-saving":     SavingOff,
}

// adminFeedback matches "[sender: feedback]", which is how the game logs the feedback of anyone but
// the console.
var adminFeedback = regexp.MustCompile(`^\[(.*): ([^:]*)\]$`)

// Saving returns what a line says about automatic saving. A player can end chat, an emote or a
// mob's name with the same words, so only two forms are believed: the console's own line, and
// feedback whose sender is a plain name. Feedback from a sender with a team prefix gives
// SavingUnclear.
func (p Parser) Saving(line string) Saving {
	if !strings.Contains(line, "saving") && !strings.Contains(line, "server version") {
		return SavingUnchanged // Most lines end here, which keeps a long log quick.
	}
	r, ok := parseHeader(line)
	_, isChat := p.readChat(r)
	switch {
	case !ok || r.level != "INFO" || !r.fromGame() || isChat && !broadcast.MatchString(r.message):
		return SavingUnchanged
	case r.onChatThread() || strings.HasPrefix(r.message, unsigned):
		return SavingUnchanged
	case p.parseRecord(r).Kind == Starting:
		return SavingReset
	}
	match := adminFeedback.FindStringSubmatch(r.message)
	if match == nil {
		return savingFeedback[r.message]
	}
	said := savingFeedback[match[2]]
	if said != SavingUnchanged && !mcname.IsAccount(match[1]) {
		return SavingUnclear
	}
	return said
}

// LastStart returns the start of the newest file, current or archived, in which
// the server started. If there is none, it returns the start of the current file.
func LastStart(path string) Position {
	older := archives(path)
	for i, file := range slices.Backward(slices.Concat(older, []string{path})) {
		if Version(file) != "" {
			return Position{Archive: newestArchive(older[:i])}
		}
	}
	return Position{Archive: newestArchive(older)}
}
