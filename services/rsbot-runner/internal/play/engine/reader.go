package engine

import (
	"bytes"
	"cmp"
	"regexp"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	maxLineBytes = 2 << 20
	// maxEntries bounds what one turn adds to the feed.
	maxEntries = 2000
)

// parser reads one line of an engine's output into a Reader. It ignores a line that it does not understand.
type parser func(r *Reader, line []byte)

// Reader takes a turn's standard output, and turns it into feed entries and a Result.
type Reader struct {
	parse parser
	emit  func(avatar.Entry)

	line     []byte
	overlong bool

	entries int
	result  Result
	// finished is true once the output has reached the end of a turn.
	finished bool
}

// NewReader returns the reader for one turn. It calls emit from Write and Result.
func (e *Engine) NewReader(emit func(avatar.Entry)) *Reader {
	return &Reader{parse: e.newParser(), emit: emit}
}

// Write implements io.Writer. It never fails.
func (r *Reader) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if r.overlong || len(r.line)+len(piece) > maxLineBytes {
			r.line, r.overlong = nil, true
		} else {
			r.line = append(r.line, piece...)
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			r.endLine()
		}
	}
	return len(p), nil
}

func (r *Reader) endLine() {
	if r.overlong {
		r.add(avatar.Notice, "", "An event of over 2 MB is left out of the feed.")
	} else {
		r.parse(r, r.line)
	}
	r.line, r.overlong = nil, false
}

// Result returns how the turn went. Call it once, after the last Write, with how the command ended.
func (r *Reader) Result(exitErr error, stderr string) Result {
	r.endLine()
	result := r.result
	if result.Fault == nil && (exitErr != nil || !r.finished) {
		result.Fault = silentFault(exitErr, stderr)
	}
	if result.Fault != nil && result.Fault.Kind == avatar.LostSession {
		result.Session = ""
	}
	return result
}

// add sends an entry to the feed, up to maxEntries.
func (r *Reader) add(kind avatar.EntryKind, subject, text string) {
	r.entries++
	switch {
	case r.entries <= maxEntries:
		r.emit(avatar.Entry{At: time.Now(), Kind: kind, Subject: clip(subject, maxSubjectBytes), Text: clip(text, maxTextBytes)})
	case r.entries == maxEntries+1:
		r.emit(avatar.Entry{At: time.Now(), Kind: avatar.Notice, Text: "This turn is too long for the feed, which leaves out the rest of it."})
	}
}

// session records the session's id. It keeps only the first that has the right shape: the engine prints its own
// before the agent's code can forge one, and the id later goes on a command line.
func (r *Reader) session(id string, shape *regexp.Regexp) {
	if shape.MatchString(id) {
		r.result.Session = cmp.Or(r.result.Session, id)
	}
}

func (r *Reader) said(text string) {
	if words := tail(text, maxLastWordsBytes); words != "" {
		r.result.Text = words
		r.add(avatar.AgentText, "", text)
	}
}

func (r *Reader) called(tool string, input []byte) {
	r.result.ToolCalls++
	r.add(avatar.ToolCall, tool, describeInput(input))
}

func (r *Reader) returned(tool, output string, failed bool) {
	kind := avatar.ToolResult
	if failed {
		kind = avatar.ToolError
	}
	r.add(kind, tool, output)
}
