package bridge

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/waygate/waygate/services/rsbot-runner/internal/game/chat"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/worldapi"
)

// filter cleans what the world sends to the sandbox. It changes the few strings that players
// control, and leaves every other byte as it was. It is not safe for concurrent use.
type filter struct {
	password string
	// spoken matches the password in any letter case, since chat changes that.
	spoken *regexp.Regexp
	// These fields cache the last chat window and its cleaned form, whole and by line, because
	// every state repeats the window.
	window, cleanWindow []byte
	cleanLines          map[string][]byte
}

func newFilter(password string) *filter {
	return &filter{password: password, spoken: regexp.MustCompile(`(?i)` + regexp.QuoteMeta(strings.ToValidUTF8(password, "")))}
}

// clean returns the document that the sandbox may see.
func (f *filter) clean(in frame) []byte {
	doc := in.raw
	// apply edits one part of the document by replacing its bytes. That is safe because each part
	// is an array or an object, whose text cannot also occur inside a string.
	apply := func(part []byte, change edit) {
		if changed := change(part); !bytes.Equal(changed, part) {
			doc = bytes.ReplaceAll(doc, part, changed)
		}
	}
	apply(in.State.GameMessages, f.chatWindow)
	apply(in.State.NearbyPlayers, each(field("name", cleanName)))
	apply(in.State.Trade, field("partner", cleanName))
	apply(in.Messages, each(f.line))
	apply(in.Result, f.result)
	apply(in.Results, each(f.result))
	return worldapi.Redact(doc, f.password)
}

// chatWindow cleans the lines that were not in the last window.
func (f *filter) chatWindow(window []byte) []byte {
	if len(window) == 0 {
		return window
	}
	if !bytes.Equal(window, f.window) {
		known := f.cleanLines
		f.cleanLines = make(map[string][]byte, len(known))
		f.window, f.cleanWindow = window, each(func(line []byte) []byte {
			clean, ok := known[string(line)]
			if !ok {
				clean = f.line(line)
			}
			f.cleanLines[string(line)] = clean
			return clean
		})(window)
	}
	return f.cleanWindow
}

// line cleans a line of the chat window. The game's own lines are left alone, since the SDK matches on them.
func (f *filter) line(doc []byte) []byte {
	var l line
	if json.Unmarshal(doc, &l) == nil && l.Type == gameMessage && l.Sender == "" {
		return doc
	}
	return field("sender", cleanName)(field("text", text(f.words))(doc))
}

// result cleans the result of an action, which can quote what was said.
func (f *filter) result(doc []byte) []byte {
	return field("data", field("finalText", text(f.words)))(field("message", text(f.words))(doc))
}

// words cleans what a player said, and hides the password in it.
func (f *filter) words(said string) string {
	said = chat.Sanitise(said)
	if f.password == "" {
		return said
	}
	return f.spoken.ReplaceAllString(said, "***")
}

var cleanName = text(chat.SanitiseName)

// edit returns the JSON that takes a value's place. It leaves a value of an unexpected type as it is.
type edit func(value []byte) []byte

// field returns an edit of one member of an object.
func field(name string, change edit) edit {
	return func(object []byte) []byte { return editMembers(object, '{', name, change) }
}

// each returns an edit of every element of an array.
func each(change edit) edit {
	return func(array []byte) []byte { return editMembers(array, '[', nil, change) }
}

// editMembers applies change to the members of doc whose name is key, and copies the rest byte for
// byte. For an array, key is nil and every element is changed.
func editMembers(doc []byte, bracket json.Delim, key json.Token, change edit) (edited []byte) {
	d := json.NewDecoder(bytes.NewReader(doc))
	copied := 0
	for open, _ := d.Token(); open == bracket && d.More(); {
		var name json.Token
		if bracket == '{' {
			name, _ = d.Token()
		}
		var value json.RawMessage
		if d.Decode(&value) != nil {
			break
		}
		if end := int(d.InputOffset()); name == key {
			edited = append(append(edited, doc[copied:end-len(value)]...), change(value)...)
			copied = end
		}
	}
	return append(edited, doc[copied:]...)
}

// text returns an edit of a string.
func text(clean func(string) string) edit {
	return func(value []byte) []byte {
		var s *string
		if json.Unmarshal(value, &s) == nil && s != nil {
			value, _ = json.Marshal(clean(*s)) // A string always encodes.
		}
		return value
	}
}
