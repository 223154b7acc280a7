package service

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/waygate/waygate/internal/config"
)

// Level says how much a finding matters.
type Level int

// The levels.
const (
	// OK is something that works.
	OK Level = iota
	// Note is something that is not set up, or could not be checked.
	Note
	// Problem is something that is set up and does not work.
	Problem
)

// Finding is the result of one of the doctor's checks.
type Finding struct {
	// Check names what was checked, such as "RCON".
	Check  string
	Level  Level
	Detail string
	// Fix is the next step, if there is one.
	Fix string
}

// Outcome returns a Problem with the text of err, or an OK finding with the text success if err is nil. The
// finding has no Fix, so err should name one.
func Outcome(check, success string, err error) Finding {
	if err != nil {
		return Finding{Check: check, Level: Problem, Detail: err.Error()}
	}
	return Finding{Check: check, Detail: success}
}

// CheckNames returns a Note for each name in a .env file that is not a setting, and for each likely
// misspelling in the environment. They may belong to another program, so none is a Problem.
func CheckNames(settings config.Settings) (findings []Finding) {
	for _, stray := range settings.Strays() {
		finding := Finding{Check: stray.Source, Level: Note, Detail: stray.Name + " is not a setting of Waygate"}
		if stray.Nearest != "" {
			finding.Fix = "did you mean " + stray.Nearest + "?"
		}
		findings = append(findings, finding)
	}
	return findings
}

// ErrProblems is the error of a doctor that found a Problem.
var ErrProblems = errors.New("some checks failed; each is marked FAIL above")

// Report prints findings under a heading, and reports whether any is a Problem.
func Report(w io.Writer, heading string, findings []Finding) (problems bool) {
	marks := map[Level]string{OK: "ok", Note: "note", Problem: "FAIL"}
	fmt.Fprintln(w, heading)
	for _, f := range findings {
		fmt.Fprintf(w, "  %-4s  %s: %s\n", marks[f.Level], f.Check, f.Detail)
		if f.Fix != "" {
			fmt.Fprintf(w, "        fix: %s\n", f.Fix)
		}
	}
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == Problem })
}
