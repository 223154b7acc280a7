package prompt

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const maxGoalBytes = 300

// marked matches a STATUS or GOAL line, with any Markdown emphasis, bullet or heading mark around
// it. It does not match a block quote.
var marked = regexp.MustCompile("(?im)^[ \t*_`#-]*(status|goal)[*_`]*:[ \t*_`]*(.*)$")

var outcomes = map[string]avatar.Outcome{
	"done": avatar.Done, "complete": avatar.Done, "completed": avatar.Done,
	"blocked": avatar.Blocked, "stuck": avatar.Blocked,
}

// Step ends the current goal, if there is one, and starts the next, unless that is empty.
type Step struct {
	Outcome avatar.Outcome
	Next    string
}

// Steps reads an agent's final answer, and returns the changes that it makes to the current goal.
func Steps(answer, current string) []Step {
	outcome, named := read(answer)
	if sameGoal(named, current) {
		named = ""
	}
	switch {
	case outcome == avatar.Active && named != "":
		return []Step{{avatar.Replaced, named}}
	case outcome != avatar.Active && current != "":
		return []Step{{outcome, named}}
	case outcome != avatar.Active && named != "": // The goal was chosen and ended in one turn.
		return []Step{{avatar.Replaced, named}, {outcome, ""}}
	}
	return nil
}

// read returns the last STATUS and the last GOAL in an answer.
func read(answer string) (outcome avatar.Outcome, goal string) {
	outcome = avatar.Active
	for _, line := range marked.FindAllStringSubmatch(answer, -1) {
		value := strings.Trim(strings.Join(strings.FieldsFunc(line[2], isBlank), " "), " *_`")
		if strings.EqualFold(line[1], "goal") {
			goal = strings.TrimSpace(plaintext.Clip(value, maxGoalBytes))
			continue
		}
		outcome = avatar.Active
		if found := words(value); len(found) > 0 && outcomes[found[0]] != "" {
			outcome = outcomes[found[0]]
		}
	}
	if len(words(goal)) == 0 || sameGoal(goal, "none") || sameGoal(goal, "unchanged") {
		goal = ""
	}
	return outcome, goal
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func sameGoal(a, b string) bool { return slices.Equal(words(a), words(b)) }
