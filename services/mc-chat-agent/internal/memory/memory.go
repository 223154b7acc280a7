// Package memory keeps the agent's lasting notes, in Markdown files that people
// edit. Nothing is cached, so an edit applies at once.
package memory

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/player"
)

// These limits keep memory small, because it is sent with every question.
const (
	MaxSharedBytes = 16 << 10
	maxNotesBytes  = 4 << 10
	maxNoteFiles   = 1000
)

// Scope chooses one of the two shared files.
type Scope string

// The scopes.
const (
	Server     Scope = "server"
	Capability Scope = "capability"
)

//go:embed capability.md
var builtIn string

// Files says where memory is. Private notes have a file for each author, so
// that no edit of a shared file can expose them, and no author can fill it.
type Files struct{ Server, Capability, NotesDir string }

// Contents is what one caller may see.
type Contents struct{ Server, Capability, OwnNotes string }

// Note is something to remember.
type Note struct {
	Caller  proto.Principal
	Content string
	Scope   Scope
	Shared  bool
	At      time.Time
}

// Read returns all that can be read for a caller. The error says what is missing or cut.
func (f Files) Read(caller proto.Principal) (Contents, error) {
	server, serverErr := f.shared(Server).show()
	capability, capabilityErr := f.shared(Capability).show()
	notes, notesErr := f.private(caller).show()
	return Contents{server, capability, notes}, errors.Join(serverErr, capabilityErr, notesErr)
}

// Add appends a note, and returns the line that it wrote.
func (f Files) Add(ctx context.Context, note Note) (string, error) {
	content := oneLine(note.Content)
	if content == "" {
		return "", proto.Errorf(proto.InvalidArguments, "The note is blank. Give the fact to remember in content.")
	}
	// The line starts with the date and the author, and the content has no line break, so a note
	// cannot forge its author.
	author, _ := identify(note.Caller)
	line := fmt.Sprintf("- %s, %s: %s", note.At.UTC().Format(time.DateOnly), oneLine(author), content)
	if note.Shared {
		return line, f.shared(note.Scope).append(ctx, line)
	}
	notes := f.private(note.Caller)
	if err := f.checkRoomFor(notes); err != nil {
		return "", err
	}
	return line, notes.append(ctx, line)
}

func (f Files) shared(scope Scope) file {
	if scope == Capability {
		return file{
			path: f.Capability, what: "The capability memory", maxBytes: MaxSharedBytes, perm: 0o644,
			header: "# Capability memory\n\nTechniques that work on any Minecraft server.\n\n", builtIn: builtIn,
		}
	}
	return file{
		path: f.Server, what: "The server memory", maxBytes: MaxSharedBytes, perm: 0o644,
		header: "# Server memory\n\nFacts about this world and its players.\n\n",
	}
}

func (f Files) private(caller proto.Principal) file {
	author, key := identify(caller)
	return file{
		path: filepath.Join(f.NotesDir, url.QueryEscape(key)+".md"), what: "Your private notes file", maxBytes: maxNotesBytes, perm: 0o600,
		header: "# Private notes of " + oneLine(author) + "\n\n",
	}
}

// checkRoomFor refuses a new notes file once the folder has maxNoteFiles. On a server in offline
// mode, anybody can make up names.
func (f Files) checkRoomFor(notes file) error {
	if _, err := os.Stat(notes.path); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if others, _ := fs.Glob(os.DirFS(f.NotesDir), "*.md"); len(others) >= maxNoteFiles {
		return proto.Errorf(proto.TooLarge, "%d people already have private notes, which is the limit, so nothing was saved. Ask the operator to delete some.", maxNoteFiles)
	}
	return nil
}

func identify(caller proto.Principal) (author, key string) {
	if p, inChat := player.FromCaller(caller); inChat {
		return p.String(), p.Key()
	}
	return caller.Caller + " (outside the game)", "caller-" + caller.Caller
}

// oneLine makes text unable to start a Markdown block, open an HTML one, or
// reverse the direction of the line.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	})
	return strings.ReplaceAll(strings.Join(words, " "), "<", "&lt;")
}
