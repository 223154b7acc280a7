package toolbox

import "strings"

// Notes is the part of a result that says what else the caller should know. Results embed it.
type Notes struct {
	Note string `json:"note,omitempty"`
}

// AddNote appends a sentence to the note. An empty one changes nothing.
func (n *Notes) AddNote(sentence string) { n.Note = strings.TrimSpace(n.Note + " " + sentence) }
